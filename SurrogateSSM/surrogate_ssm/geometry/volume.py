"""A 3D image as an immutable value."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from surrogate_ssm.arrays import Floats
from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.vectors import length


class Grid(NamedTuple):
    """Where an image's voxels lie: their number along i, j and k, and the map from those to LPS."""

    size: tuple[int, ...]
    index_to_lps: Affine

    def blank(self) -> Volume:
        """Make a volume of zeros that takes no memory."""
        return Volume(np.broadcast_to(np.uint8(0), self.size[::-1]), self.index_to_lps)


@dataclass(frozen=True, eq=False)
class Volume:
    """Voxels indexed ``[k, j, i]``, as in ITK and Slicer, and the map from (i, j, k) to LPS.

    ``warnings`` say where the voxels are not simply those of the file.
    """

    voxels: NDArray[Any]
    index_to_lps: Affine
    warnings: tuple[Diagnostic, ...] = ()

    @property
    def size(self) -> tuple[int, ...]:
        """The number of voxels along i, j and k."""
        return self.voxels.shape[2::-1]

    @property
    def grid(self) -> Grid:
        """The image's geometry, without its voxels."""
        return Grid(self.size, self.index_to_lps)

    @property
    def spacing(self) -> Floats:
        """Millimetres between voxels along i, j and k."""
        return length(self.index_to_lps.linear.T)

    @property
    def centre(self) -> Floats:
        """The middle of the image, in LPS."""
        return self.index_to_lps((np.array(self.size) - 1) / 2)

    @property
    def diagonal(self) -> float:
        """The distance between opposite corners of the image, in mm."""
        return float(length(self.spacing * self.size))

    def contains(self, points: Floats) -> NDArray[np.bool_]:
        """Which LPS points, (..., 3), lie inside the image."""
        index = self.index_to_lps.inverse()(points)
        return np.asarray(((index >= -0.5) & (index <= np.array(self.size) - 0.5)).all(axis=-1))

    def sample(self, points: Floats) -> Floats:
        """Linearly interpolated values at LPS points, (..., 3); outside, the nearest voxel's."""
        from scipy.ndimage import map_coordinates

        index = np.moveaxis(self.index_to_lps.inverse()(points), -1, 0)[::-1]
        return np.asarray(map_coordinates(self.voxels, index, np.float32, order=1, mode="nearest"))
