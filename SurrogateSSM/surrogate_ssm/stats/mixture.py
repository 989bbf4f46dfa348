"""A Gaussian mixture whose components share one covariance, and what observing it leaves.

Equations are numbered as in Blanc, Reyes, Seiler and Székely, "Conditional Variability of
Statistical Shape Models Based on Surrogate Variables". With one component this is their Gaussian
(3); with one per training shape, their kernel density (5 to 7).
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surrogate_ssm.arrays import Floats


@dataclass(frozen=True, eq=False)
class Mixture:
    """``centres``, (k, d), with ``log_weights``, (k,), each spread by ``factor @ factor.T``.

    The covariance is kept as a square root, (d, r). That lets it be singular, as it is whenever
    there are fewer shapes than coordinates, and no rounding can make a variance negative.
    """

    centres: Floats
    factor: Floats
    log_weights: Floats

    @classmethod
    def gaussian(cls, mean: Floats, factor: Floats) -> Mixture:
        """The normal distribution of equation 4."""
        return cls(mean[None], factor, np.zeros(1))

    @classmethod
    def kernel_density(cls, rows: Floats, factor: Floats, bandwidth: float) -> Mixture:
        """Equation 5: on each row a kernel whose covariance W is ``bandwidth`` times the data's."""
        return cls(rows, np.sqrt(bandwidth) * factor, np.full(len(rows), -np.log(len(rows))))

    def observe(self, design: Floats, values: Floats, noise: Floats | float = 0.0) -> Mixture:
        """Equations 3 and 7: what remains once ``design @ x`` plus noise is seen as ``values``.

        ``design`` is (m, d); ``noise`` is a standard deviation for each row, or for all. Only the
        observed block is inverted, so exact observations must be linearly independent.
        """
        seen = design @ self.factor
        errors = np.diag(np.broadcast_to(noise, len(values)))
        directions, root = np.linalg.qr(np.vstack([seen.T, errors]))  # rootᵀ root = W_xx + noise²
        surprises = np.linalg.solve(root.T, (values - self.centres @ design.T).T)
        gain = self.factor @ directions[: seen.shape[1]]  # W_bx root⁻¹
        remaining = (
            np.hstack([self.factor, np.zeros((len(gain), len(values)))]) - gain @ directions.T
        )
        log_weights = self.log_weights - np.sum(surprises**2, axis=0) / 2
        return Mixture(
            self.centres + (gain @ surprises).T,
            remaining if np.any(noise) else remaining[:, : seen.shape[1]],
            log_weights - np.logaddexp.reduce(log_weights),
        )

    def marginal(self, coordinates: slice | list[int]) -> Mixture:
        """The distribution of some coordinates alone."""
        return Mixture(self.centres[:, coordinates], self.factor[coordinates], self.log_weights)

    @cached_property
    def weights(self) -> Floats:
        """(k,), summing to one."""
        return np.exp(self.log_weights)

    @property
    def effective_components(self) -> float:
        """How many equally weighted components the weights amount to."""
        return float(1 / np.sum(self.weights**2))

    @cached_property
    def mean(self) -> Floats:
        """Equation 6, (d,)."""
        return self.weights @ self.centres

    @cached_property
    def root(self) -> Floats:
        """A square root of the whole covariance: the spread within and among the components."""
        return np.hstack([self.factor, (self.centres - self.mean).T * np.sqrt(self.weights)])

    @cached_property
    def covariance(self) -> Floats:
        """Equation 6, (d, d)."""
        return self.root @ self.root.T

    @cached_property
    def variances(self) -> Floats:
        """The covariance's diagonal, (d,)."""
        return np.asarray(np.sum(self.root**2, axis=1))

    def sample(self, count: int, seed: int) -> Floats:
        """(count, d): a component by its weight, then a draw from that component.

        The two have a stream each, so that asking for more samples keeps the first ones.
        """
        choosing, drawing = np.random.default_rng(seed).spawn(2)
        chosen = choosing.choice(len(self.centres), count, p=self.weights)
        normal = drawing.standard_normal((count, self.factor.shape[1]))
        return self.centres[chosen] + normal @ self.factor.T
