"""Finding the shapes that the IDs in a table or landmark file stand for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import combinations
from typing import NamedTuple

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.io.names import bare_id, identify
from surrogate_ssm.io.tables.cells import fold, words

Label = tuple[str, Side | None]
"""An ID as it is written in a file, and the side that is given beside it."""

_Words = tuple[str, ...]
_DECIMAL_ZEROS = re.compile(r"^(\d+\.\d*[1-9])0+$")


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
