"""Definitions to and from the JSON document that users write."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, get_args

from surrogate_ssm.anatomy.definitions import KINDS, Definition, Definitions, Role
from surrogate_ssm.errors import InputError
from surrogate_ssm.wording import listed, spelled_as

VERSION = 1
_ROLES: tuple[Role, ...] = get_args(Role)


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
        "description": part.description,
    }
    return {key: entry[key] for key in _keys(part.type) if entry[key]}


def _keys(kind: str) -> tuple[str, ...]:
    return ("type", "points", "axes", *KINDS[kind].options, "description")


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
