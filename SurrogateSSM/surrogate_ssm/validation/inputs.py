"""The sets of surrogates that a left-out shape is predicted from."""

from collections.abc import Iterable, Sequence

import numpy as np

from surrogate_ssm.errors import InputError
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.model.values import Value

InputSets = dict[str, tuple[str, ...]]
"""The names of each set's surrogates, by the set's label."""

NONE = "none"
_RESERVED = (NONE, "variables", "measurements", "all")


def varying(model: ShapeModel) -> dict[str, Surrogate]:
    """The surrogates that are not constant, to within rounding."""
    return {
        name: each
        for name, each in model.surrogates.items()
        if len(each.known) and np.ptp(each.known) > 1e-6 * np.abs(each.known).max()
    }


def by_origin(model: ShapeModel) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names of those that are patient variables, and of those that are measurements."""
    names, variables = varying(model), {each.name for each in model.variables}
    return tuple(n for n in names if n in variables), tuple(n for n in names if n not in variables)


def usual_sets(model: ShapeModel) -> InputSets:
    """Nothing, the patient variables, the measurements, and both."""
    variables, measurements = by_origin(model)
    both = measurements + variables if variables and measurements else ()
    sets = {"variables": variables, "measurements": measurements, "all": both}
    return {NONE: ()} | {label: names for label, names in sets.items() if names}


def named_sets(model: ShapeModel, typed: Iterable[Sequence[str] | str]) -> InputSets:
    """Each under its members' names, which may be typed in any letter case."""
    sets: InputSets = {}
    for members in typed:
        each = [members] if isinstance(members, str) else members
        if not (names := tuple(dict.fromkeys(model.surrogate(name).name for name in each))):
            raise InputError("A set of inputs is empty. Name at least one surrogate in it.")
        label = " + ".join(names)
        sets[f"{label} alone" if label in _RESERVED else label] = names
    return sets


def row(model: ShapeModel, index: int) -> dict[str, Value]:
    """What is known of one training shape."""
    return {
        name: each.levels[int(value)] if each.levels else float(value)
        for name, each in model.surrogates.items()
        if not np.isnan(value := each.values[index])
    }
