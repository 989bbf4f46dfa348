"""Intervals and class probabilities under a mixture."""

import numpy as np
from scipy.special import ndtr, ndtri, softmax, stdtrit

from surrogate_ssm.arrays import Floats
from surrogate_ssm.stats.mixture import Mixture

Z95 = float(ndtri(0.975))
"""So many standard deviations either way hold 95 % of a normal."""

_MOST_STEPS = 60
_NEAR = 1e-6  # in a component's SD. Newton's method squares it
_TAILS, _SCORES = np.array([0.025, 0.975]), np.array([-Z95, Z95])


def student_widening(freedom: float) -> float:
    """Return the factor on an estimated SD that makes a normal's 95 % interval Student's."""
    return float(stdtrit(freedom, 0.975)) / Z95


def described(mixture: Mixture) -> Floats:
    """Return each coordinate's mean, variance and `central_interval`, (d, 4)."""
    return np.column_stack([mixture.mean, mixture.variances, central_interval(mixture)])


def central_interval(mixture: Mixture) -> Floats:
    """Return each coordinate's 95 % interval with equal tails, (d, 2)."""
    if len(mixture.centres) == 1:
        return np.asarray(mixture.centres.T + np.sqrt(mixture.variances)[:, None] * _SCORES)
    centres, weights = mixture.centres.T[:, None], mixture.weights
    spread = np.maximum(np.linalg.norm(mixture.factor, axis=1), 1e-100)[:, None]
    # The mixture's quantile lies between its components' quantiles.
    low, high = (end + spread * _SCORES for end in (centres.min(axis=2), centres.max(axis=2)))
    # Newton's method from the quantiles of a normal, with bisection where it would leave those.
    ends = mixture.mean[:, None] + np.sqrt(mixture.variances)[:, None] * _SCORES
    for _ in range(_MOST_STEPS):
        ends = np.where((low <= ends) & (ends <= high), ends, (low + high) / 2)
        scores = (ends[..., None] - centres) / spread[..., None]
        excess = ndtr(scores) @ weights - _TAILS
        low, high = np.where(excess < 0, ends, low), np.where(excess < 0, high, ends)
        density = np.exp(-(scores**2) / 2) @ weights / np.sqrt(2 * np.pi)
        steps = excess / np.maximum(density, 1e-200)
        ends = ends - steps * spread
        if np.abs(steps).max() < _NEAR:
            break
    return np.asarray(np.clip(ends, low, high))


def class_probabilities(
    prior: Mixture, posterior: Mixture, codes: Floats, frequencies: Floats
) -> Floats:
    """Return each class's probability, (c,), from the mixtures over its indicator coordinates.

    By Bayes, the observations' likelihood under a class is the ratio of posterior to prior
    density at its code, a row of ``codes``. For a Gaussian this is linear discriminant analysis.
    """
    log_likelihood = _log_density(posterior, codes) - _log_density(prior, codes)
    return np.asarray(softmax(np.log(frequencies) + log_likelihood))


def _log_density(mixture: Mixture, points: Floats) -> Floats:
    """At each point, up to a constant. A class that is certain has no variance, hence the floor."""
    covariance = mixture.factor @ mixture.factor.T + 1e-9 * np.eye(points.shape[1])
    offsets = points[:, None] - mixture.centres
    squared = np.sum(offsets @ np.linalg.inv(covariance) * offsets, axis=-1)
    return np.asarray(np.logaddexp.reduce(mixture.log_weights - squared / 2, axis=1))
