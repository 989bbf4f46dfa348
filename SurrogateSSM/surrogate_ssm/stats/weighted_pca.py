"""PCA in a metric that also counts the error in some linear measurements of the rows.

Rows are (n, d), and ``slopes``, (d, m), give their measurements. The last ``free`` columns are
kept whatever the directions are, and so cost none of them.
"""

import numpy as np

from surrogate_ssm.arrays import Floats, Ints
from surrogate_ssm.stats.cross_validation import folds_of

_WEIGHTS = np.geomspace(1 / 64, 16, 21)  # times the weight at which both errors count alike
_AIMS = np.array([1.5, 0.5])  # the errors in the rows and in the measurements, over PCA's


def directions(rows: Floats, slopes: Floats, count: int, free: int) -> Floats:
    """Find up to ``count`` rows, (k, d), whose span minimises ``|error|² + |error @ slopes|²``."""
    return _leading(_extended(rows, slopes, free), count)[:, : rows.shape[1]]


def choose_weight(rows: Floats, slopes: Floats, groups: Ints, count: int, free: int) -> float:
    """Choose the factor on the slopes that puts left-out errors furthest within `_AIMS`."""

    def errors(weight: float) -> Floats:
        left = _left_out(_extended(rows, weight * slopes, free), groups, count)[:, : len(slopes)]
        return np.array([np.linalg.norm(left), np.linalg.norm(left @ slopes)])

    spreads = np.linalg.norm(rows.std(axis=0)), np.linalg.norm((rows @ slopes).std(axis=0))
    aims = _AIMS * errors(0) + 1e-6 * np.array(spreads)
    weights = _WEIGHTS * spreads[0] / (spreads[1] or 1)
    return float(min(weights, key=lambda weight: np.max(errors(weight) / aims)))


def _extended(rows: Floats, slopes: Floats, free: int) -> Floats:
    """Each row beside its measurements, less what the free columns explain of both."""
    extension = np.hstack([np.eye(len(slopes)), slopes])
    kept = np.linalg.qr(extension[len(slopes) - free :].T).Q
    return np.asarray(rows @ (extension - extension @ kept @ kept.T))


def _leading(rows: Floats, count: int) -> Floats:
    _, singular, axes = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return np.asarray(axes[singular > 1e-9 * singular[0]][:count])


def _left_out(rows: Floats, groups: Ints, count: int) -> Floats:
    """What the leading axes of the other groups leave of each row."""
    left = np.empty_like(rows)
    for out in folds_of(groups):
        axes, centred = _leading(rows[~out], count), rows[out] - rows[~out].mean(axis=0)
        left[out] = centred - centred @ axes.T @ axes
    return left
