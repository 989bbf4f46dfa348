"""A model's compactness, generalisation, specificity, correspondence and correlations.

The first three go by the number of modes. Under similarity alignment size is always kept besides.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.model.diagnostics import doubtful
from surrogate_ssm.model.space import ShapeSpace
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.validation.plan import varying

_SAMPLES = 1000

_MODES = 3
_FEWEST_SHAPES = 3


def compactness(model: ShapeModel) -> list[float]:
    """Return the share of the variance that 1, 2... modes hold."""
    return [min(float(x), 1.0) for x in model.variances.cumsum() / model.space.pca.total_variance]


def reconstruction_errors(space: ShapeSpace, shape: Floats) -> Floats:
    """Return an aligned shape's RMS vertex distance from its best fit with 0, 1... modes."""
    squared, modes = space.coordinates(shape) ** 2, len(space.pca.variances)
    whole = np.sum((shape - space.mean) ** 2) - squared[modes:].sum()
    left = whole - np.concatenate([[0], squared[:modes].cumsum()])
    return np.asarray(np.sqrt(np.maximum(left, 0) / len(shape)))


def generalisation(reconstructions: Collection[Floats]) -> dict[str, Any]:
    """Return the left-out shapes' reconstruction errors for the modes that every fold has."""
    modes = min(map(len, reconstructions), default=1)
    return _spread([np.array([each[k] for each in reconstructions]) for k in range(1, modes)])


def specificity(model: ShapeModel, seed: int) -> dict[str, Any]:
    """Return the RMS distance from random shapes of 1, 2... modes to the nearest real one."""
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


def correspondence(model: ShapeModel, left_out: Mapping[int, Floats]) -> list[dict[str, Any]]:
    """Describe each shape's correspondence. ``left_out`` are its errors by others' modes."""
    training, flagged = model.training, doubtful(model)
    return [
        {
            "id": record.id,
            "person": record.person,
            "surface_error": record.surface_error,
            "folded_triangles": record.folded_triangles,
            "distortion": _distortion(model.mean_mesh, training.shapes[index]),
            "residual": float(left_out[index][-1]) if index in left_out else None,
            "doubtful": record.id in flagged,
        }
        for index, record in enumerate(training.records)
    ]


def _distortion(mean: Mesh, shape: Floats) -> float | None:
    """The SD over the surface of the log of each triangle's area over its area on the mean."""
    if not mean.is_surface or not mean.area:
        return None
    tiny = 1e-9 * mean.triangle_areas.mean()
    logs = np.log((mean.with_vertices(shape).triangle_areas + tiny) / (mean.triangle_areas + tiny))
    shares = mean.triangle_areas / mean.area
    return float(np.sqrt(shares @ (logs - shares @ logs) ** 2))


def mode_scores(model: ShapeModel) -> Floats:
    """Return each training shape's weight on each mode, in standard deviations, (n, modes)."""
    space = model.space
    coordinates = space.coordinates(model.training.shapes)
    return np.asarray(space.coefficients(coordinates) / np.sqrt(model.variances))


def correlations(model: ShapeModel, scores: Floats) -> dict[str, Any]:
    """Return Pearson's r among surrogates and first modes. A category enters as indicators."""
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
