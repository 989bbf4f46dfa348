"""Rows with blank cells."""

import numpy as np

from surrogate_ssm.arrays import Floats

_PRIOR_ROWS = 1.0  # so many imaginary uncorrelated rows keep a regression on few rows tame
_TOLERANCE = 1e-7
_MOST_STEPS = 500


def impute(rows: Floats) -> tuple[Floats, Floats]:
    """Fill the NaNs in rows, (n, d), with their expected values under a normal fitted by EM.

    Also returns a root R, (d, d), of the scatter that filling hides: added to that of the filled
    rows, RᵀR gives back the variance that the blanks would have had. Every column needs a value.
    """
    blank = np.isnan(rows)
    centre, scale = np.nanmean(rows, axis=0), np.nanstd(rows, axis=0)
    filled = np.where(blank, 0, (rows - centre) / np.where(scale > 0, scale, 1))
    patterns, pattern_of = np.unique(blank, axis=0, return_inverse=True)
    hidden = np.diag(blank.sum(axis=0, dtype=float))
    for _ in range(_MOST_STEPS):
        before, mean = filled.copy(), filled.mean(axis=0)
        scatter = (filled - mean).T @ (filled - mean) + hidden + _PRIOR_ROWS * np.eye(len(mean))
        precision = np.linalg.inv(scatter / (len(rows) + _PRIOR_ROWS))
        hidden = np.zeros_like(hidden)
        for index, missing in enumerate(patterns):
            members = np.flatnonzero(pattern_of.ravel() == index)
            covariance = np.linalg.inv(precision[np.ix_(missing, missing)])
            pull = (filled[members] - mean)[:, ~missing] @ precision[np.ix_(~missing, missing)]
            filled[np.ix_(members, missing)] = mean[missing] - pull @ covariance
            hidden[np.ix_(missing, missing)] += len(members) * covariance
        if np.abs(filled - before).max() < _TOLERANCE:
            break
    values, vectors = np.linalg.eigh(hidden)
    root = (vectors * np.sqrt(np.maximum(values, 0))).T * (scale * blank.any(axis=0))
    return np.where(blank, centre + scale * filled, rows), root
