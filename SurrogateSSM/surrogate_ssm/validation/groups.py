"""Comparing the shapes of two levels of a category."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from surrogate_ssm.arrays import Bools, Floats
from surrogate_ssm.diagnostics import Option
from surrogate_ssm.errors import InputError
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.stats.permutation import Difference, permutation_test
from surrogate_ssm.wording import counted, listed

SIGNIFICANT = 0.05
_FEWEST_PEOPLE = 2
_FEWEST_PERMUTATIONS, _MOST_PERMUTATIONS = 19, 100_000


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two groups compared. ``members`` marks the training shapes, (n,), of each of the levels."""

    model: ShapeModel
    name: str
    members: dict[str, Bools]
    equal_size: bool
    difference: Difference

    def summary(self) -> dict[str, Any]:
        """Return the groups and the result of the test as plain data."""
        training, difference = self.model.training, self.difference
        people = [np.unique(training.people[chosen]) for chosen in self.members.values()]
        groups = {
            level: {
                "shapes": int(chosen.sum()),
                "people": len(own),
                "size": float(
                    np.mean([training.sizes[chosen & (training.people == p)].mean() for p in own])
                ),
            }
            for (level, chosen), own in zip(self.members.items(), people, strict=True)
        }
        return {
            "category": self.name,
            "groups": groups,
            "people_in_both": len(np.intersect1d(people[0], people[1])),
            "equal_size": self.equal_size,
            "distance": difference.distance,
            "p": difference.p,
            "permutations": len(difference.chance),
            "significant_vertices": float(np.mean(difference.vertex_p <= SIGNIFICANT)),
        }


def levels_of(surrogate: Surrogate) -> tuple[str, ...]:
    """Return the levels of a category, or the values of a number that has only two."""
    values = np.unique(surrogate.known)
    return surrogate.levels or (tuple(f"{x:.12g}" for x in values) if len(values) == 2 else ())


def compare_groups(
    model: ShapeModel,
    category: str,
    levels: Sequence[str],
    equal_size: bool,
    permutations: int,
    seed: int,
) -> Comparison:
    """Compare the second level with the first. A category of two levels needs none named."""
    if not _FEWEST_PERMUTATIONS <= permutations <= _MOST_PERMUTATIONS:
        raise InputError(
            f"Give {_FEWEST_PERMUTATIONS} to {_MOST_PERMUTATIONS:,} permutations, "
            f"not {permutations}."
        )
    surrogate, training = model.surrogate(category), model.training
    members = _members(model, surrogate, levels)
    for level, chosen in members.items():
        if (count := len(np.unique(training.people[chosen]))) < _FEWEST_PEOPLE:
            raise InputError(
                f"{surrogate.name} = {level} has {counted(count, 'person', 'people')}, and a test "
                f"by person needs {_FEWEST_PEOPLE} in each group. Compare larger groups."
            )
    first, second = members.values()
    used = first | second
    shapes = training.shapes[used]
    if equal_size:
        shapes = _of_equal_size(shapes, training.sizes[used])
    difference = permutation_test(shapes, second[used], training.people[used], permutations, seed)
    return Comparison(model, surrogate.name, members, equal_size, difference)


def _members(model: ShapeModel, surrogate: Surrogate, typed: Sequence[str]) -> dict[str, Bools]:
    name, levels = surrogate.name, levels_of(surrogate)
    if len(levels) < 2:
        usable = [n for n, each in model.surrogates.items() if len(levels_of(each)) > 1]
        raise InputError(
            f"{name} does not divide the shapes into groups. Compare by a category; "
            f"the model has {listed(usable)}."
        )
    codes = np.arange(len(levels)) if surrogate.levels else np.unique(surrogate.known)
    category = Surrogate(name, surrogate.values, levels=levels)
    chosen = [str(category.parse(each)) for each in typed or levels]
    if len(chosen) != 2 or chosen[0] == chosen[1]:
        raise InputError(
            f"Name two different groups of {name} with ",
            Option("groups"),
            f". Its choices: {listed(levels)}.",
        )
    return {level: surrogate.values == codes[levels.index(level)] for level in chosen}


def _of_equal_size(shapes: Floats, sizes: Floats) -> Floats:
    """Each scaled about its centre to the mean size."""
    centres = shapes.mean(axis=1, keepdims=True, dtype=float)
    return np.asarray(centres + (shapes - centres) * (sizes.mean() / sizes)[:, None, None])
