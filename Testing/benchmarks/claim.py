"""The paper's claim on SIMULATED CTs: do surrogates give a better fit, in fewer iterations?

It takes every second rated femur whose person has a height and weight. The side is given. The six
measurements are those of the true bone, without error, so they show the most that they can do.
"""

import numpy as np

from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.volume import Volume

from .comparison import surface_distance
from .femurs import PAPERS_SIX, side_of, variables_of
from .raters import ALONG_THE_BONE, AT_THE_HIP, clicks, median_points
from .results import Result, figure

_HIP_LENGTH = 120  # mm of bone


def run(femurs):
    bones = femurs.some([bone for bone in median_points() if "height" in variables_of(bone)][::2])
    images = {
        "Good": (femurs.phantom, ALONG_THE_BONE),
        "Noise of 150 HU": (lambda bone: femurs.phantom(bone, noise=150), ALONG_THE_BONE),
        "8 mm slices": (lambda bone: femurs.phantom(bone, spacing=(1, 1, 8)), ALONG_THE_BONE),
        f"Top {_HIP_LENGTH} mm only": (lambda bone: _hip_only(femurs, bone), AT_THE_HIP),
    }
    surrogates = {
        "no surrogates": lambda _bone: {},
        "height, sex, age, weight": variables_of,
        "six measurements": lambda bone: {
            name: femurs.measured(bone).measurements[name] for name in PAPERS_SIX
        },
    }
    yield figure("People", len(bones), decimals=0)
    for quality, (image_of, names) in images.items():
        for label, given in surrogates.items():
            cases = [_case(femurs, bone, given(bone), image_of(bone), names) for bone in bones]
            start, whole, in_view, steps, trusted = np.mean(cases, axis=0)
            yield figure(f"{quality}, {label}: surface distance", whole, "mm", 3)
            if names is AT_THE_HIP:
                yield figure("  inside the image", in_view, "mm", 3)
            yield figure("  from the clicks, before the image is used", start, "mm")
            yield figure("  iterations", steps, decimals=1)
            yield Result("  trusted", f"{trusted * len(bones):.0f} of {len(bones)}")


def _case(femurs, bone, given, image, names):
    patient, truth = femurs.stranger_to(bone).condition(given), femurs.surface(bone)
    known = {"points": clicks(bone, names), "side": side_of(bone)}
    start, fit = (
        fit_patient(patient, PatientData(**known)),
        fit_patient(patient, PatientData(images=[image], **known)),
    )
    return (
        surface_distance(start.mesh, truth),
        surface_distance(fit.mesh, truth),
        surface_distance(fit.mesh, truth, image.contains),
        fit.posterior.steps,
        fit.trusted,
    )


def _hip_only(femurs, bone):
    image = femurs.phantom(bone)
    top = image.index_to_lps.inverse()(femurs.surface(bone).vertices)[:, 2].max()
    first = round(top - _HIP_LENGTH / image.spacing[2])
    shift = Affine(translation=np.array([0.0, 0.0, first]))
    return Volume(image.voxels[first:], image.index_to_lps @ shift)
