"""A left and a right organ in one file or under one label."""

from collections.abc import Sequence

import numpy as np

from surrogate_ssm.correspondence.cloud import Cloud
from surrogate_ssm.correspondence.icp import Poses
from surrogate_ssm.geometry.affine import MIRROR, Affine
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.locator import Locator

_ALIKE, _STRAY = 0.5, 0.25  # shares of the larger one's area
_MIRRORED = 0.015  # the median gap, in square roots of the area: 4 mm on a femur, where 1 is usual


def twins(pieces: Sequence[Mesh]) -> tuple[int, int] | None:
    """Which of the two largest is left and which right, if they are mirror images side by side."""
    if len(pieces) < 2 or pieces[1].area < _ALIKE * pieces[0].area:
        return None
    larger, smaller, *rest = pieces
    apart = smaller.centre - larger.centre
    if abs(apart[0]) < np.linalg.norm(apart[1:]) or any(
        p.area > _STRAY * larger.area for p in rest
    ):
        return None
    mirrored, plain = (_gap(smaller.transformed(flip), larger) for flip in (MIRROR, Affine()))
    if mirrored > min(_MIRRORED * np.sqrt(larger.area), plain):
        return None
    return (1, 0) if apart[0] > 0 else (0, 1)


def _gap(piece: Mesh, onto: Mesh) -> float:
    """The median distance from one to the other, once it is moved there."""
    cloud = Cloud.of(piece, 400)
    start = Poses.about(np.eye(3)[None], piece.centre, onto.centre[None])
    moved = start.improved(cloud, Cloud.of(onto, 3000), 25)(cloud.points)[0]
    return float(np.median(Locator(onto).closest(moved).distances))
