"""The equations of Blanc et al., written as they are printed, to check the fast ones against."""

import numpy as np
from scipy.stats import multivariate_normal


def equation_3(mu, sigma, b, x, x0):
    """The mean and covariance of the coordinates ``b``, given that those in ``x`` are ``x0``."""
    gain = sigma[np.ix_(b, x)] @ np.linalg.inv(sigma[np.ix_(x, x)])
    return mu[b] + gain @ (x0 - mu[x]), sigma[np.ix_(b, b)] - gain @ sigma[np.ix_(b, x)].T


def equations_6_and_7(rows, kernel, b, x, x0):
    """The same for the density of equation 5, and the weights."""
    weights = np.array([multivariate_normal.pdf(x0, row[x], kernel[np.ix_(x, x)]) for row in rows])
    weights /= weights.sum()
    parts = [equation_3(row, kernel, b, x, x0) for row in rows]
    mean = sum(w * centre for w, (centre, _) in zip(weights, parts, strict=True))
    covariance = sum(
        w * (within + np.outer(centre - mean, centre - mean))
        for w, (centre, within) in zip(weights, parts, strict=True)
    )
    return mean, covariance, weights
