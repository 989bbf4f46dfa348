"""Choosing a kernel density's bandwidth from the data."""

import numpy as np

from surrogate_ssm.arrays import Floats, Ints

_CANDIDATES = np.geomspace(0.1, 2.0, 61)


def choose_bandwidth(rows: Floats, groups: Ints) -> float:
    """The factor on the covariance that makes rows, (n, d), likeliest with their group left out.

    Give continuous surrogates only: in the space of all modes the answer is near 2 whatever the
    data. Tied values, such as whole years, drive it towards zero, so it stays at 0.1 or more.
    """
    others = groups[:, None] != groups
    white = whitened(rows)
    if not white.size or not others.any():
        return 1.0
    norms = np.sum(white**2, axis=1)
    squared = np.where(others, norms[:, None] + norms - 2 * white @ white.T, np.inf)
    nearest = squared.min(axis=1)

    def log_likelihood(bandwidth: float) -> float:
        kernels = np.exp((nearest[:, None] - squared) / (2 * bandwidth)).sum(axis=1)
        mean = np.mean(np.log(kernels) - nearest / (2 * bandwidth))
        return float(mean - white.shape[1] * np.log(bandwidth) / 2)

    return float(max(_CANDIDATES, key=log_likelihood))


def whitened(rows: Floats) -> Floats:
    """Rows, (n, d), in coordinates of unit covariance, without directions that have no variance."""
    centred = rows - rows.mean(axis=0)
    standard = centred / np.maximum(centred.std(axis=0), 1e-9 * (1 + np.abs(rows).max(axis=0)))
    left, singular, _ = np.linalg.svd(standard, full_matrices=False)
    return np.asarray(left[:, singular > 1e-3 * np.sqrt(len(rows))] * np.sqrt(len(rows) - 1))
