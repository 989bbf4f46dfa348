"""Small helpers for messages."""

from collections.abc import Iterable

SYNTHETIC_NOTICE = "SYNTHETIC: the model is of generated shapes, not of real anatomy."


def listed(names: Iterable[str], most: int = 12) -> str:
    """Join names as ``a, b and c``. Beyond ``most`` names, the rest are counted."""
    items = list(names)
    if len(items) > most:
        items[most:] = [f"{len(items) - most} more"]
    if len(items) < 2:
        return items[0] if items else "none"
    return f"{', '.join(items[:-1])} and {items[-1]}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Write a count with its noun: ``1 mode``, ``2 modes``."""
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def spelled_as(name: str, known: Iterable[str]) -> str | None:
    """Find the known name that differs from this one only in letter case or spacing, if any."""
    matches = [each for each in known if _plain(each) == _plain(name)]
    return name if name in matches else next(iter(matches), None)


def _plain(name: str) -> list[str]:
    return name.casefold().replace("_", " ").split()
