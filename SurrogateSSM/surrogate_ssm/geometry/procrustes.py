"""Generalised Procrustes analysis."""

from typing import Literal

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.affine import Affine, nearest_rotation

Alignment = Literal["rigid", "similarity", "none"]

_TOLERANCE = 1e-7
_MOST_STEPS = 100


def generalised_procrustes(shapes: Floats, *, equal_size: bool = False) -> list[Affine]:
    """The rigid motions that bring shapes, (n, v, 3), closest to their mean.

    The mean lies at the origin, turned as the shapes are on average. With ``equal_size`` a large
    shape counts no more than a small one; the motions stay rigid.
    """
    centres = shapes.mean(axis=1, dtype=float)

    def centred(index: int) -> Floats:  # one at a time, so that no copy of them all is made
        return np.asarray(shapes[index] - centres[index])

    mean = centred(0)
    rotations = np.empty((len(shapes), 3, 3))
    for _ in range(_MOST_STEPS):
        total = np.zeros_like(mean)
        for index in range(len(shapes)):
            shape = centred(index)
            rotations[index] = nearest_rotation(mean.T @ shape)
            total += shape @ (rotations[index].T / (np.linalg.norm(shape) if equal_size else 1))
        previous, mean = mean, total / np.linalg.norm(total)
        if np.linalg.norm(mean - previous) < _TOLERANCE:
            break
    rotations = nearest_rotation(rotations.mean(axis=0)).T @ rotations
    return [Affine(r, -r @ centre) for r, centre in zip(rotations, centres, strict=True)]
