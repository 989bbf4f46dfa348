"""Compactness, generalisation and specificity, by the number of modes.

Under similarity alignment a shape's size is always kept, besides so many modes.
"""

from collections.abc import Collection
from typing import Any

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.model.space import ShapeSpace

_SAMPLES = 1000


def compactness(model: ShapeModel) -> list[float]:
    """The share of the variance that 1, 2... modes hold."""
    return [min(float(x), 1.0) for x in model.variances.cumsum() / model.space.pca.total_variance]


def reconstruction_errors(space: ShapeSpace, shape: Floats) -> Floats:
    """An aligned shape's RMS vertex distance from its best fit with 0, 1... modes."""
    squared, modes = space.coordinates(shape) ** 2, len(space.pca.variances)
    whole = np.sum((shape - space.mean) ** 2) - squared[modes:].sum()
    left = whole - np.concatenate([[0], squared[:modes].cumsum()])
    return np.asarray(np.sqrt(np.maximum(left, 0) / len(shape)))


def generalisation(reconstructions: Collection[Floats]) -> dict[str, Any]:
    """Those errors over left-out shapes, for 1, 2... modes, as far as every fold has them."""
    modes = min(map(len, reconstructions), default=1)
    return _spread([np.array([each[k] for each in reconstructions]) for k in range(1, modes)])


def specificity(model: ShapeModel, seed: int) -> dict[str, Any]:
    """The RMS vertex distance from random shapes of 1, 2... modes to the nearest training shape."""
    space, shapes, modes = model.space, model.training.shapes, len(model.variances)
    rows = space.coordinates(shapes)
    mixing = np.random.default_rng(seed).standard_normal((_SAMPLES, len(rows)))
    drawn = rows.mean(axis=0) + mixing @ (rows - rows.mean(axis=0)) / np.sqrt(len(rows) - 1)
    squared = np.tile([np.sum((each - space.mean) ** 2) for each in shapes], (_SAMPLES, 1))
    nearest = []
    for column in (*range(modes, rows.shape[1]), *range(modes)):
        squared += drawn[:, [column]] * (drawn[:, [column]] - 2 * rows[:, column])
        nearest.append(np.sqrt(np.maximum(squared.min(axis=1), 0) / len(space.mean)))
    return _spread(nearest[-modes:])


def _spread(by_modes: list[Floats]) -> dict[str, Any]:
    return {
        "mean": [float(each.mean()) for each in by_modes],
        "sd": [float(each.std()) for each in by_modes],
    }
