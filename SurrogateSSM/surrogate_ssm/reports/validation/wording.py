"""Numbers and names as the report, its figures and its tables write them."""

from math import floor, log10

from surrogate_ssm.model.surrogate import Surrogate


def number(value: float | None, digits: int = 3) -> str:
    """Write a number to so many significant digits, or a dash for None."""
    if value is None:
        return "–"
    size = floor(log10(abs(value))) if value else digits
    text = f"{value:.1e}" if size < -4 else f"{value:z.{max(digits - 1 - size, 0)}f}"
    return text.replace("-", "−")


def percent(share: float | None, decimals: int = 1) -> str:
    """Write 0.25 as ``25.0``."""
    return "–" if share is None else f"{100 * share:z.{decimals}f}".replace("-", "−")


def with_unit(surrogate: Surrogate) -> str:
    """Write a surrogate's name like ``height (cm)``."""
    return f"{surrogate.name} ({surrogate.unit})" if surrogate.unit else surrogate.name
