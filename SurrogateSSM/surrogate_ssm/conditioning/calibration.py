"""The method ``auto``: the estimator and the width that left-out people ask for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from surrogate_ssm.arrays import Floats
from surrogate_ssm.conditioning.posterior import JointPosterior, Observations
from surrogate_ssm.conditioning.selection import SHAPE, EstimatorSelection
from surrogate_ssm.model.joint import JointDistribution
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.model.values import Value, error_of
from surrogate_ssm.stats.cross_validation import Estimator
from surrogate_ssm.stats.discriminant import Discriminant
from surrogate_ssm.stats.marginals import described
from surrogate_ssm.stats.mixture import Mixture

if TYPE_CHECKING:
    from surrogate_ssm.shape_model import ShapeModel


class Calibration:
    """A model's joint vector, with skewed variables as logarithms, and its trials."""

    def __init__(self, model: ShapeModel) -> None:
        self.model, plain = model, model.joint
        self.log_offsets = {
            v.name: v.log_offset for v in model.variables if v.log_offset is not None
        }
        blocks = {name: plain.cells[:, columns] for name, columns in plain.columns.items()}
        blocks |= {name: np.log(blocks[name] + by) for name, by in self.log_offsets.items()}
        coordinates = plain.cells[:, plain.shape]
        self.joint = (
            JointDistribution(coordinates, blocks, plain.numbers, plain.people)
            if self.log_offsets
            else plain
        )
        self.selection = lru_cache(maxsize=256)(self._selection)
        self.classifier = lru_cache(maxsize=256)(self._classifier)

    def posterior(self, given: Mapping[str, Value]) -> CalibratedPosterior:
        """Given these values."""
        encoded = {name: self.model.surrogates[name].encode(x) for name, x in given.items()}
        for name in self.log_offsets.keys() & encoded.keys():
            encoded[name] = self._as_logarithm(name, float(given[name]), error_of(given[name]))
        return CalibratedPosterior(self, Observations.of(self.joint, encoded))

    def _as_logarithm(self, name: str, value: float, error: float) -> tuple[Floats, Floats]:
        """With an error, the normal observation that has the same effect on the logarithm."""
        (column,), offset = self.joint.columns[name], self.log_offsets[name]
        mean, variance = self.joint.gaussian.mean[column], self.joint.gaussian.variances[column]
        least = np.exp(np.nanmin(self.joint.cells[:, column])) / 10
        if not error:
            return np.log([max(value + offset, least)]), np.zeros(1)
        low, high = (np.log(max(value + offset + way * 6 * error, least)) for way in (-1, 1))
        if high > mean + 6 * np.sqrt(variance) > low:
            high = mean + 6 * np.sqrt(variance)
        logs = np.linspace(low, high + 1e-9, 400)
        misses = (np.exp(logs) - offset - value) / error
        weights = softmax(-(misses**2 + (logs - mean) ** 2 / variance) / 2)
        centre = weights @ logs
        precision = max(
            1 / (weights @ (logs - centre) ** 2 + 1e-18) - 1 / variance, 1e-3 / variance
        )
        observed = centre + (centre - mean) / (variance * precision)
        return np.array([observed]), np.array([precision**-0.5])

    def shape_error(self, inputs: Sequence[int], errors: Sequence[float]) -> float:
        """The squared error with which these columns predict a new person's shape."""
        return self.selection(tuple(inputs), tuple(errors)).shape_error

    def _selection(self, inputs: tuple[int, ...], errors: tuple[float, ...]) -> EstimatorSelection:
        return EstimatorSelection(self.model, self.joint, [*inputs], np.array(errors))

    def _classifier(self, name: str, inputs: tuple[int, ...]) -> tuple[Discriminant, Floats]:
        """What tells a category from these columns, and how each of its estimators did."""
        joint, training, given = self.joint, self.model.training, [*inputs]
        indicators, present = joint.columns[name], ~np.isnan(joint.cells)
        if training.summary:
            people = training.people_count
        else:
            informative = present[:, indicators[0]] & present[:, given].any(axis=1)
            people = len(np.unique(joint.groups[informative]))
        discriminant = Discriminant(
            joint.moments(people),
            given,
            np.sqrt(joint.gaussian.variances[given]),
            indicators,
            np.array(self.model.surrogates[name].statistics.frequencies),
        )
        if training.summary:
            return discriminant, discriminant.by_formula()
        return discriminant, discriminant.left_out(joint.folds, joint.cells, joint.groups)


class CalibratedPosterior(JointPosterior):
    """Each target by its own estimator, and as wide as that estimator's errors were."""

    def __init__(self, calibration: Calibration, observed: Observations) -> None:
        self._calibration, self._posteriors = calibration, cache(self._posterior)
        self._selection = calibration.selection(tuple(observed.columns), tuple(observed.errors))
        prior = self._prior(self._selection.selected[SHAPE].estimator)
        super().__init__(calibration.joint, prior, observed)

    @property
    def estimator(self) -> Estimator:
        """The one that predicts the shape."""
        return self._selection.estimators[self._selection.selected[SHAPE].estimator]

    @cached_property
    def mixture(self) -> Mixture:
        """By that estimator, before it is widened."""
        return self._posteriors(self._selection.selected[SHAPE].estimator)

    @cached_property
    def shape(self) -> Mixture:
        return self._widened(self.mixture.marginal(self.joint.shape), SHAPE)

    def about(self, name: str) -> Mixture:
        columns = self.joint.columns[name]
        own = np.array([each in columns for each in self.observed.columns], bool)
        if own.any():  # shrinking would add to its error
            return self._narrowed(self.prior, self.estimator.shrinkage * ~own).marginal(columns)
        marginal = self._posteriors(self._selection.selected[name].estimator).marginal(columns)
        return self._widened(marginal, name) if name in self.joint.numbers else marginal

    def number(self, name: str) -> Floats:
        return np.asarray(described(self.about(name))[0])

    def before(self, name: str) -> Mixture:
        return self._prior(self._selection.selected[name].estimator).marginal(
            self.joint.columns[name]
        )

    def probabilities(self, category: Surrogate) -> Floats:
        observed = self.observed
        if not observed.columns or len(category.levels) < 2:
            return np.array(category.statistics.frequencies)
        discriminant, scores = self._calibration.classifier(category.name, tuple(observed.columns))
        return discriminant.probabilities(observed.values, observed.errors, scores)

    def log_offset(self, name: str) -> float | None:
        return self._calibration.log_offsets.get(name)

    def variance(self, name: str) -> float:
        """Summed over a target's columns, for a new person with these values."""
        selected = self._selection.selected[name]
        leverage = self._selection.cross_validation.leverage(
            selected.estimator, self.observed.values
        )
        return selected.variance * (1 + leverage) * selected.widening

    def _widened(self, marginal: Mixture, name: str) -> Mixture:
        summary, own = self._calibration.model.training.summary, marginal.variances.sum()
        if (summary and summary.predictive) or not own > 0:
            return marginal
        return marginal.scaled(np.sqrt(self.variance(name) / own))

    def _prior(self, estimator: int) -> Mixture:
        joint, bandwidth = self._calibration.joint, self._selection.estimators[estimator].bandwidth
        return joint.kernel_density(bandwidth) if bandwidth else joint.gaussian

    def _posterior(self, estimator: int) -> Mixture:
        return self._narrowed(
            self._prior(estimator), self._selection.estimators[estimator].shrinkage
        )

    def _narrowed(self, prior: Mixture, shrinkage: Floats) -> Mixture:
        spread = self.joint.gaussian.variances[self.observed.columns]
        return self.observed.narrow(prior, np.sqrt(shrinkage * spread))
