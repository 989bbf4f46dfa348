"""Points in a table."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.points.frames import NAME_COLUMNS, row_factors
from surrogate_ssm.io.points.placed_point import MILLIMETRES, PlacedPoint
from surrogate_ssm.io.points.rows import point_columns, row_points
from surrogate_ssm.io.tables.cells import fold, is_blank, readings
from surrogate_ssm.io.tables.files import Table
from surrogate_ssm.io.tables.id_column import ID_COLUMNS, PERSON_COLUMNS, is_row_count, table_sides
from surrogate_ssm.wording import listed

_SUMMARIES = ("total", "sum", "mean", "average", "consensus")
_AXES: dict[tuple[str, ...], str | None] = {
    **{
        tuple(
            form.format(axis, own, system) for axis, own in zip("xyz", system, strict=True)
        ): system
        for system in ("lps", "ras")
        for form in ("{1}", "{0} {2}", "{2} {0}")  # r; x (RAS); RAS x
    },
    ("x", "y", "z"): None,
}


def table_points(table: Table, system: str | None, planar: bool) -> Iterator[PlacedPoint]:
    """The points of the rows that have coordinates and are not marked as undefined.

    ``system`` is what the file states for columns x, y and z. If ``planar``, z may be absent.
    """
    table = _without_summary(_with_header(_with_depth(table) if planar else table))
    if not (coordinates := _coordinates(table, system)):
        if points := point_columns(table):
            return row_points(table, points, system, planar)
        raise InputError(
            f"{table.source} has no coordinates among its columns ({listed(table.header)}). "
            "Name them x, y, z or l, p, s for LPS, or r, a, s for RAS; "
            "with a row per specimen, x1, y1, z1, x2 and so on."
        )
    return _one_to_a_row(table, *coordinates)


def _one_to_a_row(
    table: Table, columns: list[int], system: str | None, unit: str
) -> Iterator[PlacedPoint]:
    names = table.find(*NAME_COLUMNS)
    shapes = table.find(*ID_COLUMNS, *PERSON_COLUMNS, "case", "specimen")
    if names is None and shapes == table.find("id"):
        names, shapes = shapes, None
    if names is None and 0 not in (*columns, shapes) and not is_row_count(table, 0):
        names = 0
    if shapes is not None and names is None:
        raise InputError(f"{table.source} does not name its points. Add a column 'landmark'.")
    if not table.rows:
        raise InputError(f"{table.source} has no rows below its column names. Add one per point.")
    required = columns if shapes is None or names is None else [*columns, shapes, names]
    defined = table.find("defined")
    placed = [
        row
        for row, cells in enumerate(table.rows)
        if (defined is None or fold(cells[defined]) not in ("0", "false"))
        and not all(is_blank(cells[column]) for column in columns)
    ]
    positions = np.column_stack([table.numbers(column, placed) for column in columns])
    positions *= MILLIMETRES[unit or "mm"] * row_factors(
        table, placed, system, units_named=bool(unit)
    )
    sides = table_sides(table)
    for row, position in zip(placed, positions, strict=True):
        cells = table.rows[row]
        for column in required:
            # NA is a blank among coordinates, and the nasion among names.
            if is_blank(cells[column]) if column in columns else not cells[column]:
                raise table.error(row, column, "gives no value. Fill it in, or remove the row.")
        name = ("" if names is None else cells[names]) or str(row + 1)
        yield PlacedPoint(name, position, None if shapes is None else cells[shapes], sides[row])


def _without_summary(table: Table) -> Table:
    """Without the totals and means that people put below the rows of a spreadsheet."""
    rows = table.rows
    while rows and fold(rows[-1][0]).rstrip(":") in _SUMMARIES:
        rows = rows[:-1]
    return replace(table, rows=rows)


def _with_depth(table: Table) -> Table:
    """With zeros for z, if its rows are ``x,y`` or ``name,x,y``, or it has y and no z."""
    numbers = [bool(readings(cell)) for cell in table.header]
    found = (table.find(f"y {unit}") for unit in ("", *MILLIMETRES))
    titles = [table.header[column] for column in found if column is not None]
    if numbers in ([True, True], [False, True, True]):
        title = "0"
    elif titles and table.find(f"z{titles[0][1:]}") is None:
        title = f"z{titles[0][1:]}"
    else:
        return table
    return replace(table, header=(*table.header, title), rows=tuple((*r, "0") for r in table.rows))


def _with_header(table: Table) -> Table:
    """The table with column names, if its first row is already ``name,x,y,z`` or ``x,y,z``."""
    first = table.header
    header = ("x", "y", "z") if len(first) == 3 else ("name", "x", "y", "z")
    if len(first) < 3 or not all(map(readings, first[len(header) - 3 : len(header)])):
        return table
    unnamed = ("",) * (len(first) - len(header))
    table = Table(table.source, header + unnamed, (first, *table.rows), (0, *table.lines))
    for row, cells in enumerate(table.rows):
        if any(map(readings, cells[4:])):
            raise InputError(
                f"{table.source}, {table.line(row)} has more numbers than x, y and z. If they have "
                "decimal commas, put semicolons between them. Or else name the columns in a first "
                "row: 'name,x,y,z' for a row per point, 'id,x1,y1,z1,x2...' for one per specimen."
            )
    return table


def _coordinates(table: Table, system: str | None) -> tuple[list[int], str | None, str] | None:
    """The three coordinate columns, with the system and the unit that the file states for them."""
    for (titles, own), unit in product(_AXES.items(), ("", *MILLIMETRES)):
        found = [table.find(f"{title} {unit}") for title in titles]
        columns = [column for column in found if column is not None]
        if len(columns) == 3:
            return columns, own or system, unit
    return None
