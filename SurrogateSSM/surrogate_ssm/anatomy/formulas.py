"""The geometry behind the measurements. Leading axes run over shapes; the last is x, y, z."""

from typing import NamedTuple

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.vectors import dot, unit


class Axis(NamedTuple):
    """A directed line, shown from ``start`` to ``end``."""

    start: Floats
    end: Floats

    @property
    def direction(self) -> Floats:
        """The unit vector from start to end."""
        return unit(self.end - self.start)


def fitted_sphere(points: Floats) -> tuple[Floats, Floats]:
    """The centre and radius that fit ``|p|² = 2 p·c + k`` best to points, (..., n, 3)."""
    origin = points.mean(axis=-2, keepdims=True)
    local = points - origin
    squared = dot(local, local)
    centre = (np.linalg.pinv(2 * local) @ squared[..., None])[..., 0]
    return origin[..., 0, :] + centre, np.sqrt(squared.mean(axis=-1) + dot(centre, centre))


def fitted_line(points: Floats) -> Axis:
    """The least-squares line through points, (..., n, 3), from beside the first to the last."""
    centre = points.mean(axis=-2)
    local = points - centre[..., None, :]
    along = np.linalg.eigh(local.mT @ local)[1][..., -1]
    start, end = (centre + dot(local[..., i, :], along)[..., None] * along for i in (0, -1))
    return Axis(start, end)


def crossing(axis: Axis, other: Axis) -> Floats:
    """The point of ``axis`` that is closest to ``other``."""
    direction, offset = (across(v, other) for v in (axis.direction, other.start - axis.start))
    reach = dot(direction, offset) / np.maximum(dot(direction, direction), 1e-30)
    return axis.start + reach[..., None] * axis.direction


def angle(first: Axis, second: Axis) -> Floats:
    """The angle between two directions, from 0 to 180 degrees."""
    cosine = dot(first.direction, second.direction)
    return np.asarray(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def signed_angle(first: Axis, second: Axis, about: Axis) -> Floats:
    """The turn from one direction to another by the right-hand rule, from −180 to 180 degrees."""
    a, b = across(first.direction, about), across(second.direction, about)
    return np.asarray(np.degrees(np.arctan2(dot(np.cross(a, b), about.direction), dot(a, b))))


def mean_curvature(patch: Floats, normal: Floats) -> Floats:
    """The mean curvature of the quadric through points, (..., n, 3), in 1/mm; convex is positive.

    The height is fitted against ``|p|²`` rather than ``x² + y²``, which is exact on a sphere.
    """
    local = patch - patch.mean(axis=-2, keepdims=True)
    normal = unit(normal)[..., None, :]
    tangent = unit(np.cross(normal, local[..., :1, :]))
    x, y = dot(local, tangent), dot(local, np.cross(normal, tangent))
    terms = np.stack([-dot(local, local) / 2, x * x - y * y, x * y, x, y, np.ones_like(x)], axis=-1)
    fit = (np.linalg.pinv(terms) @ dot(local, normal)[..., None])[..., 0]
    bend, _, _, slope_x, slope_y, height = np.moveaxis(fit, -1, 0)
    # The origin lies under the surface; completing the square gives the sphere's true radius.
    squared_gradient = 1 + slope_x**2 + slope_y**2 + 2 * bend * height
    return np.asarray(bend / np.sqrt(np.maximum(squared_gradient, 1)))


def across(vectors: Floats, axis: Axis) -> Floats:
    """The part of vectors that is at right angles to an axis."""
    return vectors - dot(vectors, axis.direction)[..., None] * axis.direction
