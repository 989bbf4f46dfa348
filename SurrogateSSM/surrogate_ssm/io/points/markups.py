"""Points in Slicer's .mrk.json and .fcsv, and in Scalismo's landmark JSON."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.cells import readings
from surrogate_ssm.io.points.placed_point import MILLIMETRES, PlacedPoint, stated_system, to_lps
from surrogate_ssm.io.text import read_json

_LABEL, _DESCRIPTION, _NODE, _STATUS = 11, 12, 13, 14
_MOST_CELLS = 16
_LEGACY_CELLS = 6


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


def fcsv_points(path: Path, text: str) -> Iterator[PlacedPoint]:
    """The placed points. Slicer 3 wrote ``label,x,y,z,sel,vis`` in RAS, with no such label."""
    stated, rows = stated_system(text), _rows(path, text)
    if not rows and "columns" not in text:
        raise InputError(f"{path} is not a Slicer point list. Save the points again.")
    for number, (line, cells) in enumerate(rows.items(), 1):
        legacy = len(cells) <= _LEGACY_CELLS and not stated
        if not (legacy or len(cells) > _LABEL) or any(cells[_MOST_CELLS:]):
            raise _broken(path, line)
        if len(cells) > _STATUS and cells[_STATUS].strip() in ("0", "1", "3"):
            continue
        if (position := _position(cells)) is None:
            raise _broken(path, line)
        system = stated or ("RAS" if legacy else "LPS")
        name = " ".join(cells[0 if legacy else _LABEL].split()) or str(number)
        description = cells[_DESCRIPTION].strip() if len(cells) > _DESCRIPTION else ""
        yield PlacedPoint(name, to_lps(path, system, np.array(position)), description=description)


def _rows(path: Path, text: str) -> dict[int, list[str]]:
    """Split rows, keyed by first line. Slicer quotes a line break only if a comma is with it."""
    rows, cells, start, runs_on = {}, list[str](), 0, set()
    for line, more in _lines(path, text):
        if _LABEL < len(cells) <= _NODE and _position(more) is None:
            cells[-1:] = [f"{cells[-1]}\n{''.join(more[:1])}", *more[1:]]
            if any(more):
                runs_on.add(start)
        elif (first := "".join(more).strip()) and not first.startswith("#"):
            start, cells = line, more
            rows[start] = cells
    if unfinished := [line for line in runs_on if len(rows[line]) <= _NODE]:
        raise _broken(path, min(unfinished))
    return rows


def _lines(path: Path, text: str) -> Iterator[tuple[int, list[str]]]:
    # Slicer can leave a carriage return in the middle of a row.
    plain = text.replace("\r", "" if "\n" in text else "\n")
    reader, line = csv.reader(StringIO(plain), strict=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise _broken(path, line) from error


def _position(cells: list[str]) -> list[float] | None:
    values = [found["."] for found in map(readings, cells[1:4]) if "." in found]
    return values if len(values) == 3 else None


def _broken(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line} is not a whole row of a point list. Save it from Slicer again."
    )
