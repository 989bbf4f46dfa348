"""Clicks alone on the 19 rated femurs: the raters' median points with 2 mm error, and the side.

The truth is the template as it was fitted to the whole bone. Nothing is aligned afterwards.
"""

import numpy as np

from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient

from .femurs import side_of
from .raters import ALONG_THE_BONE, AT_THE_HIP, clicks, median_points
from .results import at_least, figure

_CLICKS = {"Three near the hip": AT_THE_HIP, "Four along the bone": ALONG_THE_BONE}
_DRAWS = 5


def run(femurs):
    bones = femurs.some(median_points())
    for label, names in _CLICKS.items():
        cases = [[_case(femurs, bone, names, draw) for draw in range(_DRAWS)] for bone in bones]
        inside, squared, trusted = np.mean(cases, axis=1).T
        yield at_least(
            f"{label}: coordinates in the 95 % interval", 100 * inside.mean(), 90, "%", 1
        )
        yield figure("  worst bone", 100 * inside.min(), "%", 1)
        yield figure("  RMS vertex error", np.sqrt(squared.mean()), "mm")
        yield figure("  trusted", 100 * trusted.mean(), "%", 0)


def _case(femurs, bone, names, draw):
    patient = femurs.stranger_to(bone).condition()
    fit = fit_patient(patient, PatientData(points=clicks(bone, names, draw), side=side_of(bone)))
    offsets = fit.mesh.vertices - femurs.fits[bone].vertices
    inside = np.abs(offsets) <= 1.96 * fit.deviations
    return inside.mean(), np.sum(offsets**2, axis=1).mean(), fit.trusted
