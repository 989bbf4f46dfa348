"""The paper's Tables 1 and 2 for any model: how closely random shapes meet given values."""

from collections.abc import Mapping
from math import ceil
from typing import Any

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.conditioning.distribution import Method
from surrogate_ssm.diagnostics import reported
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.model.values import Value
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.validation.plan import by_origin

SAMPLES = 5000
_METHODS: tuple[Method, ...] = ("auto", "kde")
_MOST_GIVEN = 6
_PAPERS = (
    ("femur_length", "condyle_distance", "neck_length", "anteversion"),
    ("condyle_distance", "neck_length", "head_diameter", "neck_shaft_angle", "anteversion"),
)


def usual_conditions(model: ShapeModel, first_scores: Floats) -> list[dict[str, Value]]:
    """Choose conditions as the paper does: two sets of measurements, and the variables.

    The values are the means of the third of the shapes at one end of the first mode, so they go
    together, differ from the population's mean, and are not taken from another cohort.
    """
    variables, measured = by_origin(model)
    if {*_PAPERS[0], *_PAPERS[1]} <= {*measured}:
        sets = [*_PAPERS]
    else:
        sets = [measured[: (len(measured) + 1) // 2], measured[1:]]
    numbers = tuple(name for name in variables if not model.surrogates[name].levels)
    most = min(_MOST_GIVEN, max(model.training.people_count - 2, 1))
    return [
        {name: _typical(model.surrogates[name], end * first_scores) for name in names[:most]}
        for names, end in zip((*sets, numbers or variables), (1, -1, 1), strict=True)
        if names
    ]


def effectiveness(model: ShapeModel, given: Mapping[str, Value], seed: int) -> dict[str, Any]:
    """Return one condition's columns of Table 2, by the default method and by the paper's."""
    _, measured = by_origin(model)
    samples = SAMPLES if measured else 0
    methods = {}
    for method in _METHODS:
        summary = model.condition(given, method).summary(samples, seed)
        methods[method] = {
            "samples": summary.get("samples", {}),
            "remaining_variability": summary["remaining_variability"],
            **reported(summary["warnings"]),
        }
    return {"given": dict(given), "methods": methods}


def _typical(surrogate: Surrogate, scores: Floats) -> Value:
    """Among the third of the shapes with a value that score highest."""
    ranked = surrogate.values[np.argsort(-scores)]
    values = ranked[~np.isnan(ranked)][: ceil(len(surrogate.known) / 3)]
    if surrogate.levels:
        return surrogate.levels[int(np.bincount(values.astype(int)).argmax())]
    if surrogate.period:
        return float(values[0])
    return round(float(values.mean()), 1 - int(np.floor(np.log10(surrogate.statistics.sd))))
