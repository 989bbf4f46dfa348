"""Smooth shapes modelled like clay: solids are added to a distance field or carved from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.masks.labelmap import zero_level
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.volume import Volume

_REACH = 14.0  # mm from the surface within which a field holds distances
_CLEARANCE = 0.02  # of a voxel, kept between the surface and voxel centres against sliver triangles


@dataclass(frozen=True, eq=False)
class Solid:
    """A shape as its approximate signed distance, negative inside, and points, (n, 3), around it.

    ``distance`` takes x, y and z as arrays that broadcast, which keeps a grid cheap.
    """

    distance: Callable[[Floats, Floats, Floats], Floats]
    hull: Floats

    def moved(self, transform: Affine) -> Solid:
        """The solid under a map that scales about equally in all directions."""
        rows, scale = transform.inverse().matrix[:3].tolist(), transform.scale

        def distance(x: Floats, y: Floats, z: Floats) -> Floats:
            return scale * self.distance(*(a * x + b * y + (c * z + d) for a, b, c, d in rows))

        return Solid(distance, transform(self.hull))


def placed(
    at: ArrayLike = (0, 0, 0), turn: ArrayLike = (0, 0, 0), scale: ArrayLike = 1.0
) -> Affine:
    """The map that scales, turns by so many degrees about x, then y, then z, and shifts."""
    rotation = Rotation.from_euler("xyz", turn, degrees=True).as_matrix()
    return Affine(rotation * np.asarray(scale), np.asarray(at, float))


def ellipsoid(centre: ArrayLike, radii: ArrayLike, turn: ArrayLike = (0, 0, 0)) -> Solid:
    """An ellipsoid, or with one radius a ball, turned as by `placed`."""
    a, b, c = np.broadcast_to(radii, 3).tolist()

    def distance(x: Floats, y: Floats, z: Floats) -> Floats:
        return _ellipse_distance((x, a), (y, b), (z, c))

    return Solid(distance, _box([-a, -b, -c], [a, b, c])).moved(placed(centre, turn))


def rod(start: ArrayLike, end: ArrayLike, start_radius: float, end_radius: float) -> Solid:
    """A tapering rod with round ends."""
    ends = np.array([start, end], float)
    (x0, y0, z0), (u, v, w) = ends[0].tolist(), (ends[1] - ends[0]).tolist()

    def distance(x: Floats, y: Floats, z: Floats) -> Floats:
        x, y, z = x - x0, y - y0, z - z0
        t = np.clip((u * x + v * y + w * z) / (u * u + v * v + w * w), 0, 1)
        from_axis = np.sqrt((x - t * u) ** 2 + (y - t * v) ** 2 + (z - t * w) ** 2)
        return np.asarray(from_axis - float(start_radius) - t * float(end_radius - start_radius))

    radius = max(start_radius, end_radius)
    return Solid(distance, _box(ends.min(axis=0) - radius, ends.max(axis=0) + radius))


def loft(sections: ArrayLike) -> Solid:
    """A column through ellipses, with flat ends.

    Each row of ``sections`` is a centre's x, y and z and the radii along x and y; z must increase.
    """
    table = np.asarray(sections, float)
    bottom, top = table[[0, -1], 2].tolist()
    heights = np.linspace(bottom, top, 256)
    smooth = PchipInterpolator(table[:, 2], table[:, [0, 1, 3, 4]])(heights).T

    def distance(x: Floats, y: Floats, z: Floats) -> Floats:
        x0, y0, a, b = (np.interp(z, heights, column).astype(z.dtype) for column in smooth)
        wall = _ellipse_distance((x - x0, a), (y - y0, b))
        return np.asarray(np.maximum(wall, np.maximum(bottom - z, z - top)))

    centres, radii = table[:, :3], np.pad(table[:, 3:], ((0, 0), (0, 1)))
    return Solid(distance, _box((centres - radii).min(axis=0), (centres + radii).max(axis=0)))


class Clay:
    """A signed distance field, in mm, on an axis-aligned grid that starts empty.

    ``blend`` is the width in mm of the fillet where a solid meets what is already there.
    """

    def __init__(self, around: Floats, spacing: float | Sequence[float], margin: float) -> None:
        """The grid reaches at least ``margin`` beyond the points ``around``, (n, 3)."""
        self._spacing = np.broadcast_to(np.asarray(spacing, float), 3)
        self._origin = around.min(axis=0) - margin
        size = np.ceil((np.ptp(around, axis=0) + 2 * margin) / self._spacing).astype(int) + 1
        self.field = Volume(
            np.full(size[::-1], 2 * _REACH, np.float32), placed(self._origin, scale=self._spacing)
        )

    def add(self, solid: Solid, blend: float = 1.0) -> None:
        """Join a solid to the shape."""
        field, distance = self._near(solid, blend)
        field[:] = _smooth_minimum(field, distance, blend)

    def carve(self, solid: Solid, blend: float = 1.0) -> None:
        """Take a solid out of the shape."""
        field, distance = self._near(solid, blend)
        field[:] = -_smooth_minimum(-field, distance, blend)

    def surface(self) -> Mesh:
        """The shape's outward surface, closed if the shape lies within the grid."""
        field, clearance = self.field.voxels, _CLEARANCE * float(self._spacing.min())
        depth = np.copysign(np.maximum(np.abs(field), clearance), -field)
        return zero_level(Volume(depth, self.field.index_to_lps))

    def _near(self, solid: Solid, blend: float) -> tuple[Floats, Floats]:
        """A view of the field as far as the solid can change it, and the solid's distance there."""
        reach = _REACH + blend
        box = np.array([solid.hull.min(axis=0) - reach, solid.hull.max(axis=0) + reach])
        start, stop = np.clip((box - self._origin) // self._spacing + 1, 0, self.field.size)
        i, j, k = (slice(int(a), int(b)) for a, b in zip(start, stop, strict=True))
        z, y, x = (
            (self._origin[axis] + self._spacing[axis] * index).astype(np.float32)
            for axis, index in zip((2, 1, 0), np.ogrid[k, j, i], strict=True)
        )
        return self.field.voxels[k, j, i], solid.distance(x, y, z)


def _smooth_minimum(a: Floats, b: Floats, blend: float) -> Floats:
    overlap = np.maximum(blend - np.abs(a - b), 0)
    return np.asarray(np.minimum(a, b) - overlap**2 / (4 * blend))


def _ellipse_distance(*axes: tuple[Floats, Floats | float]) -> Floats:
    """The implicit function over its gradient's length, from each axis's (coordinate, radius)."""
    scaled = [((np.abs(coordinate) + 1e-6) / radius, radius) for coordinate, radius in axes]
    level = sum(value**2 for value, _ in scaled)
    slope = sum((value / radius) ** 2 for value, radius in scaled)
    return np.asarray((level - np.sqrt(level)) / np.sqrt(slope))


def _box(low: ArrayLike, high: ArrayLike) -> Floats:
    return np.array(list(product(*np.column_stack([low, high]))))
