"""What left-out shapes are predicted from, who is left out together, and how much is tried."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from surrogate_ssm.arrays import Bools, Ints
from surrogate_ssm.diagnostics import Diagnostic, Option
from surrogate_ssm.errors import InputError
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.model.values import Value
from surrogate_ssm.shape_model import ShapeModel

InputSets = dict[str, tuple[str, ...]]
"""The names of each set's surrogates, by the set's label."""

NONE = "none"
_RESERVED = (NONE, "variables", "measurements", "all")
_MOST_ONE_BY_ONE, _FOLDS = 30, 10
_FEWEST_SCORED = 60
_BUDGET = 75.0  # in the units of `_cost`, which are about seconds of one core


def varying(model: ShapeModel) -> dict[str, Surrogate]:
    """Return the surrogates that are not constant, to within rounding."""
    return {
        name: each
        for name, each in model.surrogates.items()
        if len(each.known) and np.ptp(each.known) > 1e-6 * np.abs(each.known).max()
    }


def by_origin(model: ShapeModel) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the names of the varying patient variables, and of the varying measurements."""
    names, variables = varying(model), {each.name for each in model.variables}
    return tuple(n for n in names if n in variables), tuple(n for n in names if n not in variables)


def usual_sets(model: ShapeModel) -> InputSets:
    """Return the usual sets of inputs: nothing, the variables, the measurements, and both."""
    variables, measurements = by_origin(model)
    both = measurements + variables if variables and measurements else ()
    sets = {"variables": variables, "measurements": measurements, "all": both}
    return {NONE: ()} | {label: names for label, names in sets.items() if names}


def named_sets(model: ShapeModel, typed: Iterable[Sequence[str] | str]) -> InputSets:
    """Label each set of inputs by its members' names, which may be in any letter case."""
    sets: InputSets = {}
    for members in typed:
        each = [members] if isinstance(members, str) else members
        if not (names := tuple(dict.fromkeys(model.surrogate(name).name for name in each))):
            raise InputError("A set of inputs is empty. Name at least one surrogate in it.")
        label = " + ".join(names)
        sets[f"{label} alone" if label in _RESERVED else label] = names
    return sets


def row(model: ShapeModel, index: int) -> dict[str, Value]:
    """Return the known surrogates of one training shape."""
    return {
        name: each.levels[int(value)] if each.levels else float(value)
        for name, each in model.surrogates.items()
        if not np.isnan(value := each.values[index])
    }


@dataclass(frozen=True, eq=False)
class Plan:
    """The ``units`` that are left out whole, and the ``folds``, of each training shape, (n,).

    A unit is a person, or in a model of one person a shape. Only ``scored`` shapes are predicted.
    """

    sets: InputSets
    units: Ints
    folds: Ints
    scored: Bools
    by_person: bool
    warnings: tuple[Diagnostic, ...]

    @classmethod
    def of(
        cls, model: ShapeModel, named: InputSets, folds: int | None, full: bool, seed: int
    ) -> Plan:
        """Plan a model's validation. With ``full``, nothing is skipped to save time."""
        if folds is not None and folds < 2:
            raise InputError(f"Leaving people out needs at least 2 folds, not {folds}.")
        training, warnings = model.training, []
        by_person = training.people_count > 1
        units = training.people if by_person else np.arange(len(training.records))
        if not by_person:
            warnings.append(
                Diagnostic(
                    "one_person",
                    "All the shapes are of one person, so shapes are left out instead of people. "
                    "The figures hold for that person's other shapes, and for nobody else.",
                )
            )
        count = int(units.max()) + 1
        rank = np.random.default_rng(seed).permutation(count)[units]
        fold = rank % (folds or (count if count <= _MOST_ONE_BY_ONE else _FOLDS))

        sets, alone = usual_sets(model) | named, named_sets(model, varying(model))
        affordable = np.inf if full else _BUDGET / _cost(model)
        if _predictions(model, sets | alone, fold) <= affordable:
            sets |= alone
        elif alone.keys() - sets.keys():
            warnings.append(
                Diagnostic(
                    "validation_shortened",
                    "To save time, no surrogate is tried alone. ",
                    Option("full", True),
                    " tries each.",
                )
            )
        scored = rank < max(count * affordable / _predictions(model, sets, fold), _FEWEST_SCORED)
        if not scored.all():
            warnings.append(
                Diagnostic(
                    "validation_shortened",
                    f"To save time, {scored.sum()} of the {len(units)} shapes are predicted, "
                    "chosen at random by person. ",
                    Option("full", True),
                    " predicts all.",
                )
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
