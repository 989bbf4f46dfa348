"""Shapes of bare points that do not go with the others: for one stray point, or for their order."""

import numpy as np
from scipy.spatial.distance import cdist

from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.given import Given
from surrogate_ssm.correspondence.shape_set import ShapeSet
from surrogate_ssm.errors import InputError, each_or_all_faults
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.wording import listed

_MOST_SHAPES, _MOST_ANCHORS = 15, 24
_FEWEST_POINTS = 5  # among fewer, one point has a part in half of the distances
_FAR = 0.4  # of the median distance between two points
_TIMES_USUAL = 8.0


def check_points(shapes: ShapeSet, template: Mesh | None) -> None:
    """Refuse, by name, each shape whose points are not those of the ``template`` or of most shapes.

    Surfaces, and sets that differ in their number of points, are not judged here.
    """
    count = len(shapes)
    size = len((template or shapes.as_given(0)).vertices)
    if any(x.is_surface or len(x.vertices) != size for x in map(shapes.as_given, range(count))):
        return
    some = [shapes.as_given(i) for i in range(0, count, -(-count // _MOST_SHAPES))]
    standards = map(Given, [template] if template else some)
    given = max(standards, key=lambda each: sum(map(each.corresponds, some)))
    tables = np.array([_distances(each.vertices) for each in some])
    usual = _distances(template.vertices) if template else np.median(tables, axis=0)
    wander = np.median(_displacements(tables, usual), axis=0)

    def check(index: int) -> None:
        shape, source = shapes.as_given(index), shapes.sources[index]
        away = _displacements(_distances(shape.vertices), usual)
        limit = np.maximum(_FAR, _TIMES_USUAL * np.maximum(wander, np.median(away)))
        if len(away) >= _FEWEST_POINTS and len(strays := np.flatnonzero(away > limit)):
            names = listed(source.names[i] if source.names else str(i + 1) for i in strays)
            which = f"points {names} lie" if len(strays) > 1 else f"point {names} lies"
            raise InputError(
                f"In {source.origin}, {which} far from where the other shapes have that landmark. "
                "Place it again, or if it is right, use --correspondence given."
            )
        if not given.corresponds(shape):
            raise InputError(
                f"{source.origin} holds bare points that are not in correspondence with the rest. "
                "Give the same points in the same order, or else use --correspondence given."
            )

    each_or_all_faults(check, range(count), "shapes")


def _distances(points: Floats) -> Floats:
    """From each point to a few of them, (v, a), in medians: the same in any pose, side and size."""
    table = cdist(points, points[:: -(-len(points) // _MOST_ANCHORS)])
    return np.asarray(table / (np.median(table[table > 0]) if table.any() else 1))


def _displacements(tables: Floats, usual: Floats) -> Floats:
    """About how far each point is from its usual place, (..., v, a) to (..., v)."""
    known = usual > 0
    scales = np.median(tables[..., known] / usual[known], axis=-1)[..., None, None]
    return np.asarray(np.median(np.abs(tables / np.maximum(scales, 1e-12) - usual), axis=-1))
