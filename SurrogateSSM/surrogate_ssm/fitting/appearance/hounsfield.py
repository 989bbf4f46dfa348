"""A CT as it was stored: which voxels are only padding, and where zero lies on its scale."""

from itertools import product

import numpy as np

from surrogate_ssm.arrays import Bools, Floats, Ints
from surrogate_ssm.geometry.volume import Volume

_UNSIGNED = 1024.0  # what is added to Hounsfield units to store them without a sign
_SOFT_TISSUE = (-150.0, 150.0)
_CORTEX = 400.0
_BELOW_AIR = -1100.0  # further than noise takes air
_AIR = -1000.0
_MOST_BONE = 1 / 3  # of a patient's scan; with more it is a bone on a blank background
_GLANCE = 50_000  # voxels


class Hounsfield:
    """An image in Hounsfield units, with NaN where the scanner saw nothing. It is not copied.

    It is ``of_a_body`` unless it shows a dry or masked bone, whose background is no padding.
    """

    def __init__(self, image: Volume) -> None:
        self.image = image
        stride = max(round((image.voxels.size / _GLANCE) ** (1 / 3)), 1)
        glance = np.array(image.voxels[::stride, ::stride, ::stride], float).ravel()
        self.offset = _UNSIGNED if _is_unsigned(glance) else 0.0
        glance -= self.offset
        fills = self._fills()
        tissue = glance[(glance > _AIR / 2) & ~np.isin(glance, fills)]
        self.of_a_body = bool(np.sum(tissue > _SOFT_TISSUE[1]) < _MOST_BONE * len(tissue))
        self._view = self._field_of_view(fills) if self.of_a_body else None

    def sample(self, points: Floats) -> Floats:
        """Interpolate Hounsfield units at LPS points, (n, ..., 3)."""
        values = self.image.sample(points) - np.float32(self.offset)
        values[(values < _BELOW_AIR) | self._padded(points)] = np.nan
        return values

    def _padded(self, points: Floats) -> Bools:
        if self._view is None:
            return np.zeros(points.shape[:-1], bool)
        index = self.image.index_to_lps.inverse()(points).clip(0, np.array(self.image.size) - 1)
        i, (j, k) = index[..., 0], np.moveaxis(index[..., 1:].astype(int), -1, 0)
        return np.asarray((i < self._view[0, k, j]) | (i > self._view[1, k, j]))

    def _fills(self) -> Floats:
        """The values under water's that fill a corner of the image evenly."""
        voxels, ends = self.image.voxels, product((0, -1), (1, -1), (1, -1))
        corners = np.array([voxels[k, ::j, ::i][:2, :2].ravel() for k, j, i in ends])
        even = corners[(corners == corners[:, :1]).all(axis=1), 0].astype(float) - self.offset
        return np.unique(even[even <= 0])

    def _field_of_view(self, fills: Floats) -> Ints | None:
        """The first and last column between each four rows that no padding reaches, (2, k, j).

        A field of view is convex, so padding is one value that runs in from the end of a row.
        Resampling leaves it uneven, so a slice with nothing in it but air is unseen too.
        """
        voxels = self.image.voxels
        runs = np.zeros((2, *voxels.shape[:2]), int)
        for k, rows in enumerate(voxels):
            if rows.max() < self.offset + _AIR / 2:
                runs[:, k] = rows.shape[1]
            elif len(fills):
                runs[:, k] = self._runs(rows, fills), self._runs(rows[:, ::-1], fills)
        runs[:, :-1] = np.maximum(runs[:, :-1], runs[:, 1:])
        runs[..., :-1] = np.maximum(runs[..., :-1], runs[..., 1:])
        return np.array([runs[0], voxels.shape[2] - 1 - runs[1]]) if runs.any() else None

    def _runs(self, rows: Floats, fills: Floats) -> Ints:
        """How many voxels padding takes from the start of each row, with the one it blurs into.

        Air may be clipped to one value too, but it fades into the skin, where padding cuts.
        """
        start = rows[:, 0].astype(float) - self.offset
        ends = np.argmax(rows != rows[:, :1], axis=1)  # zero if the row is all one value
        after = rows[np.arange(len(rows)), ends].astype(float) - self.offset
        cuts = (ends > 1) & (after > start / 2) | (start < _BELOW_AIR)
        runs = np.where(ends > 0, cuts * (ends + 1), rows.shape[1])
        return np.asarray(runs * np.isin(start, fills))


def _is_unsigned(values: Floats) -> bool:
    """Whether nothing is negative, and a body of soft tissue with some bone lies 1024 too high."""
    body = values[values > _UNSIGNED / 2] - _UNSIGNED
    soft = np.sum((body > _SOFT_TISSUE[0]) & (body < _SOFT_TISSUE[1]))
    return bool(soft > len(body) / 2 and (body > _CORTEX).any() and not (values < -_CORTEX).any())
