"""Tables of text cells: finding one in a file, reading its numbers, and writing one."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import StringIO
from pathlib import Path
from statistics import median

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.io.cells import is_blank, readings, words
from surrogate_ssm.io.disk import replacing
from surrogate_ssm.io.tables.workbooks import read_workbook
from surrogate_ssm.io.text import read_text

# Where the separator is a semicolon, Excel starts a cell after one, whatever the quotation marks.
_FORMULA = re.compile(r"^(?=\s*[=+\-@])|(?<=[;\t\r\n])(?=[=+\-@])")
_GUARD = re.compile(r"^'(?=(?:\s+'?)?[=+\-@])|(?<=[;\t\r\n])'(?=[=+\-@])")

Sheet = dict[int, list[str]]
"""Rows by their line in the file, counted from 1."""

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")


class CellError(InputError):
    """A fault in one ``row`` of a table, without which the rest may be sound."""

    def __init__(self, message: str, row: int) -> None:
        super().__init__(message)
        self.row = row


@dataclass(frozen=True)
class Table:
    """Rows of text, each as long as the header. ``source`` names the table in messages.

    ``lines`` holds the line in the file of the header and then of each row. Without it,
    messages count rows from 1.
    """

    source: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    lines: tuple[int, ...] = ()

    def column(self, column: int) -> list[str]:
        """The cells of a column, without the spaces around them."""
        return [row[column].strip() for row in self.rows]

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that occurs, ignoring case and punctuation."""
        header = ["".join(words(title)) for title in self.header]
        keys = ("".join(words(name)) for name in names)
        return next((header.index(key) for key in keys if key in header), None)

    def line(self, row: int) -> str:
        """Where a row is, for a message: ``line 7``."""
        return f"line {self.lines[row + 1]}" if self.lines else f"row {row + 1}"

    def error(self, row: int, column: int, problem: str) -> CellError:
        """An error that names and quotes a cell; ``problem`` continues the sentence."""
        place = f"{self.source}, {self.line(row)}, column {self.header[column] or column + 1!r}"
        return CellError(f"{place}: {self.rows[row][column]!r} {problem}", row)

    def numbers(
        self, column: int, rows: Iterable[int] | None = None, numerals: Sequence[str] = ()
    ) -> Floats:
        """The numbers in a column, in the given rows or else in all; NaN for a blank.

        ``1,234`` and ``1.234`` are decimals where the column, or failing that the table, uses
        that decimal mark alone. The point is assumed where no cell shows a mark. ``numerals``
        are read in place of the column's cells.
        """
        cells = numerals or self.column(column)
        marks = _decimal_marks(cells) or self._decimal_marks or {"."}

        def number(row: int) -> float:
            if is_blank(cells[row]):
                return math.nan
            found = readings(cells[row])
            if not found:
                raise self.error(row, column, "is not a number. Write one, or leave it blank.")
            if len(set(found.values())) == 1:
                return found.popitem()[1]
            mark = "," if "," in cells[row] else "."
            if marks == {mark}:
                return found[mark]
            raise self.error(
                row,
                column,
                f"could be {found['.']:g} or {found[',']:g}. "
                "Use one decimal mark throughout, and no thousands separators.",
            )

        return np.array([number(row) for row in (range(len(cells)) if rows is None else rows)])

    @cached_property
    def _decimal_marks(self) -> set[str]:
        return _decimal_marks(cell for row in self.rows for cell in row)


def _decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks of those cells that can be read in one way only."""
    return {mark for found in map(readings, set(cells)) if len(found) == 1 for mark in found}


def read_table(path: Path) -> Table:
    """The table in a CSV, TSV or xlsx file, without titles above it or empty rows and columns."""
    sheet = read_sheet(path)
    if not sheet:
        raise InputError(f"{path} holds no table. It needs a row of column names, then the rows.")
    lines = list(sheet)[_header_index(list(sheet.values())) :]
    width = len(sheet[lines[0]])
    for line in lines:
        if any(sheet[line][width:]):
            raise InputError(
                f"{path}, line {line}: {len(sheet[line])} cells, but line {lines[0]} has {width}. "
                "Name every column, and put quotation marks around a cell that holds a comma."
            )
    padded = [sheet[line] + [""] * width for line in lines]
    used = [column for column in range(width) if any(row[column] for row in padded)]
    header, *rows = (tuple(_GUARD.sub("", row[column]) for column in used) for row in padded)
    return Table(str(path), header, tuple(rows), tuple(lines))


def _header_index(rows: list[list[str]]) -> int:
    """The first row over half as full as a usual one, or a fuller row of words just below it."""
    counts = [sum(map(bool, row)) for row in rows]
    usual = median([count for count in counts if count > 1] or [1])
    index = next(i for i, count in enumerate(counts) if count > usual / 2)
    # The first column does not count: R and pandas leave it without a name.
    while (
        index + 1 < len(rows)
        and sum(map(bool, rows[index + 1][1:])) > sum(map(bool, rows[index][1:]))
        and not any(map(readings, rows[index + 1]))
    ):
        index += 1
    return index


def write_table(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[str | float | None]]
) -> None:
    """Write UTF-8 CSV, or TSV for that extension. None and NaN become blanks.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which
    ``read_table`` removes.
    """
    delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        csv.writer(file, delimiter=delimiter).writerows(map(_cell, row) for row in (header, *rows))


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return value if readings(value) else _FORMULA.sub("'", value)
    return "" if value is None or math.isnan(value) else str(value)


def read_sheet(path: Path) -> Sheet:
    """The rows that hold anything, with the spaces around each cell removed."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{path}: {suffix} files cannot be read. Save it as .xlsx or CSV.")
    return read_workbook(path) if suffix in WORKBOOK_SUFFIXES else _read_delimited(path)


def _stripped(sheet: Sheet) -> Sheet:
    stripped = {line: [cell.strip() for cell in row] for line, row in sheet.items()}
    return {line: row for line, row in stripped.items() if any(row)}


def _read_delimited(path: Path) -> Sheet:
    text = re.sub(r"\A\"?sep=.\"?(?=[\r\n])", "", read_text(path))
    agreement = {delimiter: _agreement(_split(path, text, delimiter)) for delimiter in "\t;,|"}
    delimiter = max(agreement, key=agreement.__getitem__)
    if not agreement[delimiter]:
        delimiter = " " if _agreement(_split(path, text, " ")) else ","
    sheet = _without_comments(_split(path, text, delimiter, strict=True))
    first, *others = sheet.values() or [[]]
    # R's write.table has no header cell over the row names. Between commas, the same pattern
    # comes from decimal commas.
    if delimiter != "," and {len(row) - len(first) for row in others} == {1} and others[0][-1]:
        first.insert(0, "")
    return sheet


def _without_comments(sheet: Sheet) -> Sheet:
    """A line that starts with "# " is a comment unless it is a full row: ``# name,r,a,s``."""
    width = max((len(row) for row in sheet.values() if row[0][:1] != "#"), default=0)
    return {
        line: row
        for line, row in sheet.items()
        if not re.match("#( |#|$)", row[0]) or (len(row) == width and any(row[1:]))
    }


def _agreement(sheet: Sheet) -> int:
    """How many rows share the most common width above one."""
    return max(Counter(len(row) for row in sheet.values() if len(row) > 1).values(), default=0)


def _split(path: Path, text: str, delimiter: str, *, strict: bool = False) -> Sheet:
    lines = StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    sheet, line = {}, 1
    try:
        for row in reader:
            sheet[line], line = row, reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(
                f"{path}, line {line}: cannot split the row into cells ({error}). "
                "Check its quotation marks."
            ) from error
    return _stripped(sheet)
