"""What several sections of the panel say alike."""

from __future__ import annotations

from collections.abc import Mapping

from slicer.i18n import tr as _

from SurrogateSSMLib.logic import SurrogateSSMLogic
from SurrogateSSMLib.scene.patient.rows import Row, Scale

_SYMBOLS = {"deg": "°", "mm2": " mm²", "mm3": " mm³", "": ""}


def suffix(unit: str) -> str:
    """A unit, ready to follow a number."""
    return _SYMBOLS.get(unit, f" {unit}")


def quantity(value: float, unit: str, scale: Scale) -> str:
    """A number with its unit."""
    return scale.text(value) + suffix(unit)


def interval(low: float, high: float, scale: Scale) -> str:
    """Write an interval without a dash, which could be a minus."""
    return _("{low} to {high}").format(low=scale.text(low), high=scale.text(high))


def known_values(rows: Mapping[str, Row]) -> list[str]:
    """List the known values, like ``height 180.0 cm``."""
    return [
        f"{name} {quantity(float(row.value), row.unit, row.scale) if row.scale else row.value}"
        for name, row in rows.items()
        if row.value is not None
    ]


def out_of_date(logic: SurrogateSSMLogic) -> str:
    """Return a warning if the last fit is out of date."""
    stale = logic.getFit() and not logic.isFitCurrent()
    return _("The inputs or values have changed since the last fit. Fit again.") if stale else ""
