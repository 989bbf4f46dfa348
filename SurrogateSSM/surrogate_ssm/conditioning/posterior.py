"""What the joint distribution leaves of the shape and of each surrogate, once some are given."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.model.joint import JointDistribution
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.stats.marginals import class_probabilities, described
from surrogate_ssm.stats.mixture import Mixture


@dataclass(frozen=True, eq=False)
class Observations:
    """The ``values`` of some ``columns`` of the joint vector, and their ``errors``."""

    columns: list[int]
    values: Floats
    errors: Floats

    @classmethod
    def of(
        cls, joint: JointDistribution, encoded: Mapping[str, tuple[Floats, Floats]]
    ) -> Observations:
        """From surrogates' coordinates and errors. One that adds nothing is passed over."""
        columns = joint.columns_of(encoded)
        values, errors = np.hstack([np.empty((2, 0)), *map(np.array, encoded.values())])
        exact = joint.independent(c for c, error in zip(columns, errors, strict=True) if not error)
        kept = [
            index
            for index, column in enumerate(columns)
            if (joint.independent([column]) if errors[index] else column in exact)
        ]
        return cls([columns[index] for index in kept], values[kept], errors[kept])

    def narrow(self, prior: Mixture, more_noise: Floats | float = 0.0) -> Mixture:
        """The paper's equation 2."""
        if not self.columns:
            return prior
        design = np.equal.outer(self.columns, np.arange(len(prior.mean))).astype(float)
        return prior.observe(design, self.values, np.hypot(self.errors, more_noise))


class JointPosterior:
    """By the paper's equations: one ``prior``, and what is ``observed`` of it."""

    def __init__(self, joint: JointDistribution, prior: Mixture, observed: Observations) -> None:
        self.joint, self.prior, self.observed = joint, prior, observed

    @cached_property
    def mixture(self) -> Mixture:
        """Over the whole joint vector."""
        return self.observed.narrow(self.prior)

    @cached_property
    def shape(self) -> Mixture:
        """Over the shape coordinates."""
        return self.mixture.marginal(self.joint.shape)

    def about(self, name: str) -> Mixture:
        """Over a surrogate's columns."""
        return self.mixture.marginal(self.joint.columns[name])

    def number(self, name: str) -> Floats:
        """The column of a number that is not known exactly, `described`."""
        return self._numbers[name]

    def before(self, name: str) -> Mixture:
        """Over a surrogate's columns, with nothing observed."""
        return self.prior.marginal(self.joint.columns[name])

    def probabilities(self, category: Surrogate) -> Floats:
        """Of each of its levels."""
        codes = category.columns(np.arange(len(category.levels), dtype=float))
        usual = np.maximum(category.statistics.frequencies, 1e-300)
        return class_probabilities(
            self.before(category.name), self.about(category.name), codes, usual
        )

    def log_offset(self, _name: str) -> float | None:
        """If the surrogate's column is the logarithm of its value plus this."""
        return None

    @cached_property
    def _numbers(self) -> dict[str, Floats]:
        """All at once, which keeps a slider quick."""
        joint, observed = self.joint, self.observed
        exact = {c for c, error in zip(observed.columns, observed.errors, strict=True) if not error}
        names = [name for name in joint.numbers if exact.isdisjoint(joint.columns[name])]
        rows = described(self.mixture.marginal(joint.columns_of(names)))
        return dict(zip(names, rows, strict=True))
