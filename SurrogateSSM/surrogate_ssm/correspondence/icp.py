"""Rigid iterative closest points, for many starting poses at once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from surrogate_ssm.arrays import Floats, Ints
from surrogate_ssm.correspondence.cloud import Cloud
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.rigid import rigid_rows
from surrogate_ssm.geometry.vectors import dot, principal_axes, rms, unit

_CUBE_TURNS = Rotation.create_group("O").as_matrix()
_INDEPENDENT_POINTS = 20  # what the whole surface is worth against a prior on the turn


@dataclass(frozen=True, eq=False)
class Poses:
    """Rigid motions ``turns @ x + shifts``, (n, 3, 3) and (n, 3), with their RMS ``errors``."""

    turns: Floats
    shifts: Floats
    errors: Floats

    @classmethod
    def about(cls, turns: Floats, middle: Floats, centres: Floats) -> Poses:
        """Each turn about ``middle``, which then goes to each of ``centres``, (c, 3)."""
        shifts = (centres[:, None] - turns @ middle).reshape(-1, 3)
        return cls(np.tile(turns, (len(centres), 1, 1)), shifts, np.zeros(len(shifts)))

    def __getitem__(self, which: Ints) -> Poses:
        return Poses(self.turns[which], self.shifts[which], self.errors[which])

    def __add__(self, more: Poses) -> Poses:
        pairs = zip(vars(self).values(), vars(more).values(), strict=True)
        return Poses(*map(np.concatenate, pairs))

    def __call__(self, points: Floats) -> Floats:
        """Points, (p, 3), in every pose, (n, p, 3)."""
        return points @ self.turns.mT + self.shifts[:, None]

    def best(self, count: int) -> Poses:
        """Those of least error, the best first."""
        return self[self.errors.argsort()[:count]]

    def affine(self, index: int = 0) -> Affine:
        """One of them."""
        return Affine(self.turns[index], self.shifts[index])

    def improved(self, shape: Cloud, onto: Cloud, steps: int, tilt: float = np.inf) -> Poses:
        """By point-to-plane steps, with a normal prior of ``tilt`` radians on the whole turn."""
        poses, size, count = self, onto.size, len(shape.points)
        for _ in range(steps):
            points, normals = poses(shape.points), shape.normals @ poses.turns.mT
            middles = points.mean(axis=1)
            match = onto.nearest(points, normals)
            normal = unit(normals + onto.normals[match])
            offsets = onto.points[match] - points
            gaps = dot(offsets, normal)[..., None]
            jacobian = rigid_rows(points - middles[:, None], normal) * np.repeat([1, size], 3)
            prior = np.sum(gaps**2, axis=1) / (_INDEPENDENT_POINTS * tilt**2) * [1, 1, 1, 0, 0, 0]
            so_far = np.pad(Rotation.from_matrix(poses.turns).as_rotvec(), ((0, 0), (0, 3)))
            hessian = jacobian.mT @ jacobian + (prior + 1e-5 * count * size**2)[:, None] * np.eye(6)
            descent = jacobian.mT @ gaps - (prior * so_far)[..., None]
            step = np.linalg.solve(hessian, descent)[..., 0]
            turn = Rotation.from_rotvec(step[:, :3]).as_matrix()
            shifts = dot(turn, (poses.shifts - middles)[:, None]) + middles + size * step[:, 3:]
            poses = Poses(turn @ poses.turns, shifts, rms(offsets))
        return poses


def axis_matchings(shape: Cloud, onto: Cloud) -> Floats:
    """The 24 rotations that lay one cloud's principal axes along the other's."""
    return np.asarray(_principal_rotation(onto) @ _CUBE_TURNS @ _principal_rotation(shape).T)


def _principal_rotation(cloud: Cloud) -> Floats:
    axes = principal_axes(cloud.points)[1]
    return np.asarray(axes * np.linalg.det(axes))
