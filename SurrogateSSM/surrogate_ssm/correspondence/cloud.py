"""Points with normals, and matches between two such clouds."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from surrogate_ssm.arrays import Floats, Ints
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.sampling import sample_surface
from surrogate_ssm.geometry.vectors import principal_axes, unit

_NORMAL_REACH = 0.03  # what a unit difference of normals counts for, in square roots of the area
_SLACK = 0.5  # a match may be this much further than the best, which speeds the search manyfold


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points spread evenly over a surface, with unit normals, both (n, 3).

    Nearness counts normals as well as positions, so that the two sides of a thin part, or of a
    notch, do not match each other. ``size`` is the square root of the surface's area.
    """

    points: Floats
    normals: Floats
    size: float

    @classmethod
    def of(cls, mesh: Mesh, count: int) -> Cloud:
        """So many points of a mesh: the same ones however it is moved or mirrored."""
        anchors, _ = sample_surface(mesh.transformed(_own_frame(mesh)), count)
        return cls(
            anchors.on(mesh.vertices),
            unit(anchors.on(mesh.vertex_normals)),
            np.sqrt(mesh.area),
        )

    def thinned(self, count: int) -> Cloud:
        """About so many of the points, as evenly spread."""
        some = slice(None, None, max(len(self.points) // count, 1))
        return Cloud(self.points[some], self.normals[some], self.size)

    def transformed(self, similarity: Affine) -> Cloud:
        """The cloud moved, scaled or mirrored."""
        normals = self.normals @ similarity.linear.T / similarity.scale
        return Cloud(similarity(self.points), normals, self.size * similarity.scale)

    def nearest(self, points: Floats, normals: Floats) -> Ints:
        """The index of the nearest point to each query, (..., 3)."""
        return np.asarray(self._tree.query(self._features(points, normals), eps=_SLACK)[1])

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self._features(self.points, self.normals), balanced_tree=False)

    def _features(self, points: Floats, normals: Floats) -> Floats:
        return np.concatenate([points, normals * (_NORMAL_REACH * self.size)], axis=-1)


def _own_frame(mesh: Mesh) -> Affine:
    """Onto the principal axes, each pointing the way that the vertices are skewed."""
    middle = mesh.vertices.mean(axis=0)
    axes = principal_axes(mesh.vertices)[1]
    skews = np.sum(((mesh.vertices - middle) @ axes) ** 3, axis=0)
    linear = (axes * np.where(skews < 0, -1, 1)).T
    return Affine(linear, -linear @ middle)
