"""Shape IDs: the person and side that one names, and the shapes that a written ID stands for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import combinations
from typing import NamedTuple

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.io.cells import fold, words
from surrogate_ssm.io.suffixes import SHAPE_SUFFIXES

_SIDES: dict[str, Side] = {
    "l": "left",
    "lt": "left",
    "left": "left",
    "r": "right",
    "rt": "right",
    "right": "right",
}
_SIDE_WORD = re.compile(
    rf"(?<![^\W_])(?i:{'|'.join(_SIDES)})(?![^\W_])"  # z001_L, femur right 3
    r"|(?<=\d)[LR](?![^\W_])"  # z001L
    r"|(?:Left|Right)(?![a-z])"  # LeftFemur3
)
_EXTENSION = re.compile(rf"({'|'.join(map(re.escape, SHAPE_SUFFIXES))})$", re.IGNORECASE)

Label = tuple[str, Side | None]
"""An ID as it is written in a file, and the side that is given beside it."""

_Words = tuple[str, ...]
_DECIMAL_ZEROS = re.compile(r"^(\d+\.\d*[1-9])0+$")


@dataclass(frozen=True)
class Identity:
    """A person and, where it is known, the side of their body."""

    person: str
    side: Side | None


def parse_side(text: str) -> Side | None:
    """The side that ``L``, ``Lt``, ``left``, ``R``... names in any case; None for other text."""
    return _SIDES.get(fold(text).rstrip("."))


def identify(shape_id: str) -> Identity:
    """Split an ID such as ``z001_L`` or ``L_Femur_11`` into its side word and the rest.

    An ID that names no side, or both, is the person as it stands.
    """
    shape_id = shape_id.strip()
    sides = {parse_side(word) for word in _SIDE_WORD.findall(shape_id)}
    if len(sides) != 1:
        return Identity(shape_id, None)
    person = re.sub(rf"(?:{_SIDE_WORD.pattern})[\W_]*", "", shape_id).rstrip(" _-.([")
    return Identity(person or shape_id, sides.pop())


def bare_id(cell: str) -> str:
    """The ID in a cell that may hold a file's name or path, or a whole number such as ``7.0``."""
    stem, is_file = _EXTENSION.subn("", cell.strip())
    return re.split(r"[/\\]", stem)[-1] if is_file else re.sub(r"^(\d+)[.,]0+$", r"\1", stem)


class _Likeness(IntEnum):
    """How an ID resembles a shape's, closest first."""

    SAME = 0
    PERSON = 1  # z001 for z001_L
    NUMBER = 2  # 7 for 007_L, or 0.21 for 0.210
    PART = 3  # z001 for z001_femur_L


class _Claim(NamedTuple):
    """A label's claim to a shape. The lowest rank wins."""

    rank: tuple[_Likeness, bool]
    person: _Words
    label: Label


class ShapeIndex:
    """Shape IDs (file names without extensions), indexed by every way of writing them."""

    def __init__(self, shape_ids: Sequence[str]) -> None:
        identities = [identify(shape_id) for shape_id in shape_ids]
        self._people = [words(identity.person) for identity in identities]
        self._sides = [identity.side for identity in identities]
        self._shapes: dict[tuple[_Likeness, _Words], set[int]] = defaultdict(set)
        for shape, (shape_id, person) in enumerate(zip(shape_ids, self._people, strict=True)):
            for key in _keys(bare_id(shape_id), person):
                self._shapes[key].add(shape)
            for start, stop in combinations(range(len(person) + 1), 2):
                self._shapes[_Likeness.PART, _unpadded(person[start:stop])].add(shape)

    def match(self, labels: Iterable[Label], *, partial: bool = True) -> dict[Label, list[int]]:
        """For each label, the indices of the shapes that no other label fits better.

        An ID without a side takes both of a person's shapes, and two spellings of one ID take
        the same shapes. A number without its leading zeros, or with ``partial`` some words of a
        shape's ID, match only if one person fits the label and one label fits the person.
        """
        matches: dict[Label, list[int]] = {label: [] for label in labels}
        claims = defaultdict(list)
        for label in matches:
            for shape, claim in self._claims(label):
                if partial or claim.rank[0] < _Likeness.PART:
                    claims[shape].append(claim)
        for shape, rivals in sorted(claims.items()):
            rank = min(claim.rank for claim in rivals)
            best = [claim for claim in rivals if claim.rank == rank]
            if len({claim.person for claim in best}) == 1:
                for claim in best:
                    matches[claim.label].append(shape)
        return matches

    def _claims(self, label: Label) -> Iterator[tuple[int, _Claim]]:
        text = bare_id(label[0])
        identity = identify(text)
        person, side = words(identity.person), label[1] or identity.side
        found = False
        for likeness, key in _keys(text, person):
            shapes = self._shapes.get((likeness, key), set())
            if likeness >= _Likeness.NUMBER and (found or not self._one_person(shapes)):
                return
            found = found or bool(shapes)
            for shape in shapes:
                own = self._sides[shape]
                # A side column may correct the side in a file's name.
                if likeness == _Likeness.SAME or not (side and own and side != own):
                    yield shape, _Claim((likeness, side != own), person, label)

    def _one_person(self, shapes: set[int]) -> bool:
        people = (self._people[shape] for shape in shapes)
        first = next(people, None)
        return all(person == first for person in people)


def _keys(text: str, person: _Words) -> list[tuple[_Likeness, _Words]]:
    number = words(_DECIMAL_ZEROS.sub(r"\1", identify(text).person))
    spellings = [(fold(text),), person, _unpadded(number), _unpadded(person)]
    return [key for key in zip(_Likeness, spellings, strict=True) if any(key[1])]


def _unpadded(person: _Words) -> _Words:
    return tuple((word.lstrip("0") or "0") if word.isdigit() else word for word in person)
