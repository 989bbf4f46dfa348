"""The cells of an Excel workbook."""

import re
import warnings
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.tables.merged_cells import Merge, unmerged
from surrogate_ssm.limits import MOST_TABLE_BYTES, MOST_TABLE_CELLS

_MOST_ROWS = 2**20  # as in Excel
_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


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
