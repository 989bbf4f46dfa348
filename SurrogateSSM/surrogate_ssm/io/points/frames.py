"""The coordinate system and unit that columns of a table of points state."""

from collections.abc import Iterator, Sequence

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.io.points.placed_point import MILLIMETRES, to_lps
from surrogate_ssm.io.tables.cells import fold
from surrogate_ssm.io.tables.files import Table
from surrogate_ssm.wording import listed

NAME_COLUMNS = ("landmark", "landmark name", "landmark id", "label", "point", "point name", "name")


def row_factors(
    table: Table, rows: Sequence[int], system: str | None, *, units_named: bool
) -> Floats:
    """What makes the coordinates in each of these rows LPS millimetres, (rows, 3).

    Columns may state their system and unit. The file states the ``system``, if any, in another way.
    """
    factors = np.tile(to_lps(table.source, system or "LPS", np.ones(3)), (len(rows), 1))
    for place, row, column, cell in _statements(table, rows, _system_column(table)):
        own = to_lps(f"{table.source}, {table.line(row)},", cell, np.ones(3))
        if system and (own != factors[place]).any():
            raise table.error(row, column, f"contradicts the file's {system.upper()}. Correct one.")
        factors[place] = own
    units = None if units_named else table.find("unit", "units", "coordinate units")
    for place, row, column, cell in _statements(table, rows, units):
        if cell not in MILLIMETRES:
            raise table.error(row, column, f"is none of {listed(MILLIMETRES)}. Save it in mm.")
        factors[place] *= MILLIMETRES[cell]
    return factors


def _system_column(table: Table) -> int | None:
    """The one that is named so, or else one that holds nothing but RAS and LPS."""
    filled = ({*map(fold, table.column(column))} - {""} for column in range(len(table.header)))
    telling = (column for column, cells in enumerate(filled) if cells and cells <= {"ras", "lps"})
    named = table.find("coordinate system", "coord system", "coord sys")
    names = table.find(*NAME_COLUMNS)
    return next((each for each in telling if each != names), None) if named is None else named


def _statements(
    table: Table, rows: Sequence[int], column: int | None
) -> Iterator[tuple[int, int, int, str]]:
    """Each row's place, number, column and folded cell. What one cell says may stand for all."""
    if column is None:
        return
    cells = [*map(fold, table.column(column))]
    stated = {*cells} - {""}
    for place, row in enumerate(rows if stated else ()):
        if not cells[row] and len(stated) > 1:
            raise table.error(row, column, "is blank, and other rows differ. Fill it in.")
        yield place, row, column, cells[row] or min(stated)
