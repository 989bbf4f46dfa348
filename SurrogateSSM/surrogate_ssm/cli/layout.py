"""Results as text for a person to read."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from surrogate_ssm.wording import SYNTHETIC_NOTICE

Result = dict[str, Any]
"""What a command prints with ``--json``."""


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns; nothing at all if there are no rows."""
    cells = [[*header], *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return "\n".join(lines) if len(cells) > 1 else ""


def measurement_table(shape: Result, units: Result) -> str:
    """A fitted or measured shape's values, each with its status and interval."""
    rows = (
        [name, units[name], shape["status"][name], value, shape["intervals95"][name]]
        for name, value in shape["measurements"].items()
    )
    return table(["measurement", "unit", "status", "value", "95 % interval"], rows)


def distrust(reasons: Sequence[str]) -> str:
    """The verdict against a result; nothing at all if there are no reasons for it."""
    return "\n  ".join(["NOT TRUSTED:", *reasons]) if reasons else ""


def cell(value: object) -> str:
    """A number to about four digits, a pair as a range, probabilities as percentages."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
        case [low, high]:
            return f"{cell(low)} to {cell(high)}"
        case Mapping():
            return ", ".join(f"{level} {percent(share)}" for level, share in value.items())
    return str(value)


def percent(share: float, decimals: int = 0) -> str:
    """0.25 as ``25 %``."""
    return f"{100 * share:.{decimals}f} %"


def paragraphs(result: Result, *parts: str) -> str:
    """The parts that are not empty, under a label if the model is synthetic."""
    label = SYNTHETIC_NOTICE if result["synthetic"] else ""
    return "\n\n".join(filter(None, (label, *parts)))
