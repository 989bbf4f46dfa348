"""Telling a shape's unit of length from its size."""

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.mesh import Mesh

_MILLIMETRES = {"micrometres": 1e-3, "centimetres": 10.0, "inches": 25.4}
_VARIATION = 1.5  # the most by which one person's organ is larger or smaller than the usual one


def likely_unit(shape: Mesh, usual: Mesh) -> str | None:
    """The unit in which a shape would be as long and as wide as the usual one is in millimetres.

    A piece is shorter but no thinner, and so has none. Metres are converted instead.
    """
    sizes, expected = _length_and_width(shape), _length_and_width(usual)
    for unit, factor in _MILLIMETRES.items():
        if (
            (expected / _VARIATION < factor * sizes) & (factor * sizes < expected * _VARIATION)
        ).all():
            return unit
    return None


def _length_and_width(mesh: Mesh) -> Floats:
    centred = mesh.vertices - mesh.vertices.mean(axis=0)
    return np.asarray(np.ptp(centred @ np.linalg.eigh(centred.T @ centred)[1][:, 1:], axis=0))
