"""Where on a whole shape a piece of surface might belong."""

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.icp import PointCloud, Poses, axis_matchings
from surrogate_ssm.geometry.affine import Affine, mirroring
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.vectors import dot, length, rms

_TURNS = 600
_PLACES = 40
_GRID = 60  # cells per size
_HEATS = ((50, 3, 30), (100, 5, 12), (200, 5, 12))  # points, steps, and how many poses go on
_DISTINCT = 0.04  # of the size: poses whose points lie closer together than this are one
_NEARLY_WHOLE = 0.75


class PieceSearch:
    """Tries every turn at every place by a table look-up, and refines the best by ICP."""

    def __init__(self, whole: Mesh) -> None:
        self._whole = cloud = PointCloud.of(whole, 3000)
        self._cell = cloud.size / _GRID
        self._corner = cloud.points.min(axis=0) - 4 * self._cell
        cells = ((cloud.points - self._corner) / self._cell).astype(int)
        owner = np.full(cells.max(axis=0) + 5, -1)
        owner[tuple(cells.T)] = np.arange(len(cells))
        self._nearest = owner[tuple(distance_transform_edt(owner < 0, None, False, True))]

    def poses(self, piece: PointCloud, mirrored: bool, count: int) -> list[Affine]:
        """Distinct motions of the whole onto the piece: the best upright one, then others."""
        flip, middle = mirroring(mirrored), piece.points.mean(axis=0)
        # A piece that spans the whole, such as both ends, shows the size; a smaller one does not.
        ratio = _diameter(piece) / _diameter(self._whole)
        scale = 1 / ratio if ratio > _NEARLY_WHOLE else 1.0
        cloud = piece.transformed(Affine(scale * flip.linear, -scale * flip(middle)))

        origin, places = np.zeros(3), self._places(float(length(cloud.points).max()))
        upright = Poses.about(np.eye(3)[None], origin, places)
        likely = Poses.about(axis_matchings(cloud, self._whole), origin, places)
        any_way = Poses.about(_even_turns(_TURNS), origin, places)
        upright = self._refined(cloud, self._scored(cloud, upright).best(10))
        others = self._refined(
            cloud, self._scored(cloud, likely).best(60) + self._scored(cloud, any_way).best(90)
        )

        poses, kept = upright.best(1) + others, list[int]()
        spots = poses(cloud.thinned(50).points)
        for index in range(len(spots)):
            if all(
                rms(spots[index] - spots[other]) > _DISTINCT * self._whole.size for other in kept
            ):
                kept.append(index)
        centred = Affine(flip.linear, -flip(middle))
        return [(poses.affine(index) @ centred).inverse() for index in kept[:count]]

    def _places(self, radius: float) -> Floats:
        """Where the piece's middle could lie: the middles of equally large parts of the whole."""
        points = self._whole.thinned(600).points
        centres = self._whole.thinned(_PLACES).points
        within = cdist(centres, points) <= max(radius, 2 * self._cell)
        middles = np.vstack(
            [within @ points / within.sum(axis=1, keepdims=True).clip(1), points.mean(axis=0)]
        )
        return middles[np.unique((middles / (radius / 6)).round(), axis=0, return_index=True)[1]]

    def _scored(self, piece: PointCloud, poses: Poses) -> Poses:
        few = piece.thinned(32)
        points = poses(few.points)
        cells = np.clip((points - self._corner) / self._cell, 0, np.array(self._nearest.shape) - 1)
        match = self._nearest[tuple(np.moveaxis(cells.astype(int), -1, 0))]
        apart = length(self._whole.points[match] - points) / self._whole.size
        disagreement = 1 - dot(self._whole.normals[match], few.normals @ poses.turns.mT)
        return Poses(poses.turns, poses.shifts, np.mean(apart + 0.05 * disagreement, axis=1))

    def _refined(self, piece: PointCloud, poses: Poses) -> Poses:
        for points, steps, survivors in _HEATS:
            poses = poses.improved(piece.thinned(points), self._whole, steps).best(survivors)
        return poses


def _diameter(cloud: PointCloud) -> float:
    points = cloud.thinned(300).points
    return float(cdist(points, points).max())


def _even_turns(count: int) -> Floats:
    """Rotations spread evenly: Alexa's super-Fibonacci spiral."""
    steps = np.arange(count) + 0.5
    inner, outer = np.sqrt(steps / count), np.sqrt(1 - steps / count)
    a, b = 2 * np.pi * steps / np.sqrt(2), 2 * np.pi * steps / 1.5337511687552043
    quaternions = [inner * np.sin(a), inner * np.cos(a), outer * np.sin(b), outer * np.cos(b)]
    return np.asarray(Rotation.from_quat(np.transpose(quaternions)).as_matrix())
