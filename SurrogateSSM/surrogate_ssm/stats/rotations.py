"""Rotations of principal components. Rotated scores stay uncorrelated and of unit variance."""

import warnings

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError

_MOST_STEPS = 1000
_STARTS, _STEPS_PER_START = 10, 300
_NORMAL_CONTRAST = 1.0677  # the mean of log(2 cosh x) for a standard normal x


def varimax(loadings: Floats) -> Floats:
    """Return the rotation, (r, r), that gives each row of loadings, (r, p), few large entries."""
    rotation = np.eye(len(loadings))
    for _ in range(_MOST_STEPS):
        turned = rotation @ loadings
        squares = turned * turned
        gradient = (turned * (squares - squares.mean(axis=1, keepdims=True))) @ loadings.T
        left, _, right = np.linalg.svd(gradient)
        before, rotation = rotation, left @ right
        if np.abs(rotation - before).max() < 1e-6:
            break
    return rotation


def independent(scores: Floats) -> Floats:
    """Return the rotation, (r, r), that makes white scores, (n, r), least like normals.

    FastICA finds a local optimum, or on few rows none. Of several fixed starts, the best is taken,
    and one that settled before one that did not.
    """
    try:
        from sklearn.decomposition import FastICA
        from sklearn.exceptions import ConvergenceWarning
    except ImportError as error:
        raise InputError(
            "ICA needs the Python package scikit-learn. Install it, or choose other modes."
        ) from error

    found = []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for seed in range(_STARTS):
            ica = FastICA(whiten=False, max_iter=_STEPS_PER_START, tol=1e-10, random_state=seed)
            rotation = np.asarray(ica.fit(scores).components_)
            sources = scores @ rotation.T
            excess = np.mean(np.logaddexp(sources, -sources), axis=0) - _NORMAL_CONTRAST
            found.append((ica.n_iter_ < _STEPS_PER_START, np.abs(excess).sum(), rotation))
    return max(found, key=lambda each: each[:2])[2]
