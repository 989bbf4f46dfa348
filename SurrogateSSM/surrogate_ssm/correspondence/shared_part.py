"""The part of an organ that several cut shapes all have.

One cut piece is laid into each of the others, with its size free. Its cut then marks the same
anatomical level on all, so that a larger person keeps a longer piece.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.spatial.transform import Rotation

from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.cloud import Cloud
from surrogate_ssm.correspondence.locate import PieceSearch
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.cuts.faces import Plane
from surrogate_ssm.geometry.cuts.stumps import Stump
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.rigid import rigid_rows
from surrogate_ssm.geometry.surfaces.locator import Locator
from surrogate_ssm.geometry.vectors import dot, length, unit

# Lengths are shares of the reference piece's size, the square root of its area.
_MARGIN = 0.02  # clears an edge that smoothing has rounded
_STRAY = 0.02  # a match this far off counts half
_FAR, _MOST_LACKING = 0.1, 0.05  # a shape this far from so much of the piece lacks some of it
_SAME_CUT = np.cos(np.radians(45))
_STARTS, _STEPS = 3, 20
_SCALE_PRIOR = 1e-4  # keeps a piece that fits nowhere from shrinking to a point
_TURN_HANDICAP = 0.15  # on the misfit, per radian: patients lie alike


@dataclass(frozen=True, eq=False)
class Reference:
    """A cut piece, as the points of its anatomy."""

    cloud: Cloud
    stumps: Sequence[Stump]

    @classmethod
    def of(cls, piece: Mesh, stumps: Sequence[Stump]) -> Reference:
        """Without its cut faces."""
        return cls(_anatomy(piece, stumps, 1500), stumps)

    def into(self, shape: Mesh, stumps: Sequence[Stump]) -> tuple[float, Affine]:
        """The misfit, 0 to 1, and the similarity that lays the piece into a whole or cut shape."""
        search, target = PieceSearch(shape), _anatomy(shape, stumps, 12_000)
        few = self.cloud.thinned(400)
        starts = [pose for flip in (False, True) for pose in search.poses(few, flip, _STARTS)]
        misfit, pose = min((_settled(few, target, x.inverse()) for x in starts), key=lambda x: x[0])
        laid = few.transformed(pose)
        lacking = Locator(shape).closest(laid.points).distances > _FAR * laid.size
        for stump in stumps:  # what lies beyond a cut will be trimmed from all
            lacking &= stump.plane.heights(laid.points) < 0
        return 1.0 if lacking.mean() > _MOST_LACKING else misfit, pose

    def shared_planes(self, stumps: Sequence[Stump], ends: Iterable[Floats]) -> list[Plane]:
        """Planes that clear all these stumps and this piece's own, in its frame.

        ``ends`` are the vertices of shapes that show no stump. The first plane is drawn in to them.
        """
        left, planes = [*self.stumps, *stumps], list[Plane]()
        while left:
            facing = [each.plane.normal @ left[0].plane.normal > _SAME_CUT for each in left]
            plane = self._clearing([*compress(left, facing)])
            left = [
                s for s in compress(left, np.logical_not(facing)) if plane.heights(s.edge).min() < 0
            ]
            if not planes or (plane.heights(self.cloud.points) > 0).any():
                planes.append(plane)
        reach = min((planes[0].heights(each).max() for each in ends), default=np.inf)
        return [planes[0].moved(min(reach - 3 * _MARGIN * self.cloud.size, 0)), *planes[1:]]

    def _clearing(self, stumps: Sequence[Stump]) -> Plane:
        """Of the planes that clear these, parallel to one or to their mean, which keeps most."""
        edges = np.vstack([each.edge for each in stumps])
        normals = np.array([each.plane.normal for each in stumps])
        planes = (
            Plane(edges[np.argmin(edges @ normal)], normal).moved(-_MARGIN * self.cloud.size)
            for normal in (unit(normals.mean(axis=0)), *normals[:: 1 + len(normals) // 50])
        )
        return min(planes, key=lambda plane: np.sum(plane.heights(self.cloud.points) > 0))


def _anatomy(shape: Mesh, stumps: Sequence[Stump], count: int) -> Cloud:
    cloud = Cloud.of(shape, count)
    kept = np.ones(count, bool)
    for stump in stumps:
        kept &= stump.plane.heights(cloud.points) < -_MARGIN * cloud.size
    return Cloud(cloud.points[kept], cloud.normals[kept], cloud.size)


def _settled(piece: Cloud, target: Cloud, pose: Affine) -> tuple[float, Affine]:
    """The misfit and the similarity after robust point-to-plane steps."""
    for _ in range(_STEPS):
        moved = piece.transformed(pose)
        match, middle = target.nearest(moved.points, moved.normals), moved.points.mean(axis=0)
        normals = unit(moved.normals + target.normals[match])
        arms, offsets = (moved.points - middle) / moved.size, target.points[match] - moved.points
        weights = 1 / (1 + (length(offsets) / (_STRAY * moved.size)) ** 2)
        rows = np.column_stack([rigid_rows(arms, normals), dot(arms, normals)])
        damping = len(rows) * np.diag([*[1e-5] * 6, _SCALE_PRIOR])
        pull = (weights * dot(offsets, normals) / moved.size) @ rows
        pull[6] -= damping[6, 6] * np.log(pose.scale)
        step = np.linalg.solve(rows.T * weights @ rows + damping, pull)
        linear = np.exp(step[6]) * Rotation.from_rotvec(step[:3]).as_matrix()
        pose = Affine(linear, middle + moved.size * step[3:6] - linear @ middle) @ pose
    upright = pose.linear @ np.diag([-1 if pose.mirrors else 1, 1, 1]) / pose.scale
    turn = Rotation.from_matrix(upright).magnitude()
    return float((1 - weights.mean()) * (1 + _TURN_HANDICAP * turn)), pose
