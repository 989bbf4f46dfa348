"""Each of 35 femurs from the paper's six measurements, with its person left out."""

import numpy as np

from surrogate_ssm.geometry.affine import superimpose

from .femurs import PAPERS_SIX
from .results import at_most, figure


def run(femurs):
    cases = [
        (model, model.to_side(bone.side)(bone.mesh.vertices), bone.measurements)
        for model, bone in femurs.left_out.values()
    ]
    errors = [_rms(_offsets(truth, model.mean_shape())) for model, truth, _ in cases]
    yield figure("Mean shape: RMS vertex error", _rms(errors), "mm")
    for method in ("auto", "gaussian", "kde"):
        errors, inside = [], []
        for model, truth, measured in cases:
            patient = model.condition({name: measured[name] for name in PAPERS_SIX}, method)
            offsets = _offsets(truth, patient.mean_shape())
            errors.append(_rms(offsets))
            inside.append(np.mean(np.abs(offsets) <= 1.96 * _deviations(patient)))
        yield at_most(f"{method}: RMS vertex error", _rms(errors), 3.5, "mm")
        yield figure("  worst bone", max(errors), "mm")
        yield figure("  coordinates within 1.96 predicted SD", 100 * np.mean(inside), "%", 0)


def _offsets(truth, predicted):
    return superimpose(truth, predicted)(truth) - predicted


def _rms(rows):
    """Of numbers, or of the lengths of vectors."""
    return np.sqrt(np.sum(np.square(rows)) / len(rows))


def _deviations(patient):
    """The standard deviation of each coordinate of each vertex."""
    mean = patient.mean_shape()
    modes = [patient.mode_shape(mode, 1) - mean for mode in range(len(patient.variances))]
    return np.linalg.norm(modes, axis=0)
