"""Finding the same individual among the shapes of two models."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.model.sides import own_side
from surrogate_ssm.model.training import ShapeRecord
from surrogate_ssm.shape_model import ShapeModel


def partners(ours: ShapeModel, theirs: ShapeModel, organs: Collection[str]) -> dict[int, int]:
    """Pair each of our shapes with one of theirs, by ID or else by person and side.

    The names of the ``organs`` do not count in an ID, so ``p1_femur`` goes with ``p1_hip``.
    """
    ignored = {word for name in organs for word in _words(name)}

    def plain(text: str) -> tuple[str, ...]:
        return tuple(word for word in _words(text) if word not in ignored)

    def by(key: Callable[[ShapeModel, ShapeRecord], Hashable]) -> dict[int, int]:
        first, second = (
            _unique([key(model, each) for each in model.training.records])
            for model in (ours, theirs)
        )
        return {index: second[name] for name, index in first.items() if name in second}

    sideless = {
        i: j
        for i, j in by(lambda _, each: plain(each.person)).items()
        if not (_side(ours, ours.training.records[i]) and _side(theirs, theirs.training.records[j]))
    }
    found: dict[int, int] = {}
    for pairs in (
        by(lambda _, each: each.id.casefold()),
        by(lambda _, each: plain(each.id)),
        by(lambda model, each: (plain(each.person), _side(model, each))),
        sideless,
    ):
        taken = {*found.values()}
        found |= {i: j for i, j in pairs.items() if i not in found and j not in taken}
    return found


def _side(model: ShapeModel, record: ShapeRecord) -> Side | None:
    return own_side(model.side, record.mirrored) or record.stated_side


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _unique(keys: list[Hashable]) -> dict[Hashable, int]:
    counts = Counter(keys)
    return {key: index for index, key in enumerate(keys) if counts[key] == 1}
