"""Reading and writing named points."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from surrogate_ssm.arrays import Floats
from surrogate_ssm.io.disk import replacing
from surrogate_ssm.io.points.markups import fcsv_points, read_json_points
from surrogate_ssm.io.points.placed_point import PlacedPoint, stated_system
from surrogate_ssm.io.points.specimens import (
    MORPHOLOGIKA_START,
    TPS_START,
    morphologika_points,
    tps_points,
)
from surrogate_ssm.io.points.table import table_points
from surrogate_ssm.io.suffixes import MARKUP_SUFFIXES, PLAIN_SUFFIXES, TPS_SUFFIXES
from surrogate_ssm.io.tables.files import WORKBOOK_SUFFIXES, read_sheet, read_table
from surrogate_ssm.io.text import read_text

POINT_SUFFIXES = (*MARKUP_SUFFIXES, *TPS_SUFFIXES, *PLAIN_SUFFIXES, *WORKBOOK_SUFFIXES)
"""Lower-case endings of the files that ``read_points`` takes."""

_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/"
    "Schema/markups-schema-v1.0.3.json#"
)


def read_points(path: Path, *, planar: bool = False) -> list[PlacedPoint]:
    """The placed points of a file in its order, repeated names included.

    A point without a name is named by its place in the file, counted from 1. With ``planar``,
    points may have two coordinates, and get z = 0.
    """
    suffix = path.suffix.lower()
    if suffix == ".json":
        return read_json_points(path, planar)
    if suffix in WORKBOOK_SUFFIXES:
        lines = {number: " ".join(row) for number, row in read_sheet(path).items()}
        text = "\n".join(lines.values())
    else:
        lines = dict(enumerate((text := read_text(path)).splitlines(), 1))
    if suffix == ".fcsv" or text.startswith("# Markups fiducial file"):
        return list(fcsv_points(path, text))
    if suffix in TPS_SUFFIXES or TPS_START.search(text):
        return list(tps_points(path, text, planar))
    if MORPHOLOGIKA_START.search(text):
        return list(morphologika_points(path, text, planar))
    table = read_table(path)
    rows = {*table.lines}
    notes = [x for n, x in lines.items() if n < table.lines[0] or (x[:1] == "#" and n not in rows)]
    return list(table_points(table, stated_system(text), planar, notes))


def write_points(
    path: Path, points: Mapping[str, Floats], descriptions: Mapping[str, str] | None = None
) -> None:
    """Write named points, each (3,) in LPS millimetres, as a Slicer point list (.mrk.json)."""
    control_points = [
        {
            "id": str(number),
            "label": name,
            "description": (descriptions or {}).get(name, ""),
            "position": [float(value) for value in position],
            "positionStatus": "defined",
        }
        for number, (name, position) in enumerate(points.items(), 1)
    ]
    markup = {
        "type": "Fiducial",
        "coordinateSystem": "LPS",
        "coordinateUnits": "mm",
        "controlPoints": control_points,
    }
    write_markups(path, [markup])


def write_markups(path: Path, markups: Sequence[Mapping[str, object]]) -> None:
    """Write Slicer markups as a ``.mrk.json`` file."""
    text = json.dumps({"@schema": _SCHEMA, "markups": markups}, indent=2, allow_nan=False)
    with replacing(path) as temporary:
        temporary.write_text(text + "\n", encoding="utf-8")
