"""Numbers as the panel writes them."""

from __future__ import annotations

from slicer.i18n import tr as _

from SurrogateSSMLib.scene.rows import Scale

_SYMBOLS = {"deg": "°", "mm2": " mm²", "mm3": " mm³", "": ""}


def suffix(unit: str) -> str:
    """A unit, ready to follow a number."""
    return _SYMBOLS.get(unit, f" {unit}")


def quantity(value: float, unit: str, scale: Scale) -> str:
    """A number with its unit."""
    return scale.text(value) + suffix(unit)


def interval(low: float, high: float, scale: Scale) -> str:
    """Without a dash, which could be a minus."""
    return _("{low} to {high}").format(low=scale.text(low), high=scale.text(high))
