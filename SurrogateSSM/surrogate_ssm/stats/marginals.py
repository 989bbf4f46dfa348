"""Intervals and class probabilities under a mixture."""

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from surrogate_ssm.arrays import Floats
from surrogate_ssm.stats.mixture import Mixture

_BISECTIONS = 36


def central_interval(mixture: Mixture, share: float = 0.95) -> Floats:
    """For each coordinate, the (low, high) that leave equal tails outside ``share``, (d, 2)."""
    tails = np.array([1 - share, 1 + share]) / 2
    centres = mixture.centres[..., None]
    spread = np.maximum(np.linalg.norm(mixture.factor, axis=1), 1e-100)[:, None]
    # The mixture's quantile lies between its components' quantiles.
    low, high = (end + spread * ndtri(tails) for end in (centres.min(axis=0), centres.max(axis=0)))
    for _ in range(_BISECTIONS if len(centres) > 1 else 0):
        middle = (low + high) / 2
        below = np.tensordot(mixture.weights, ndtr((middle - centres) / spread), 1) < tails
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return np.asarray((low + high) / 2)


def class_probabilities(
    prior: Mixture, posterior: Mixture, codes: Floats, frequencies: Floats
) -> Floats:
    """The probability of each class, (c,), given the mixtures over its indicator coordinates.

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
