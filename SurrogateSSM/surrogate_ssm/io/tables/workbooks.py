"""The cells of an Excel workbook."""

from __future__ import annotations

import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.cells import readings
from surrogate_ssm.limits import MOST_TABLE_BYTES, MOST_TABLE_CELLS

_MOST_ROWS = 2**20  # as in Excel
_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")

Rows = dict[int, list[str]]


def read_workbook(path: Path) -> dict[int, list[str]]:
    """The filled rows, by number, of the first visible worksheet that holds a table.

    Formulas give their saved results, and a merged cell its value in each of its cells.
    """
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            if sum(member.file_size for member in ZipFile(file).infolist()) > MOST_TABLE_BYTES:
                raise InputError(f"it unpacks to more than {MOST_TABLE_BYTES >> 20} MB")
            with closing(load_workbook(file, read_only=True, data_only=True)) as workbook:
                for worksheet in workbook.worksheets:
                    worksheet.reset_dimensions()  # many programs state wrong ones
                    rows = _filled(worksheet.values) if worksheet.sheet_state == "visible" else {}
                    if sum(sum(map(bool, row)) > 1 for row in rows.values()) > 1:
                        return unmerged(rows, _merges(worksheet))
    except InputError as error:
        raise InputError(
            f"Cannot read the workbook {path}: {error}. Copy the table alone into a new one."
        ) from error
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        reason = getattr(error, "strerror", None) or "it is damaged or has a password"
        raise InputError(
            f"Cannot read the workbook {path}: {reason}. Check the file, or save it as CSV."
        ) from error
    return {}


def _merges(worksheet: Any) -> list[Merge]:
    """openpyxl lists them only for a sheet that it loads whole, with an object for each cell."""
    from openpyxl.utils import range_boundaries

    with worksheet._get_source() as source:
        return [Merge(*range_boundaries(each.decode())) for each in _MERGE.findall(source.read())]


def _filled(values: Iterable[Sequence[object]]) -> dict[int, list[str]]:
    """The rows that hold anything, all of one length."""
    rows, width, stored = {}, 0, 0
    for number, row in enumerate(values, 1):
        if number > _MOST_ROWS:
            raise InputError(f"a sheet has more than {_MOST_ROWS:,} rows")
        if row:
            width, stored = max(width, len(row)), stored + 1
            if width * stored > MOST_TABLE_CELLS:
                raise InputError(f"a sheet spans more than {MOST_TABLE_CELLS:,} cells")
            cells = ["" if value is None else str(value).strip() for value in row]
            if any(cells):
                rows[number] = cells
    return {number: row + [""] * (width - len(row)) for number, row in rows.items()}


class Merge(NamedTuple):
    """The first and last column and row, counted from 1, in the order of openpyxl's ranges."""

    left: int
    top: int
    right: int
    bottom: int


def unmerged(rows: Rows, merges: Sequence[Merge]) -> Rows:
    """Rows of one length, by their numbers, with each merged value in all of its cells.

    Rows and columns with nothing of their own stay empty, and a title that is alone in its row
    stays in one cell. A row of headings over groups of columns gives way to the names below it.
    """
    numbers, filled = [*rows], {number: [*row] for number, row in rows.items()}
    used = [index for index, cells in enumerate(zip(*rows.values(), strict=True)) if any(cells)]
    full = [n for n, row in rows.items() if sum(map(bool, row)) > 1]
    unclaimed, headings = len(numbers) * len(used), set()
    for left, top, right, bottom in merges:
        if not (value := "".join(rows.get(top, [])[left - 1 : left])):
            continue
        columns = used[bisect_left(used, left - 1) : bisect_left(used, right)]
        if len(columns) > 1 and sum(map(bool, rows[top])) == 1:
            continue
        lines = numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom)]
        if (unclaimed := unclaimed - len(lines) * len(columns)) < 0:
            raise InputError("its merged cells overlap")
        for line in lines:
            for column in columns:
                filled[line][column] = value
        if len(columns) > 1:
            headings.add(top)
    for upper, lower in pairwise(full):
        if any(map(readings, rows[lower])):
            break
        if upper in headings and _stands_over(rows[upper], filled[upper], rows[lower]):
            filled[lower] = _names(filled.pop(upper), filled[lower])
    return filled


def _stands_over(own: list[str], spread: list[str], below: list[str]) -> bool:
    """Whether each column with two texts is under a shared heading. A row of data has its ID."""
    return not any(
        text and under and spread.count(text) == 1 for text, under in zip(own, below, strict=True)
    )


def _names(headings: list[str], names: list[str]) -> list[str]:
    """A column with no name takes its heading, and one that shares its name both."""
    return [
        f"{heading} {name}".strip() if not name or names.count(name) > 1 else name
        for heading, name in zip(headings, names, strict=True)
    ]
