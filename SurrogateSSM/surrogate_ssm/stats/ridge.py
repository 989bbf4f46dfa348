"""Ridge regression among few long rows. A prediction is a weighted mean of the training rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from surrogate_ssm.arrays import Bools, Floats, Ints
from surrogate_ssm.stats.cross_validation import folds_of
from surrogate_ssm.stats.mixture import Mixture
from surrogate_ssm.stats.pca import above_rounding, centred_on, gram_matrix

_SHRINKAGES = np.logspace(-6, 3, 28)  # in the inputs' total variance; the last gives the mean
_MANY_ROWS = 120


@dataclass(frozen=True, eq=False)
class Ridge:
    """The ``penalty`` that best predicts groups which are left out, and those predictions.

    Row i of ``left_out``, (n, n), weighs the other groups' rows to predict row i, with a penalty
    that was chosen among those alone.
    """

    inputs: Floats
    gram: Floats
    penalty: float
    left_out: Floats

    @classmethod
    def fit(cls, inputs: Floats, targets: Floats, groups: Ints) -> Ridge:
        """Regress ``targets``, (n, q), on ``inputs``, (n, p)."""
        gram, wanted = (gram_matrix(x, x.mean(axis=0, dtype=float)) for x in (inputs, targets))
        penalties = _SHRINKAGES * max(np.trace(gram) / len(gram), 1e-12)
        left_out = np.empty_like(gram)
        for out in folds(groups):
            others = np.ix_(~out, ~out)
            best = _best(gram[others], wanted[others], groups[~out], penalties)
            left_out[out] = _weights(gram, out, np.array([best]))[0]
        return cls(inputs, gram, _best(gram, wanted, groups, penalties), left_out)

    def weights(self, row: Floats, prior: Mixture) -> Floats:
        """Return the weights on the training rows, (n,), that predict for new inputs, (p,).

        ``prior`` is over weights on the centred rows. With the covariance I / (n - 1), which is
        the population's, observing the inputs with noise is exactly the ridge regression.
        """
        count, mean = len(self.gram), self.inputs.mean(axis=0, dtype=float)
        values, vectors = np.linalg.eigh(self.gram)
        real = above_rounding(values)
        lengths, vectors = np.sqrt(values[real]), vectors[:, real]
        products = self.inputs @ (row - mean)
        scores = (products - products.mean()) @ vectors / lengths
        found = prior.observe((vectors * lengths).T, scores, np.sqrt(self.penalty / (count - 1)))
        return np.asarray(found.mean - found.mean.mean() + 1 / count)


def folds(groups: Ints) -> list[Bools]:
    """Mark the rows of each group, or of several at a time where they are many."""
    numbers = np.unique(groups, return_inverse=True)[1]
    return folds_of(numbers, _MANY_ROWS)


def _best(gram: Floats, wanted: Floats, groups: Ints, penalties: Floats) -> float:
    """The last, which gives the mean, unless another beats it by two standard errors."""
    own, by_fold = np.eye(len(gram)), []
    for out in folds(groups):
        misses = _weights(gram, out, penalties) - own[out]
        by_fold.append(np.sum(misses @ wanted * misses, axis=(1, 2)))
    errors = np.sqrt(np.maximum(by_fold, 0))
    best = np.sum(by_fold, axis=0).argmin()
    gains = errors[:, -1] - errors[:, best]
    real = gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains))
    return float(penalties[best if real else -1])


def _weights(gram: Floats, out: Bools, penalties: Floats) -> Floats:
    """For each penalty and each row that is ``out``, weights on the others: (k, m, n)."""
    centred = centred_on(gram, ~out)
    values, vectors = np.linalg.eigh(centred[np.ix_(~out, ~out)])
    scores = centred[np.ix_(out, ~out)] @ vectors
    found = scores / (values + penalties[:, None, None]) @ vectors.T
    weights = np.zeros((len(penalties), out.sum(), len(gram)))
    weights[..., ~out] = found - found.mean(axis=-1, keepdims=True) + 1 / len(values)
    return weights
