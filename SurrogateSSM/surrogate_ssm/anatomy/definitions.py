"""Points, axes and measurements, and the JSON document in which users write them.

They are defined by landmark names, so that they move between models.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal, get_args

from surrogate_ssm.errors import InputError
from surrogate_ssm.wording import listed, spelled_as

Role = Literal["points", "axes", "measurements"]

VERSION = 1
_ROLES: tuple[Role, ...] = get_args(Role)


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
        """Whether it can be made from so many points and axes."""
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
    label: str = ""

    @property
    def parts(self) -> tuple[str | Definition, ...]:
        """The points and axes that it is made from."""
        return (*self.points, *self.axes, *([self.about] if self.about else []))

    def renamed(self, names: Mapping[str, str]) -> Definition:
        """Give new names to some of the points and axes that it is made from."""

        def new(part: str | Definition) -> str | Definition:
            return names.get(part, part) if isinstance(part, str) else part.renamed(names)

        points, axes = tuple(map(new, self.points)), tuple(map(new, self.axes))
        return replace(self, points=points, axes=axes, about=self.about and new(self.about))


@dataclass(frozen=True)
class Definitions:
    """Named definitions, none of which depends on itself. Any other name is a landmark's."""

    named: Mapping[str, Definition] = field(default_factory=dict)

    def __or__(self, newer: Definitions) -> Definitions:
        """Merge two sets. The newer wins where they share a name."""
        return Definitions({**self.named, **newer.named})

    def of(self, role: Role) -> dict[str, Definition]:
        """The definitions of one role: the points, the axes or the measurements."""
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
        """The names of the definitions that depend on a landmark or definition, directly or not."""
        return [each for each in self.named if each != name and name in self.walk(each)]

    def possible_with(self, landmarks: Collection[str]) -> Definitions:
        """Keep the definitions that need no other landmarks than these."""
        possible = [name for name in self.named if set(self.landmarks(name)) <= set(landmarks)]
        return Definitions({name: self.named[name] for name in possible})


def to_document(definitions: Definitions) -> dict[str, Any]:
    """The document that `from_document` reads back."""
    sections: dict[str, Any] = {
        role: {name: _written(each) for name, each in definitions.of(role).items()}
        for role in _ROLES
    }
    return {"version": VERSION, **sections}


def from_document(document: object, source: str = "The definitions") -> Definitions:
    """Check and read a document; ``source`` names it in messages."""
    top = _object(document, source, ("version", "description", *_ROLES))
    if top.get("version") not in (None, VERSION, str(VERSION)):
        raise InputError(
            f"{source} has version {top['version']}, and this SurrogateSSM reads {VERSION}. "
            "Upgrade SurrogateSSM."
        )
    named: dict[str, Definition] = {}
    for role in _ROLES:
        for typed, entry in _object(top.get(role, {}), f"{source}: '{role}'").items():
            if not (name := typed.strip()) or name in named:
                raise InputError(f"{source}: '{name}' needs a name of its own. Rename it.")
            named[name] = _definition(entry, role, f"{source}: '{name}'")
    definitions = Definitions(named)
    check_references(definitions, source)
    return definitions


def from_entry(name: str, entry: Mapping[str, Any]) -> Definitions:
    """Check and read one entry of any section. What it refers to may be defined elsewhere."""
    if not (isinstance(name, str) and name.strip()):
        raise InputError("A definition needs a name. Give it one.")
    if (kind := spelled_as(str(entry.get("type")), KINDS)) is None:
        raise InputError(f"There is no type '{entry.get('type')}', only {listed(KINDS, 20)}.")
    return Definitions({name.strip(): _definition(entry, KINDS[kind].role, f"'{name}'")})


def _written(part: str | Definition) -> Any:
    if isinstance(part, str):
        return part
    entry = {
        "type": part.type,
        "points": [_written(each) for each in part.points],
        "axes": [_written(each) for each in part.axes],
        "about": part.about and _written(part.about),
        "span": list(part.span),
        "radius": part.radius,
        "label": part.label,
        "description": part.description,
    }
    return {key: entry[key] for key in _keys(part.type) if entry[key]}


def _keys(kind: str) -> tuple[str, ...]:
    return ("type", "points", "axes", *KINDS[kind].options, "label", "description")


def _object(value: object, where: str, keys: tuple[str, ...] | None = None) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{where} must be a JSON object, in curly brackets.")
    if keys and (unknown := [key for key in value if key not in keys]):
        raise InputError(f"{where} has the unknown key '{unknown[0]}'. It takes {listed(keys)}.")
    return value


def _definition(value: object, role: Role, where: str) -> Definition:
    typed = _object(value, where).get("type")
    choices = [name for name, each in KINDS.items() if each.role == role]
    if (kind := spelled_as(str(typed), choices)) is None:
        fault = f"has the type '{typed}'" if typed else "has no 'type'"
        raise InputError(f"{where} {fault}. Those of {role} are {listed(choices)}.")
    entry = _object(value, where, _keys(kind))

    def part(item: object, of: Role) -> str | Definition:
        return item.strip() if isinstance(item, str) else _definition(item, of, where)

    points, axes = entry.get("points", []), entry.get("axes", [])
    if (
        not (isinstance(points, list) and isinstance(axes, list))
        or not KINDS[kind].takes(len(points), len(axes))
        or ("about" in KINDS[kind].options and not entry.get("about"))
    ):
        raise InputError(f"{where} is of type {kind}, which needs {KINDS[kind].needs}.")
    span, radius = entry.get("span", [*Definition.span]), entry.get("radius", Definition.radius)
    match span:
        case [int() | float() as low, int() | float() as high] if 0 <= low < high <= 1:
            span = float(low), float(high)
        case _:
            raise InputError(f"{where} needs a span like [0.2, 0.8], rising within 0 to 1.")
    if isinstance(radius, bool) or not (isinstance(radius, int | float) and 0 < radius < 1e6):
        raise InputError(f"{where} needs a radius that is a positive number of millimetres.")
    return Definition(
        kind,
        tuple(part(each, "points") for each in points),
        tuple(part(each, "axes") for each in axes),
        part(entry["about"], "axes") if "about" in entry else None,
        span,
        float(radius),
        str(entry.get("description") or ""),
        " ".join(str(entry.get("label") or "").split()),
    )


def check_references(definitions: Definitions, source: str = "The definitions") -> None:
    """Refuse a name that is used as what it is not, or that is defined by itself."""
    named, axes, points = definitions.named, definitions.of("axes"), definitions.of("points")
    uses: dict[str, list[str]] = {}
    for name, definition in named.items():
        parts = list(Definitions().walk(definition))
        uses[name] = [part for part in parts if isinstance(part, str)]
        for each in (part for part in parts if isinstance(part, Definition)):
            for used in each.points:
                if used in named and used not in points:
                    raise InputError(f"{source}: '{name}' takes '{used}' for a point. It is none.")
            for used in each.parts[len(each.points) :]:
                if isinstance(used, str) and used not in axes:
                    raise InputError(
                        f"{source}: '{name}' needs the axis '{used}'. Define it under 'axes'."
                    )
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        circle = " needs ".join(reversed(error.args[1]))
        raise InputError(f"{source}: {circle}. Nothing can be defined by itself.") from error
