"""Shapes that are bare points in correspondence: particles, landmark files and tables."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.io.points.files import read_points
from surrogate_ssm.io.points.placed_point import PlacedPoint, none_placed
from surrogate_ssm.io.suffixes import PARTICLE_SUFFIXES, suffix_of
from surrogate_ssm.io.text import read_text
from surrogate_ssm.wording import listed

_NUMBERED = re.compile(r"(.*?)0*(\d+)")

_IN_A_LIST = re.compile(r"(.+)[-_]0*(\d+)")
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True, eq=False)
class PointSet:
    """A shape's points: ``positions``, (n, 3), in LPS, their ``names``, and any ID in a table."""

    names: tuple[str, ...]
    positions: Floats
    shape: str | None = None

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """A key for each point that tells it from the others in any file."""
        return _keys(self.names)

    @property
    def is_numbered(self) -> bool:
        """Whether its names say no more than their order does."""
        return all(map(str.isdecimal, self.keys))

    def ordered_as(self, usual: PointSet, origin: str) -> Floats:
        """The positions in the order of another set's points: by name, or else as listed."""
        if {*self.keys} == {*usual.keys}:
            place = {key: index for index, key in enumerate(self.keys)}
            return self.positions[[place[key] for key in usual.keys]]
        if (names := tuple(as_listed_in(self.names, usual.names))) != self.names:
            return replace(self, names=names).ordered_as(usual, origin)
        if len(self.keys) == len(usual.keys) and (self.is_numbered or usual.is_numbered):
            return self.positions
        differences = {"lacks": usual.names_not_in(self), "has": self.names_not_in(usual)}
        faults = [f"{verb} {listed(names)}" for verb, names in differences.items() if names]
        counts = f"has {len(self.keys)} placed points and the others have {len(usual.keys)}"
        fault = "names other points than the rest" if len(self.keys) == len(usual.keys) else counts
        raise InputError(
            f"{origin} {fault}: it {' and '.join(faults)}. Every shape needs the same points."
        )

    def names_not_in(self, other: PointSet) -> list[str]:
        """The names of the points that the other set lacks."""
        theirs = {*other.keys}
        return [name for name, key in zip(self.names, self.keys, strict=True) if key not in theirs]


def read_point_sets(path: Path) -> list[PointSet]:
    """Read a file's point set, or one for each ID in a table. Points in a plane get z = 0."""
    if suffix_of(path) in PARTICLE_SUFFIXES:
        positions = _read_particles(path)
        return [PointSet(_counted(len(positions)), positions)]
    groups: dict[str, list[PlacedPoint]] = defaultdict(list)
    for point in read_points(path, planar=True):
        side = f"_{point.side[0].upper()}" if point.shape and point.side else ""
        groups[(point.shape or "") + side].append(point)
    if not groups:
        raise none_placed(path)
    return [
        PointSet(
            tuple(p.name for p in points), np.array([p.position for p in points]), shape or None
        )
        for shape, points in groups.items()
    ]


def commonest(sets: Sequence[PointSet]) -> PointSet:
    """Choose a set with the points and order that most have, and take out its specimen's name."""
    by_points = Counter(frozenset(each.keys) for each in sets)
    by_count, by_names = Counter(len(s.keys) for s in sets), Counter(each.names for each in sets)
    usual = max(
        sets, key=lambda s: (by_count[len(s.keys)], by_points[frozenset(s.keys)], by_names[s.names])
    )
    if len(sets) == 1 or by_names[usual.names] > 1:
        return usual
    names = (
        usual.keys
        if usual.is_numbered
        else without_the_specimen(usual.names, [each.names for each in sets])
    )
    return PointSet(tuple(names), usual.positions)


@lru_cache(maxsize=4)  # the files of a study share one tuple
def _keys(names: tuple[str, ...]) -> tuple[str, ...]:
    """Slicer names points after their list, as in ``skull7-12``. There only the number counts."""
    parts = [found.groups() for name in names if (found := _NUMBERED.fullmatch(name))]
    keys = tuple(map(str.casefold, names))
    if len(parts) == len(keys) and len({prefix for prefix, _ in parts}) == 1:
        keys = tuple(number for _, number in parts)
    return keys if len(set(keys)) == len(keys) else _counted(len(keys))


@lru_cache(maxsize=4)
def _counted(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, count + 1)))


def _read_particles(path: Path) -> Floats:
    """Read ShapeWorks particles, (n, 3), which stand one to a line."""
    rows: list[list[float]] = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip():
            continue
        try:
            row = [*map(float, line.split())]
        except ValueError:
            row = []
        if len(row) not in (2, 3) or (rows and len(row) != len(rows[0])):
            raise InputError(f"{path}, line {number}: {line[:60]!r} is no point. Export it again.")
        rows.append(row)
    return np.pad(np.array(rows), ((0, 0), (0, 3 - len(rows[0]))))


def as_listed_in(names: Sequence[str], usual: Sequence[str]) -> list[str]:
    """The names, with each list that the ``usual`` names lack called as its counterpart there.

    That is a list of the same numbers which these lack: the most alike in name, or else the first.
    """
    ours, theirs = _lists(names), _lists(usual)
    pairs = [
        (own, other)
        for own in ours
        for other in theirs
        if own not in theirs and other not in ours and ours[own].keys() == theirs[other].keys()
    ]
    renamed, taken = dict[str, str](), set[tuple[str, int]]()
    for own, other in sorted(pairs, key=lambda pair: -_likeness(*pair)):
        if taken.isdisjoint(both := {(own, 0), (other, 1)}):
            taken |= both
            renamed |= {name: theirs[other][number] for number, name in ours[own].items()}
    return [renamed.get(name, name) for name in names]


def without_the_specimen(names: Sequence[str], everyones: Sequence[Iterable[str]]) -> list[str]:
    """The names, with only those words of each list's name that most specimens have in theirs."""
    uses = Counter(word for each in everyones for word in {*_WORD.findall(" ".join(_lists(each)))})
    lists, renamed, titles = _lists(names), dict[str, str](), set[str]()
    for place, (title, points) in enumerate(lists.items(), 1):
        words = _WORD.findall(title)
        shared = [word for word in words if 2 * uses[word] > len(everyones)]
        if shared != words:
            new = "_".join(shared)
            new = f"{new}_list{place}".lstrip("_") if not new or new in {*titles, *lists} else new
            titles.add(new)
            renamed |= {name: f"{new}-{number}" for number, name in points.items()}
    return [renamed.get(name, name) for name in names]


def _lists(names: Iterable[str]) -> dict[str, dict[str, str]]:
    """Group names such as ``skull3-5`` by their list, and in each list by their number."""
    lists = defaultdict[str, dict[str, str]](dict)
    for name in names:
        if found := _IN_A_LIST.fullmatch(name):
            lists[found[1]][found[2]] = name
    return {title: points for title, points in lists.items() if len(points) > 1}


def _likeness(first: str, second: str) -> float:
    """Score two lists' names from 0 to 1, without their digits, which are the specimen's."""
    return SequenceMatcher(a=re.sub(r"\d", "", first), b=re.sub(r"\d", "", second)).ratio()
