"""From shapes to a model's coordinates, which may take their measurements into account."""

from collections.abc import Collection

import numpy as np

from surrogate_ssm.anatomy.measurements import MeasurementSet
from surrogate_ssm.arrays import Floats
from surrogate_ssm.model.measuring import on_coordinates, on_shapes
from surrogate_ssm.model.space import ShapeSpace

_STEPS = 8


def encoded(space: ShapeSpace, gauge: MeasurementSet, shapes: Floats) -> Floats:
    """Of aligned shapes, (n, v, 3) to (n, d).

    They are those of the closest shape. Under a reduction that keeps anatomy, the distance also
    counts each measurement's error times its weight, and damped Gauss-Newton steps lower it.
    """
    closest = space.coordinates(shapes)
    asked = space.reduction.weights if space.reduction else {}
    if not (names := [name for name in gauge.definitions.of("measurements") if name in asked]):
        return closest
    weights = np.array([asked[name] for name in names])
    targets = np.column_stack([s.values for s in on_shapes(gauge, shapes) if s.name in asked])
    design = np.hstack([np.eye(len(space.basis)), slopes(space, gauge, names) * weights])
    gain = np.linalg.pinv(design)

    def misses(coordinates: Floats) -> Floats:
        measured = _measured(space, gauge, names, coordinates)
        return np.hstack([closest - coordinates, weights * (targets - measured)])

    best, left, stride = closest.copy(), misses(closest), np.ones((len(shapes), 1))
    for _ in range(_STEPS):
        tried = best + stride * (left @ gain)
        then = misses(tried)
        better = np.linalg.norm(then, axis=1) < np.linalg.norm(left, axis=1)
        best[better], left[better] = tried[better], then[better]
        stride[~better] /= 2
    return best


def slopes(space: ShapeSpace, gauge: MeasurementSet, names: Collection[str]) -> Floats:
    """How far each measurement moves per unit of each coordinate at the mean, (d, m)."""
    step = 1e-3 * np.sqrt(space.pca.total_variance)
    steps = step * np.eye(len(space.basis))
    ahead, behind = (_measured(space, gauge, names, each) for each in (steps, -steps))
    return np.asarray((ahead - behind) / (2 * step))


def _measured(
    space: ShapeSpace, gauge: MeasurementSet, names: Collection[str], at: Floats
) -> Floats:
    measured = on_coordinates(gauge, space, at)
    return np.column_stack([measured[name] for name in names])
