"""Points in a table that has a row for each specimen, and columns such as x1, y1, z1, x2..."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.points.frames import row_factors
from surrogate_ssm.io.points.placed_point import MILLIMETRES, PlacedPoint
from surrogate_ssm.io.tables.cells import fold, is_blank
from surrogate_ssm.io.tables.files import Table
from surrogate_ssm.io.tables.id_column import ID_COLUMNS, PERSON_COLUMNS, is_row_count, table_sides

_UNIT = re.compile(rf"[\s_(\[]+({'|'.join(MILLIMETRES)})[)\]]?$")
_TITLES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<name>.+?)(?:[\W_]+|(?<=\d))(?P<axis>[xyz])",  # nasion_x, LM 1.X, 1x
        r"(?P<axis>[xyz])(?:[\W_]+|(?=\d))(?P<name>.+)",  # x.nasion, X1
    )
]
_NAMING = (*ID_COLUMNS, *PERSON_COLUMNS, "specimen", "case", "sample", "sample name", "name")

Columns = Mapping[str, Mapping[str, int]]
"""By the name of each point, its column for each axis."""


def point_columns(table: Table) -> Columns:
    """Empty unless the titles name the coordinates of several points."""
    for pattern in _TITLES:
        found = defaultdict[str, dict[str, int]](dict)
        for column, title in enumerate(table.header):
            match = pattern.fullmatch(_UNIT.sub("", title))
            if match and found[match["name"]].setdefault(match["axis"].lower(), column) != column:
                raise InputError(f"{table.source} has two columns {title!r}. Rename one.")
        if len(points := {name: axes for name, axes in found.items() if len(axes) > 1}) > 1:
            return points
    return {}


def row_points(
    table: Table, points: Columns, system: str | None, planar: bool
) -> Iterator[PlacedPoint]:
    """Those that are not blank. If ``planar``, all may lack z."""
    axes = "xy" if planar and not any("z" in each for each in points.values()) else "xyz"
    if lacking := [
        (name, axis) for name, own in points.items() for axis in axes if axis not in own
    ]:
        name, axis = lacking[0]
        raise InputError(f"{table.source} has no column for {axis} of the point {name!r}. Add it.")
    columns = np.array([[own[axis] for axis in axes] for own in points.values()])
    positions = np.zeros((len(table.rows), len(points), 3))
    for (point, axis), column in np.ndenumerate(columns):
        unit = _UNIT.search(table.header[column])
        positions[:, point, axis] = table.numbers(column) * MILLIMETRES[unit[1] if unit else "mm"]
    rows = range(len(table.rows))
    units_named = bool(_UNIT.search(table.header[columns[0, 0]]))
    positions *= row_factors(table, rows, system, units_named=units_named)[:, None]
    specimens = _specimens(table, {*columns.flat})
    for row, (specimen, side) in enumerate(zip(specimens, table_sides(table), strict=True)):
        for name, own, position in zip(points, columns, positions[row], strict=True):
            if not (blank := np.isnan(position[: len(axes)])).any():
                yield PlacedPoint(name, position, specimen, side)
            elif not blank.all():
                raise table.error(row, own[blank][0], "gives no value. Fill it in.")


def _specimens(table: Table, coordinates: set[int]) -> list[str]:
    column = table.find(*_NAMING)
    if column is None:
        column = 0
        if column in coordinates or is_row_count(table, column):
            return [str(number) for number in range(1, len(table.rows) + 1)]
    names, seen = table.column(column), set()
    for row, (name, side) in enumerate(zip(names, table_sides(table), strict=True)):
        if is_blank(name) or (fold(name), side) in seen:
            raise table.error(row, column, "is no ID of its own. Give each specimen one, as 'id'.")
        seen.add((fold(name), side))
    return names
