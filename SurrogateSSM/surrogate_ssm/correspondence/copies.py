"""One shape in several files: renamed, moved, mirrored or saved in another format."""

import numpy as np
from scipy.spatial import KDTree

from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.shape_set import ShapeSet
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.vectors import length

_ROUNDING = 2e-4  # of the furthest vertex from the centre: 0.05 mm on a femur
_QUANTILES = np.linspace(0, 1, 8)


def copies(shapes: ShapeSet) -> list[list[int]]:
    """The indices in each group of shapes that are the same but for a rigid motion and rounding."""
    everyone = range(len(shapes))
    outlines = np.array([_outline(shapes.as_given(index)) for index in everyone])
    tree, groups, taken = KDTree(outlines), [], set[int]()
    for index in (each for each in everyone if each not in taken):
        tolerance = _ROUNDING * outlines[index].max()
        near = tree.query_ball_point(outlines[index], tolerance, np.inf, return_sorted=True)
        if rivals := [each for each in near if each > index and each not in taken]:
            own = _distances(shapes.as_given(index))
            same = [i for i in rivals if _agree(own, _distances(shapes.as_given(i)), tolerance)]
            taken.update(same)
            groups += [[index, *same]] if same else []
    return groups


def _outline(shape: Mesh) -> Floats:
    """A few of the `_distances`, by which to find the shapes that are worth comparing."""
    return np.quantile(_distances(shape), _QUANTILES, axis=1).ravel()


def _distances(shape: Mesh) -> Floats:
    """Of the vertices from their centre, and weighed by the shape's spread their way, (2, v).

    Each row is sorted, so neither pose, side nor the order of the vertices counts.
    """
    points = shape.vertices - shape.vertices.mean(axis=0, dtype=float)
    scatter = points.T @ points
    return np.sort([length(points), length(points @ scatter) / np.trace(scatter)])


def _agree(first: Floats, second: Floats, tolerance: float) -> bool:
    return first.shape == second.shape and bool(np.abs(first - second).max() <= tolerance)
