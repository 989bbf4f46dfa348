"""A smooth map of all space, known from where it takes some points."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.affine import Affine, superimpose
from surrogate_ssm.geometry.surfaces.sampling import spread_distinct
from surrogate_ssm.geometry.vectors import rms
from surrogate_ssm.geometry.volume import Volume

_KNOTS = 1500
_CELLS = 120_000
_BATCH = 32  # points whose distances to the knots stay in the processor's cache
_SMOOTHING = 1e-6  # lets two knots coincide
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
        """The similarity that takes the source closest to the target. It may mirror."""
        both = (
            superimpose(self.source, self.target, scaling=True, mirrored=mirrored)
            for mirrored in (False, True)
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
        """Distances come from one matrix product, several times faster than SciPy's spline."""
        knots, weights, shift = self._spline
        centre = knots.mean(axis=0)
        here, there = points.reshape(-1, 3) - centre, knots - centre
        left = np.column_stack([here, np.sum(here**2, axis=1), np.ones(len(here))])
        right = np.vstack([-2 * there.T, np.ones(len(there)), np.sum(there**2, axis=1)])
        moves = np.empty_like(here)
        for start in range(0, len(here), _BATCH):
            squares = left[start : start + _BATCH] @ right
            moves[start : start + _BATCH] = np.sqrt(np.abs(squares, squares), squares) @ weights
        return np.reshape(moves + shift, points.shape)

    @cached_property
    def _spline(self) -> tuple[Floats, Floats, Floats]:
        """Knots, their weights and a shift. In three dimensions the kernel is the distance."""
        from scipy.spatial.distance import cdist

        chosen = spread_distinct(self.source, np.ones(len(self.source)), _KNOTS)
        knots, ones = self.source[chosen], np.ones((len(chosen), 1))
        moves = self.similarity.inverse()(self.target[chosen]) - knots
        kernel = cdist(knots, knots) - _SMOOTHING * np.eye(len(knots))
        system = np.block([[kernel, ones], [ones.T, np.zeros((1, 1))]])
        solved = np.linalg.solve(system, np.vstack([moves, np.zeros(3)]))
        return knots, solved[:-1], solved[-1]
