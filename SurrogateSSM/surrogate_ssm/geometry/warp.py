"""A smooth map of all space, known from where it takes some points."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.affine import MIRROR, Affine, superimpose
from surrogate_ssm.geometry.sampling import spread
from surrogate_ssm.geometry.vectors import rms
from surrogate_ssm.geometry.volume import Volume

_KNOTS = 1500
_CELLS = 120_000
_MARGIN = 0.15  # of the points' diagonal


@dataclass(frozen=True, eq=False)
class Warp:
    """Takes ``source`` to ``target``, both (n, 3): a similarity, then a thin-plate spline."""

    source: Floats
    target: Floats

    def __call__(self, points: Floats) -> Floats:
        """Map points, (..., 3)."""
        return self.similarity(points + self._displacement(points))

    def inverse(self) -> Warp:
        """The spline back, which undoes this one at the points and nearly so between them."""
        return Warp(self.target, self.source)

    @cached_property
    def similarity(self) -> Affine:
        """The best one, which may mirror."""
        both = (
            superimpose(flip(self.source), self.target, scaling=True) @ flip
            for flip in (Affine(), MIRROR)
        )
        return min(both, key=lambda each: float(rms(each(self.source) - self.target)))

    def field(self) -> Volume:
        """The displacement before `similarity`, (k, j, i, 3), on a grid around the source."""
        low, high = self.source.min(axis=0), self.source.max(axis=0)
        margin = _MARGIN * np.linalg.norm(high - low) / 2
        extent = high - low + 2 * margin
        spacing = np.cbrt(extent.prod() / _CELLS)
        grid = Affine(spacing * np.eye(3), low - margin)
        indices = np.indices(np.ceil(extent / spacing).astype(int)[::-1] + 1)[::-1]
        return Volume(self._displacement(grid(np.moveaxis(indices, 0, -1) * 1.0)), grid)

    def _displacement(self, points: Floats) -> Floats:
        return np.asarray(self._spline(points.reshape(-1, 3))).reshape(points.shape)

    @cached_property
    def _spline(self) -> Callable[[Floats], Floats]:
        from scipy.interpolate import RBFInterpolator

        knots = np.unique(spread(self.source, np.ones(len(self.source)), _KNOTS))
        moves = self.similarity.inverse()(self.target[knots]) - self.source[knots]
        # In three dimensions the thin-plate kernel is the distance itself.
        spline: Callable[[Floats], Floats] = RBFInterpolator(
            self.source[knots], moves, kernel="linear", smoothing=1e-6
        )
        return spline
