"""How far two surfaces are from having one form, whatever their pose, side and size."""

import numpy as np

from surrogate_ssm.correspondence.cloud import Cloud
from surrogate_ssm.correspondence.icp import Poses, axis_matchings
from surrogate_ssm.geometry.affine import MIRROR, Affine
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.vectors import dot, rms, rms_radius

_POINTS, _PROBES = 2000, 500
_HEATS = ((60, 1, 4), (200, 6, 1))  # points, steps, and how many poses go on


def form_of(surface: Mesh) -> Cloud:
    """Points of the surface, about the origin and of unit RMS radius."""
    cloud = Cloud.of(surface, _POINTS)
    scale = 1 / rms_radius(cloud.points)
    return cloud.transformed(Affine(scale * np.eye(3), -scale * cloud.points.mean(axis=0)))


def dissimilarity(first: Cloud, second: Cloud) -> float:
    """Of two forms laid on each other: the RMS gap times the RMS difference of their normals.

    The gap is in square roots of the area. It alone would hardly tell a tibia from a stout femur.
    """
    sides = (_laid_on(first.transformed(flip), second) for flip in (Affine(), MIRROR))
    laid, _ = min(sides, key=lambda each: each[1])
    gaps, turns = np.mean([_mismatch(laid, second), _mismatch(second, laid)], axis=0)
    return float(gaps * turns / np.sqrt(first.size * second.size))


def _laid_on(form: Cloud, other: Cloud) -> tuple[Cloud, float]:
    poses = Poses.about(axis_matchings(form, other), np.zeros(3), np.zeros((1, 3)))
    for points, steps, survivors in _HEATS:
        poses = poses.improved(form.thinned(points), other, steps).best(survivors)
    return form.transformed(poses.affine()), poses.errors[0]


def _mismatch(form: Cloud, other: Cloud) -> tuple[float, float]:
    probes = form.thinned(_PROBES)
    match = other.nearest(probes.points, probes.normals)
    gaps = dot(other.points[match] - probes.points, other.normals[match])
    return float(np.sqrt(np.mean(gaps**2))), float(rms(other.normals[match] - probes.normals))
