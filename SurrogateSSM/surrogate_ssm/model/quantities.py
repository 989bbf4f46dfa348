"""What the name of a patient variable says that it is, and how far such a quantity can stray."""

import re
from dataclasses import dataclass

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_]+")
_OWNERS = {"patient", "patients", "s", "subject", "donor", "body", "biological"}
_SYNONYMS = {"stature": "height", "mass": "weight", "gender": "sex"}
_YEARS = ("", "a", "y", "yr", "yrs", "year", "years")
_UNITS = {
    "sex": ("",),
    "age": _YEARS,
    "height": ("", "mm", "cm", "m", "in", "inch", "inches", "ft"),
    "weight": ("", "g", "kg", "lb", "lbs", "pounds"),
    "bmi": ("", "kg m2", "kg m 2"),
}

MILLIMETRES = {"mm": 1, "cm": 10, "m": 1000, "in": 25.4, "inch": 25.4, "inches": 25.4, "ft": 304.8}
_KILOGRAMS = {"g": 1e-3, "kg": 1} | dict.fromkeys(("lb", "lbs", "pounds"), 0.45359237)
_DEGREES = dict.fromkeys(("deg", "degree", "degrees"), 1.0)
_CONVERTIBLE = (MILLIMETRES, _KILOGRAMS, _DEGREES)
_ADULTS = {"height": (MILLIMETRES, 1400, 2000), "weight": (_KILOGRAMS, 40, 110)}


@dataclass(frozen=True)
class Size:
    """A positive quantity. Anyone's lies from the mean over ``below`` to ``above`` times it."""

    below: float
    above: float


BODY_SIZES = {"height": Size(2, 1.6), "weight": Size(5, 6), "bmi": Size(3, 3.5)}
"""From a small child to the tallest and the heaviest, against an average adult."""

OLDEST = 125.0
"""In years."""


def title_words(title: str) -> list[str]:
    """Split a title into lower-case words, alike for ``PatientAge`` and ``patient_age``."""
    return [word.casefold() for word in _WORD.findall(title.replace("²", "2"))]


def quantity_of(name: str, unit: str = "") -> str | None:
    """Return ``sex``, ``age`` (in years), ``height``, ``weight`` or ``bmi`` if a variable is one.

    ``PatientSex``, ``height_cm`` and ``age at death`` are; ``disc height`` and ``age (days)`` not.
    """
    first, *rest = [word for word in title_words(name) if word not in _OWNERS] or [""]
    quantity = _SYNONYMS.get(first, first)
    rest = rest[2:] if rest[:1] == ["at"] else rest
    stated = " ".join(title_words(unit) or rest)
    is_plain = not (rest and unit) or " ".join(rest) == stated
    return quantity if is_plain and stated in _UNITS.get(quantity, ()) else None


def conversion(one: str, other: str) -> float | None:
    """Return the factor from one unit to another: 1 if either is unstated, and None if unknown."""
    if not (one and other) or one == other or {one, other} <= {*_YEARS}:
        return 1.0
    return next((x[one] / x[other] for x in _CONVERTIBLE if {one, other} <= x.keys()), None)


def unit_of(name: str, unit: str, mean: float | None = None) -> str:
    """Return the unit that a variable states, perhaps as in ``height_cm``.

    Failing that, it is the one in which a ``mean`` height or weight is an adult's.
    """
    last = " ".join(title_words(name)[1:][-1:])
    if stated := " ".join(title_words(unit)) or last * any(last in x for x in _CONVERTIBLE):
        return stated
    factors, low, high = _ADULTS.get(quantity_of(name) or "", ({}, 0, 0))
    return next((x for x, factor in factors.items() if mean and low < mean * factor < high), "")
