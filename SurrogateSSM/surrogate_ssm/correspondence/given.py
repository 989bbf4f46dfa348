"""Shapes that come in correspondence already, and the check that they do."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from surrogate_ssm.arrays import Floats, Ints
from surrogate_ssm.correspondence.registration import Registered
from surrogate_ssm.correspondence.shape_set import ShapeSet
from surrogate_ssm.diagnostics import Diagnostic, Option
from surrogate_ssm.errors import InputError, each_or_all_faults
from surrogate_ssm.geometry.affine import MIRROR, superimpose
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.folds import folded
from surrogate_ssm.geometry.vectors import dot, length, rms, rms_radius
from surrogate_ssm.wording import listed

_CLEARLY = 0.6  # mirroring must leave no more than this share of the distance
_MOST_DISTANCE = 0.5  # of the RMS radius; points in a random order leave 1.0
_MOST_TEARING = 2.0

_MOST_SHAPES, _MOST_ANCHORS = 15, 24
_FEWEST_POINTS = 5  # among fewer, one point has a part in half of the distances
# Shares of the median distance between two points. Among 431 real mouse skulls, one reaches 0.25.
_DOUBTFUL, _FAR = 0.15, 0.3
_TIMES_USUAL = 8.0


class GivenCorrespondence:
    """Holds shapes against a reference, vertex by vertex."""

    def __init__(self, reference: Mesh) -> None:
        self._reference = reference

    def corresponds(self, shape: Mesh) -> bool:
        """Whether each vertex is the reference's vertex of the same number.

        Equal counts prove nothing. The triangles must be the same, the shapes must be alike when
        superimposed by number, and neighbours must still be neighbours.
        """
        ours = self._reference.vertices
        if len(shape.vertices) != len(ours):
            return False
        both_surfaces = shape.is_surface and self._reference.is_surface
        if both_surfaces and not np.array_equal(_triangle_set(shape), self._triangles):
            return False
        distance = min(map(self._distance, (shape.vertices, MIRROR(shape.vertices))))
        return bool(
            distance < _MOST_DISTANCE * rms_radius(ours)
            and self._spacing(shape.vertices) <= _MOST_TEARING * self._spacing(ours)
        )

    def register(self, shape: Mesh, mirrored: bool | None = None) -> Registered:
        """The shape as it is, and unless that is known, whether it is the reference mirrored."""
        if mirrored is None:
            plain, flipped = map(self._distance, (shape.vertices, MIRROR(shape.vertices)))
            mirrored = flipped < _CLEARLY * plain - 1e-6 * rms_radius(self._reference.vertices)
        vertices = MIRROR(shape.vertices) if mirrored else shape.vertices
        ours = self._reference
        aligned = ours.with_vertices(superimpose(vertices, ours.vertices)(vertices))
        # Given meshes may have sharp edges and may bend far, so either sign alone is no fold.
        turned_over = dot(aligned.triangle_normals, ours.triangle_normals) < 0
        folds = turned_over & folded(aligned, aligned)
        return Registered(shape.vertices, bool(mirrored), 0.0, int(folds.sum()))

    def _distance(self, vertices: Floats) -> float:
        ours = self._reference.vertices
        return float(rms(superimpose(vertices, ours, scaling=True)(vertices) - ours))

    def _spacing(self, vertices: Floats) -> float:
        """The mean distance between what are neighbours in the reference, in RMS radii."""
        return float(length(vertices - vertices[self._neighbours]).mean()) / rms_radius(vertices)

    @cached_property
    def _neighbours(self) -> Ints:
        ours = self._reference.vertices
        return np.asarray(KDTree(ours).query(ours, min(4, len(ours)))[1].T[1:])

    @cached_property
    def _triangles(self) -> Ints:
        return _triangle_set(self._reference)


def _triangle_set(mesh: Mesh) -> Ints:
    """The triangles whatever their order and winding."""
    corners = np.sort(mesh.triangles, axis=1)
    return corners[np.lexsort(corners.T)]


def check_points(shapes: ShapeSet, template: Mesh | None) -> None:
    """Refuse, by name, each shape whose points are not those of the ``template`` or of most shapes.

    A point that is only doubtful is named in its shape's note. Surfaces, and sets that differ in
    their number of points, are not judged here.
    """
    count = len(shapes)
    size = len((template or shapes.as_given(0)).vertices)
    if any(x.is_surface or len(x.vertices) != size for x in map(shapes.as_given, range(count))):
        return
    some = [shapes.as_given(i) for i in range(0, count, -(-count // _MOST_SHAPES))]
    standards = map(GivenCorrespondence, [template] if template else some)
    given = max(standards, key=lambda each: sum(map(each.corresponds, some)))
    tables = np.array([_distances(each.vertices) for each in some])
    usual = _distances(template.vertices) if template else np.median(tables, axis=0)
    wander = np.median(_displacements(tables, usual), axis=0)

    def check(index: int) -> None:
        shape, source = shapes.as_given(index), shapes.sources[index]
        away = _displacements(_distances(shape.vertices), usual)
        limit = np.maximum(_DOUBTFUL, _TIMES_USUAL * np.maximum(wander, np.median(away)))
        strays = np.flatnonzero((away > limit) & (len(away) >= _FEWEST_POINTS))
        if len(strays):
            names = listed(source.names[i] if source.names else str(i + 1) for i in strays)
            which = f"points {names} lie" if len(strays) > 1 else f"point {names} lies"
            note = Diagnostic(
                "point_far",
                f"In {source.id}, {which} unusually far from the other shapes'. Check the file.",
            )
            shapes.sources[index] = source.noting(note)
        if away[strays].max(initial=0) > _FAR:
            raise InputError(
                f"In {source.origin}, {which} far from where the other shapes have that landmark. "
                "Place it again, or if it is right, use ",
                Option("correspondence", "given"),
                ".",
            )
        if not given.corresponds(shape):
            raise InputError(
                f"{source.origin} holds bare points that are not in correspondence with the rest. "
                "Give the same points in the same order, or else use ",
                Option("correspondence", "given"),
                ".",
            )

    each_or_all_faults(check, range(count), "shapes")


def _distances(points: Floats) -> Floats:
    """Distances from each point to a few, (v, a), in medians: alike in any pose, side and size."""
    table = cdist(points, points[:: -(-len(points) // _MOST_ANCHORS)])
    return np.asarray(table / (np.median(table[table > 0]) if table.any() else 1))


def _displacements(tables: Floats, usual: Floats) -> Floats:
    """Estimate how far each point is from its usual place, (..., v, a) to (..., v)."""
    known = usual > 0
    scales = np.median(tables[..., known] / usual[known], axis=-1)[..., None, None]
    return np.asarray(np.median(np.abs(tables / np.maximum(scales, 1e-12) - usual), axis=-1))
