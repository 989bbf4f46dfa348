"""How far a surface could be a template or a piece of it, judged quickly and rigidly."""

from typing import NamedTuple

import numpy as np

from surrogate_ssm.correspondence.icp import PointCloud
from surrogate_ssm.correspondence.locate import PieceSearch
from surrogate_ssm.geometry.cuts.faces import cut_faces
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.vectors import dot, length

_NEAR = 0.025  # of the template's size: 6 mm on a femur
_FACING = np.cos(np.radians(40))


class Likeness(NamedTuple):
    """The ``share`` of a surface that lies on the template, and how much of that it ``covers``."""

    share: float
    covers: float


class Resemblance:
    """Compares surfaces with one template, and with its mirror image."""

    def __init__(self, template: Mesh) -> None:
        self._search, self._cloud = PieceSearch(template), PointCloud.of(template, 6000)

    def of(self, piece: Mesh) -> Likeness:
        """Judge a connected surface where it fits best. Its cut faces do not count."""
        if cuts := cut_faces(piece, self._cloud.size):
            piece = piece.subset(~np.any(cuts, axis=0))
        if not piece.is_surface:
            return Likeness(0.0, 0.0)
        cloud = PointCloud.of(piece, 600)
        poses = (x for mirrored in (False, True) for x in self._search.poses(cloud, mirrored, 3))
        share = max(self._share(cloud.transformed(pose.inverse())) for pose in poses)
        return Likeness(share, share * (cloud.size / self._cloud.size) ** 2)

    def _share(self, piece: PointCloud) -> float:
        template = self._cloud
        match = template.nearest(piece.points, piece.normals)
        near = length(template.points[match] - piece.points) < _NEAR * template.size
        return float(np.mean(near & (dot(template.normals[match], piece.normals) > _FACING)))
