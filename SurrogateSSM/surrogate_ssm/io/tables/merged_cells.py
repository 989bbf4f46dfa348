"""A worksheet's merged cells, of which only the top left one holds the value."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.tables.cells import readings

Rows = dict[int, list[str]]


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
