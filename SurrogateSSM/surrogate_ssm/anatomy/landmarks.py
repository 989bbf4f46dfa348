"""Named points anywhere on the template's surface."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.anchors import BarycentricPoints
from surrogate_ssm.geometry.vectors import length

Placed = tuple[str, Floats]
"""A landmark's name, and where someone put it."""

_NEAR = 0.025  # of the shape's diagonal: 12 mm on a femur
_ALWAYS_NEAR = 3.0  # mm, since a click on thick slices is no better


def reach(mesh: Mesh) -> float:
    """How far from a shape a point may lie, in mm, and still be meant to be on it."""
    return max(_NEAR * float(length(np.ptp(mesh.vertices, axis=0))), _ALWAYS_NEAR)


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Named surface points, which lie at corresponding places on every shape of a model."""

    names: tuple[str, ...] = ()
    anchors: BarycentricPoints = field(
        default_factory=lambda: BarycentricPoints(np.empty((0, 3), np.int64), np.empty((0, 3)))
    )

    @classmethod
    def at(cls, mesh: Mesh, points: Mapping[str, Floats]) -> Landmarks:
        """Place landmarks where the mesh is closest to the points."""
        if not points:
            return cls()
        return cls(tuple(points), _anchored(mesh, [*points.values()]))

    @classmethod
    def at_vertices(cls, names: Sequence[str]) -> Landmarks:
        """Place a landmark on each vertex, in order."""
        vertices = np.arange(len(names)).repeat(3).reshape(-1, 3)
        return cls(tuple(names), BarycentricPoints(vertices, np.tile([1.0, 0, 0], (len(names), 1))))

    @classmethod
    def consensus(
        cls, mean: Mesh, placements: Iterable[tuple[Mesh, Sequence[Placed]]]
    ) -> Landmarks:
        """Where points placed on shapes in correspondence agree, as seen on the mean shape.

        Each placement is a shape with its points. A name may come more than once.
        """
        votes: dict[str, list[Floats]] = {}
        for shape, points in placements:
            if not points:
                continue
            anchors = _anchored(shape, [position for _, position in points])
            for (name, _), vote in zip(points, anchors.on(mean.vertices), strict=True):
                votes.setdefault(name, []).append(vote)
        return cls.at(mean, {name: _robust_mean(np.array(each)) for name, each in votes.items()})

    def on(self, shape: Floats) -> dict[str, Floats]:
        """The position of each landmark, (3,), on a shape, (v, 3)."""
        return dict(zip(self.names, self.anchors.on(shape), strict=True))

    def moved(self, old: Mesh, new: Mesh) -> Landmarks:
        """Carry the landmarks to the same places on another mesh of the same surface."""
        same = np.array_equal(old.vertices, new.vertices)
        return self if same else Landmarks.at(new, self.on(old.vertices))

    def same_as(self, other: Landmarks) -> bool:
        """Whether both have the same names, in order, at exactly the same places."""
        return (
            self.names == other.names
            and np.array_equal(self.anchors.vertices, other.anchors.vertices)
            and np.array_equal(self.anchors.weights, other.anchors.weights)
        )

    def __or__(self, newer: Landmarks) -> Landmarks:
        """Merge two sets. The newer wins where they share a name."""
        row = {name: index for index, name in enumerate(self.names + newer.names)}
        both = BarycentricPoints(
            np.vstack([self.anchors.vertices, newer.anchors.vertices]),
            np.vstack([self.anchors.weights, newer.anchors.weights]),
        )
        return Landmarks(tuple(row), both[np.array([*row.values()], int)])


def _anchored(mesh: Mesh, points: Sequence[Floats]) -> BarycentricPoints:
    # Opening a model needs no scipy.spatial.
    from surrogate_ssm.geometry.surfaces.locator import Locator

    return Locator(mesh).closest(np.array(points, float)).anchors


def _robust_mean(points: Floats) -> Floats:
    """The mean of points, (n, 3), in which one far from the rest counts for little."""
    centre = points.mean(axis=0)
    for _ in range(20):
        distances = length(points - centre)
        weights = 1 / (distances**2 + (2 * np.median(distances)) ** 2 + 1e-12)
        centre = np.average(points, axis=0, weights=weights)
    return np.asarray(centre)
