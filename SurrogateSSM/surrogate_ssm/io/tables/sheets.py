"""The cells of a delimited text file or a workbook, before any row is taken for the header."""

import csv
import re
from collections import Counter
from io import StringIO
from pathlib import Path

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.tables.workbooks import read_workbook
from surrogate_ssm.io.text import read_text

Sheet = dict[int, list[str]]
"""Rows by their line in the file, counted from 1."""

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")


def read_sheet(path: Path) -> Sheet:
    """The rows that hold anything, with the spaces around each cell removed."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{path}: {suffix} files cannot be read. Save it as .xlsx or CSV.")
    return read_workbook(path) if suffix in WORKBOOK_SUFFIXES else _read_delimited(path)


def _filled(sheet: Sheet) -> Sheet:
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
    return _filled(sheet)
