"""Points, axes and measurements, defined by landmark names so that they move between models."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

Role = Literal["points", "axes", "measurements"]


@dataclass(frozen=True)
class Kind:
    """What a type of definition yields, and what it is made from."""

    role: Role
    needs: str
    counts: tuple[tuple[int, int], ...]  # each (points, axes) that it can be made from
    options: tuple[str, ...] = ()
    unit: str = ""
    more: bool = False  # whether it takes any number of further points

    def takes(self, points: int, axes: int) -> bool:
        """Whether it can be made from so many."""
        return any(
            axes == a and (points >= p if self.more else points == p) for p, a in self.counts
        )


KINDS: Mapping[str, Kind] = {
    "landmark": Kind("points", "one point", ((1, 0),)),
    "centroid": Kind("points", "one or more points", ((1, 0),), more=True),
    "sphere_centre": Kind("points", "four or more points", ((4, 0),), more=True),
    "crossing": Kind("points", "two axes", ((0, 2),)),
    "line": Kind("axes", "two points", ((2, 0),)),
    "shaft": Kind("axes", "two points", ((2, 0),), ("span",)),
    "distance": Kind("measurements", "two points", ((2, 0),), unit="mm"),
    "angle": Kind("measurements", "three points or two axes", ((3, 0), (0, 2)), unit="deg"),
    "signed_angle": Kind("measurements", "two axes and 'about'", ((0, 2),), ("about",), "deg"),
    "sphere_diameter": Kind("measurements", "four or more points", ((4, 0),), unit="mm", more=True),
    "curvature": Kind("measurements", "one point", ((1, 0),), ("radius",), "1/mm"),
    "area": Kind("measurements", "no points or axes", ((0, 0),), unit="mm2"),
    "volume": Kind("measurements", "no points or axes", ((0, 0),), unit="mm3"),
}


@dataclass(frozen=True)
class Definition:
    """One construction. Each of its points and axes is a name, or a definition written in place."""

    type: str
    points: tuple[str | Definition, ...] = ()
    axes: tuple[str | Definition, ...] = ()
    about: str | Definition | None = None
    span: tuple[float, float] = (0.2, 0.8)
    radius: float = 10.0
    description: str = ""

    @property
    def parts(self) -> tuple[str | Definition, ...]:
        """All that it is made from."""
        return (*self.points, *self.axes, *([self.about] if self.about else []))

    def renamed(self, names: Mapping[str, str]) -> Definition:
        """With new names for some of what it is made from."""

        def new(part: str | Definition) -> str | Definition:
            return names.get(part, part) if isinstance(part, str) else part.renamed(names)

        points, axes = tuple(map(new, self.points)), tuple(map(new, self.axes))
        return replace(self, points=points, axes=axes, about=self.about and new(self.about))


@dataclass(frozen=True)
class Definitions:
    """Named definitions, none of which depends on itself. Any other name is a landmark's."""

    named: Mapping[str, Definition] = field(default_factory=dict)

    def __or__(self, newer: Definitions) -> Definitions:
        """Both sets; the newer wins where they share a name."""
        return Definitions({**self.named, **newer.named})

    def of(self, role: Role) -> dict[str, Definition]:
        """The points, the axes or the measurements."""
        return {name: each for name, each in self.named.items() if KINDS[each.type].role == role}

    def walk(self, *roots: str | Definition) -> Iterator[str | Definition]:
        """The roots and all that they are made from, each once."""
        seen, pending = set(), list(roots)
        while pending:
            part = pending.pop(0)
            if part not in seen:
                seen.add(part)
                yield part
                if isinstance(part, Definition):
                    pending += part.parts
                elif part in self.named:
                    pending.append(self.named[part])

    def landmarks(self, *names: str) -> list[str]:
        """The landmarks that the named definitions need; with no name, that all of them need."""
        parts = self.walk(*(names or self.named))
        return [part for part in parts if isinstance(part, str) and part not in self.named]

    def needing(self, name: str) -> list[str]:
        """Those that are made from a landmark or definition, directly or not."""
        return [each for each in self.named if each != name and name in self.walk(each)]

    def possible_with(self, landmarks: Collection[str]) -> Definitions:
        """Those that need no other landmarks than these."""
        possible = [name for name in self.named if set(self.landmarks(name)) <= set(landmarks)]
        return Definitions({name: self.named[name] for name in possible})
