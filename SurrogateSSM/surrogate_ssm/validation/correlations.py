"""How the surrogates go together, and with the first modes."""

from typing import Any

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.validation.inputs import varying

_MODES = 3
_FEWEST_SHAPES = 3


def mode_scores(model: ShapeModel) -> Floats:
    """Each training shape's weight on each mode, in standard deviations, (n, modes)."""
    space = model.space
    coordinates = space.coordinates(model.training.shapes)
    return np.asarray(space.coefficients(coordinates) / np.sqrt(model.variances))


def correlations(model: ShapeModel, scores: Floats) -> dict[str, Any]:
    """Pearson's r over the shapes that have both values. A category enters as indicators."""
    columns: list[tuple[str, Floats]] = []
    for name, each in varying(model).items():
        if each.period:
            columns += zip(
                (f"cos {name}", f"sin {name}"), each.columns(each.values).T, strict=False
            )
        elif not each.levels:
            columns.append((name, each.values))
        first = 1 if len(each.levels) == 2 else 0  # of two levels, either tells all
        for index, level in enumerate(each.levels[first:], first):
            indicator = np.where(np.isnan(each.values), np.nan, each.values == index)
            columns.append((f"{name} = {level}", indicator))
    if columns:
        columns += [(f"mode {n}", score) for n, score in enumerate(scores.T[:_MODES], 1)]
    return {
        "names": [name for name, _ in columns],
        "r": [[_pearson(one, other) for _, other in columns] for _, one in columns],
    }


def _pearson(first: Floats, second: Floats) -> float | None:
    both = ~np.isnan(first + second)
    if both.sum() < _FEWEST_SHAPES or not (np.ptp(first[both]) and np.ptp(second[both])):
        return None
    # Unlike np.corrcoef, this gives a symmetric table with exact ones on its diagonal.
    x, y = first[both] - first[both].mean(), second[both] - second[both].mean()
    return float(np.clip(x @ y / np.sqrt((x @ x) * (y @ y)), -1, 1))
