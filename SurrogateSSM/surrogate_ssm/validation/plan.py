"""Who is left out together, and how much of the work is affordable."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from surrogate_ssm.arrays import Bools, Ints
from surrogate_ssm.errors import InputError
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.validation.inputs import InputSets, named_sets, usual_sets, varying

_MOST_ONE_BY_ONE, _FOLDS = 30, 10
_FEWEST_SCORED = 60
_BUDGET = 75.0  # in the units of `_cost`, which are about seconds of one core


@dataclass(frozen=True, eq=False)
class Plan:
    """For each shape, (n,): its ``units``, which are left out whole, and its ``folds``.

    A unit is a person, or in a model of one person a shape. Only ``scored`` shapes are predicted.
    """

    sets: InputSets
    units: Ints
    folds: Ints
    scored: Bools
    by_person: bool
    warnings: tuple[str, ...]

    @classmethod
    def of(
        cls, model: ShapeModel, named: InputSets, folds: int | None, full: bool, seed: int
    ) -> Plan:
        """With ``full``, nothing is skipped to save time."""
        if folds is not None and folds < 2:
            raise InputError(f"Leaving people out needs at least 2 folds, not {folds}.")
        training, warnings = model.training, []
        by_person = training.people_count > 1
        units = training.people if by_person else np.arange(len(training.records))
        if not by_person:
            warnings.append(
                "All the shapes are of one person, so shapes are left out instead of people. "
                "The figures hold for that person's other shapes, and for nobody else."
            )
        count = int(units.max()) + 1
        rank = np.random.default_rng(seed).permutation(count)[units]
        fold = rank % (folds or (count if count <= _MOST_ONE_BY_ONE else _FOLDS))

        sets, alone = usual_sets(model) | named, named_sets(model, varying(model))
        affordable = np.inf if full else _BUDGET / _cost(model)
        if _predictions(model, sets | alone, fold) <= affordable:
            sets |= alone
        elif alone.keys() - sets.keys():
            warnings.append("To save time, no surrogate is tried alone. --full tries each.")
        scored = rank < max(count * affordable / _predictions(model, sets, fold), _FEWEST_SCORED)
        if not scored.all():
            warnings.append(
                f"To save time, {scored.sum()} of the {len(units)} shapes are predicted, chosen at "
                "random by person. --full predicts all."
            )
        return cls(sets, units, fold, scored, by_person, tuple(warnings))


def _predictions(model: ShapeModel, sets: InputSets, folds: Ints) -> int:
    """How many are needed. Shapes of one fold that have the same values share one."""
    tables = (
        [folds, *(model.surrogates[name].values for name in names)] for names in sets.values()
    )
    return sum(len(np.unique(np.nan_to_num(np.column_stack(each)), axis=0)) for each in tables)


def _cost(model: ShapeModel) -> float:
    """Of one prediction by every method. It is no clock, so results can be repeated."""
    modes, vertices = len(model.variances), len(model.space.mean)
    overhead = 0.008 + 0.001 * len(model.surrogates) + 1e-6 * modes**2
    return overhead + modes * vertices * (3e-8 + 4e-10 * modes)
