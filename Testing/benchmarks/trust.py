"""Whether a fit says when it failed, on SIMULATED CTs. It has failed if it is over 2 mm off.

Good starts are two draws of four clicks on each rated femur, and bad ones are made on every second
femur. Off means the mean surface distance. A click that would leave the image stays at its edge.
"""

from collections import defaultdict

import numpy as np
from scipy.spatial.transform import Rotation

from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient

from .comparison import surface_distance
from .femurs import hip_beside, side_of
from .raters import ALONG_THE_BONE, clicks, median_points
from .results import Result, at_least, at_most

_OFF = 2.0  # mm
_ENOUGH_FAILURES = 20


def run(femurs):
    bones = [*median_points()]
    good = [_outcome(femurs, b, _clicked(b, draw)) for b in femurs.some(bones) for draw in (0, 1)]
    by_kind, refused = defaultdict(list), 0
    for bone in femurs.some(bones[::2]):
        for kind, points, side in _bad_starts(bone):
            try:
                by_kind[kind].append(_outcome(femurs, bone, points, side))
            except InputError:
                refused += 1
    for kind, outcomes in by_kind.items():
        failed = _distrust(outcomes, failed=True)
        counts = f"{len(outcomes)}, {len(failed)}, {sum(failed)}"
        yield Result(f"{kind}: fits, failed, caught", counts)
    yield Result("Bad starts refused with a message, and not counted", str(refused))

    bad = [outcome for outcomes in by_kind.values() for outcome in outcomes]
    failed, recovered = _distrust(bad, failed=True), _distrust(bad, failed=False)
    yield at_least("Bad starts that fail", len(failed), _ENOUGH_FAILURES, decimals=0)
    yield at_least("  untrusted", 100 * np.mean(failed), 90, "%", 1)
    yield Result("Bad starts that recover: untrusted", f"{sum(recovered)} of {len(recovered)}")
    sound = _distrust(good, failed=False)
    yield Result("Good starts that end well", f"{len(sound)} of {len(good)}")
    yield at_most("  untrusted", 100 * np.mean(sound), 5, "%", 1)


def _clicked(bone, draw=0):
    return np.array([*clicks(bone, ALONG_THE_BONE, draw).values()])


def _bad_starts(bone):
    """Each as (its kind, the head, trochanter and two epicondyles, the side that is given)."""
    points, random = _clicked(bone), np.random.default_rng([*bone.encode()])
    middle, at_hip = points.mean(axis=0), np.array([[1], [1], [0], [0]])
    up = _unit(points[:2].mean(axis=0) - middle)

    for size in (15, 30, 50, 80):
        yield f"Shifted by {size} mm", points + size * _unit(random.normal(size=3)), None
    for degrees in (60, 180):
        turn = Rotation.from_rotvec(degrees * up, degrees=True)
        yield f"Turned by {degrees}° about the shaft", middle + turn.apply(points - middle), None
    onto_hip_bone = hip_beside(bone).centre - points[0]
    yield "Upper two on the hip bone", points + at_hip * onto_hip_bone, None
    yield "Lower two 80 mm up the shaft", points + (1 - at_hip) * 80 * up, None
    other_side = "left" if side_of(bone) == "right" else "right"
    yield "The wrong side given", points, other_side
    yield "Mirrored, as for the wrong side", middle + (points - middle) * [-1, 1, 1], other_side
    stray = np.outer(random.permutation([1, 0, 0, 0]), 50 * _unit(random.normal(size=3)))
    yield "One stray by 50 mm", points + stray, None


def _outcome(femurs, bone, points, side=None):
    """How far off the fit ends, and whether it is trusted."""
    image = femurs.phantom(bone)
    index = image.index_to_lps.inverse()(points).clip(0, np.array(image.size) - 1)
    named = dict(zip(ALONG_THE_BONE, image.index_to_lps(index), strict=True))
    fit = fit_patient(
        femurs.stranger_to(bone).condition(), PatientData(points=named, images=[image], side=side)
    )
    return surface_distance(fit.mesh, femurs.surface(bone)), fit.trusted


def _distrust(outcomes, *, failed):
    """For each fit that failed, or each that did not, whether it was untrusted."""
    return [not trusted for error, trusted in outcomes if (error > _OFF) == failed]


def _unit(vector):
    return vector / np.linalg.norm(vector)
