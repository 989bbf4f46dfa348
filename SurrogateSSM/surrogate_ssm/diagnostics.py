"""Problems as data: a code for programs, and a sentence that each front end words for its users."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias


@dataclass(frozen=True)
class Option:
    """A choice that the user can make, by its Python parameter's name, and any value to give it."""

    name: str
    value: str | bool | None = None

    def __str__(self) -> str:
        return f"`{self.name}`" if self.value is None else f"`{self.name}={self.value!r}`"


@dataclass(frozen=True)
class Position:
    """A place in the patient, in LPS millimetres."""

    left: float
    posterior: float
    superior: float

    def __str__(self) -> str:
        return f"LPS ({self.left:z.0f}, {self.posterior:z.0f}, {self.superior:z.0f})"


Term: TypeAlias = Option | Position | Path
"""What a sentence mentions that the command, the panel and Python each call differently."""

Part: TypeAlias = str | Term
Vocabulary: TypeAlias = Callable[[Term], Part]
"""Gives a front end's own words for a term, or else the term."""


class Diagnostic(str):
    """A warning, a reason for distrust or an error: a sentence with a ``code`` and its data.

    It is the string that a Python user reads. The ``code`` stays the same when the words change.
    The ``parts`` are the sentence's text and terms in order; another diagnostic adds its own.

    >>> Diagnostic("side_ambiguous", "Both sides fit. Give ", Option("side"), ".")
    'Both sides fit. Give `side`.'
    """

    code: str
    parts: tuple[Part, ...]

    def __new__(cls, code: str, *parts: Part) -> Diagnostic:
        """Join the parts into the sentence."""
        self = super().__new__(cls, "".join(map(str, parts)))
        self.code = code
        self.parts = tuple(
            each for part in parts for each in (part.parts if isinstance(part, cls) else [part])
        )
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Diagnostic, (self.code, *self.parts)

    @property
    def options(self) -> list[str]:
        """The names of the parameters that the sentence mentions."""
        return [*dict.fromkeys(part.name for part in self.parts if isinstance(part, Option))]

    @property
    def positions(self) -> list[list[float]]:
        """The places that the sentence mentions, in LPS millimetres."""
        places = (part for part in self.parts if isinstance(part, Position))
        return [[float(at.left), float(at.posterior), float(at.superior)] for at in places]

    def about(self, subject: str | Path) -> Diagnostic:
        """Say which of several things has the problem, before the sentence."""
        return Diagnostic(self.code, subject, ": ", self)

    def worded(self, vocabulary: Vocabulary) -> Diagnostic:
        """Put the vocabulary's words in place of the terms."""
        parts = (part if isinstance(part, str) else vocabulary(part) for part in self.parts)
        return Diagnostic(self.code, *parts)


def worded(value: Any, vocabulary: Vocabulary) -> Any:
    """Copy a sentence or a whole summary, with each diagnostic in the vocabulary's words."""
    match value:
        case Diagnostic():
            return value.worded(vocabulary)
        case Mapping():
            return {key: worded(each, vocabulary) for key, each in value.items()}
        case list() | tuple():
            return [worded(each, vocabulary) for each in value]
    return value


def joined(separator: str, sentences: Iterable[Part]) -> list[Part]:
    """Put a separator between sentences, as ``str.join`` does, without losing their terms."""
    return [part for each in sentences for part in (separator, each)][1:]
