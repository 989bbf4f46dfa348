"""Shapes that come in correspondence already."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from surrogate_ssm.arrays import Floats, Ints
from surrogate_ssm.correspondence.registration import Registered
from surrogate_ssm.geometry.affine import MIRROR, superimpose
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.folds import folded
from surrogate_ssm.geometry.vectors import dot, length, rms, rms_radius

_CLEARLY = 0.6  # mirroring must leave no more than this share of the distance
_MOST_DISTANCE = 0.5  # of the RMS radius; points in a random order leave 1.0
_MOST_TEARING = 2.0


class Given:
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
