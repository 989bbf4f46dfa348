"""What a user knows of a patient: a number, with or without an error, or a category's level."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from typing import Self

from surrogate_ssm.errors import InputError

Value = float | str
"""A number, which may be `Approximate`, or the name of one of a category's levels."""

_PLUS_OR_MINUS = re.compile(r"±|\+/?-")
_MALE = ("male", "man", "männlich", "m")
_FEMALE = ("female", "woman", "weiblich", "f", "w")
_SYNONYMS = (
    _MALE,
    _FEMALE,
    ("yes", "true", "ja", "y"),
    ("no", "false", "nein", "n"),
    ("left", "lt", "l"),
    ("right", "rt", "r"),
    ("positive", "pos", "+"),
    ("negative", "neg", "-"),
)
_MEANINGS = {word: group[0] for group in _SYNONYMS for word in group}
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=[^\W_])")


class Approximate(float):
    """A number whose ``error`` is one standard deviation. It is written and read as ``441±3``."""

    error: float

    def __new__(cls, value: float, error: float = 0.0) -> Self:
        number = super().__new__(cls, value)
        number.error = error
        return number

    def __repr__(self) -> str:
        return f"{float(self)}±{self.error}"

    def __eq__(self, other: object) -> bool:
        return (
            float(self) == float(other) and self.error == error_of(other)
            if isinstance(other, int | float)
            else False
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = float.__hash__


def error_of(value: object) -> float:
    """Return a value's error, which is zero unless it is `Approximate`."""
    return value.error if isinstance(value, Approximate) else 0.0


def with_error(value: float, error: float) -> float:
    """Return an `Approximate` number, or a plain one if the error is zero."""
    return Approximate(value, error) if error else float(value)


def shown(number: float) -> str:
    """Write a number to six digits, with its error if it has one."""
    error = error_of(number)
    return f"{number:g}±{error:g}" if error else f"{number:g}"


def parse_number(given: Value | tuple[float, float], name: str, unit: str, usual: float) -> float:
    """Read a number, a pair of value and error, or text such as ``172,5 cm`` or ``441+-3``."""
    parts = (
        given if isinstance(given, tuple) else _PLUS_OR_MINUS.split(str(given).replace("−", "-"))
    )
    try:
        value, *errors = (_number(str(part).strip().removesuffix(unit)) for part in parts)
        (error,) = errors or [0.0]
    except ValueError:
        value = error = float("nan")
    if not (abs(value) < 1e30 and 0 <= error < 1e30):
        of_unit = f" of {unit}" if unit else ""
        raise InputError(
            f"{name} must be a number{of_unit}, like {usual:.4g}, or one with its error, like "
            f"{usual:.4g}±{abs(usual) / 100:.1g}; not '{given}'."
        )
    return with_error(value, error)


def _number(text: str) -> float:
    """A comma before three digits may be a thousands separator, so it is not guessed at."""
    return float(re.sub(r",(?!\d{3}$)", ".", text.strip()))


def spelling(text: str) -> str:
    """Strip a text of letter case, a final full stop, and the spaces and hyphens after a word."""
    words = unicodedata.normalize("NFKC", text).casefold().split()
    return _BETWEEN_WORDS.sub("", " ".join(words)).removesuffix(".")


def meaning(text: str) -> str | None:
    """Return ``yes`` for ``Y`` or ``TRUE``, and likewise for a sex, a side or a test's result."""
    return _MEANINGS.get(spelling(text))


def level_keys(texts: Iterable[str]) -> dict[str, str]:
    """Return a key for each text, which the spellings of one level share.

    A single letter is short for a word only beside such a word: ``W`` and ``F`` may be weekdays.
    """
    spellings = {text: spelling(text) for text in texts}
    spelled_out = {meaning(each) for each in spellings.values() if len(each) > 1}
    return {
        text: word if (word := meaning(each)) and word in spelled_out else each
        for text, each in spellings.items()
    }
