"""Points in Slicer's .mrk.json and Scalismo's landmark JSON."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.points.placed_point import MILLIMETRES, PlacedPoint, to_lps
from surrogate_ssm.io.tables.cells import readings
from surrogate_ssm.io.text import read_json


def read_json_points(path: Path, planar: bool) -> list[PlacedPoint]:
    """The placed points of every markup in the file, or Scalismo's landmarks taken as LPS."""
    content = read_json(path)
    try:
        if isinstance(content, list):
            flat = planar and all(len(point["coordinates"]) == 2 for point in content)
            depth = [0] if flat else []
            return [
                _json_point(path, number, point.get("id"), point["coordinates"] + depth)
                for number, point in enumerate(content, 1)
            ]
        return list(_markup_points(path, content["markups"]))
    except (AttributeError, LookupError, TypeError) as error:
        raise InputError(
            f"{path} holds neither Slicer markups nor Scalismo landmarks. "
            "Save the points from Slicer as .mrk.json."
        ) from error


def _markup_points(path: Path, markups: Any) -> Iterator[PlacedPoint]:
    listed = [(markup, point) for markup in markups for point in markup.get("controlPoints", [])]
    for number, (markup, control) in enumerate(listed, 1):
        if control.get("positionStatus", "defined") in ("undefined", "missing", "preview"):
            continue
        unit = markup.get("coordinateUnits", "mm")
        unit = unit[0] if isinstance(unit, list) else unit  # A coded term: value, scheme, meaning.
        if unit not in MILLIMETRES:
            raise InputError(f"{path} has coordinates in {unit!r}. Save them in mm.")
        point = _json_point(path, number, control.get("label"), control.get("position"))
        system = markup.get("coordinateSystem", "LPS")
        position = to_lps(path, system, point.position * MILLIMETRES[unit])
        yield replace(point, position=position, description=str(control.get("description") or ""))


def _json_point(path: Path, number: int, label: Any, position: Any) -> PlacedPoint:
    name = str(label or "").strip() or str(number)
    values = [readings(str(v)).get(".") for v in position] if isinstance(position, list) else []
    if len(values) != 3 or None in values:
        raise InputError(
            f"{path}: the position of point {name!r} is {position!r}, not three numbers. "
            "Place the point again, or remove it."
        )
    return PlacedPoint(name, np.array(values))
