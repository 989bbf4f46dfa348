"""Whether 95 % intervals hold the truth, on SIMULATED CTs with slices of 1, 3 and 5 mm.

The 19 rated femurs lie in their real hip bones, and get four clicks. There are two truths: what the
model measures on the true surface, and what the raters' median points give.
"""

from collections import defaultdict

import numpy as np

from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.samples.phantom import phantom_ct

from .femurs import hip_beside, side_of
from .measurements import measured_from
from .raters import ALONG_THE_BONE, clicks, median_points
from .results import Result, between, figure


def run(femurs):
    bones = femurs.some(median_points())
    truths = {
        "the true surface's": [femurs.measured(bone).measurements for bone in bones],
        "the raters'": [
            measured_from(femurs.surface(x), median_points()[x], side_of(x) == "left")
            for x in bones
        ],
    }
    for thickness in (1, 3, 5):
        fits = [_fit(femurs, bone, thickness) for bone in bones]
        trusted = sum(fit.trusted for fit in fits)
        yield Result(f"Slices of {thickness} mm: trusted", f"{trusted} of {len(fits)}")
        reach = np.mean([np.ptp(fit.intervals95["femur_length"]) / 2 for fit in fits])
        yield figure("  half of the length's interval", reach, "mm", 1)
        for whose, values in truths.items():
            held = _held(fits, values)
            share = 100 * np.mean(np.concatenate([*held.values()]))
            yield between(f"  observed, and holding {whose} value", share, 90, 99, "%", 1)
            worst = min(held, key=lambda name: np.mean(held[name]))
            yield figure(f"    the worst, {worst}", 100 * np.mean(held[worst]), "%", 0)


def _fit(femurs, bone, thickness):
    spacing, patient = (1, 1, thickness), femurs.stranger_to(bone).condition()
    image = phantom_ct(femurs.surface(bone), spacing=spacing, neighbours=[hip_beside(bone)])
    return fit_patient(patient, PatientData(points=clicks(bone, ALONG_THE_BONE), images=[image]))


def _held(fits, truths):
    held = defaultdict(list)
    for fit, truth in zip(fits, truths, strict=True):
        for name, (low, high) in fit.intervals95.items():
            if fit.status[name] == "observed":
                held[name].append(low <= truth[name] <= high)
    return held
