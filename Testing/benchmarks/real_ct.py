"""Real CTs, with the model of the 35 femurs, which holds none of these people."""

import csv
from collections import defaultdict

import numpy as np

from real_data import DATA
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.geometry.labelmap import rasterise
from surrogate_ssm.io.images import read_volume
from surrogate_ssm.io.shapes import read_shape

from .comparison import dice, sphere_centre, voxels_in
from .raters import AT_THE_HIP
from .results import Result, at_least, figure, holds

_WHOLE, _PELVIS = DATA / "real-ct", DATA / "totalseg-example-ct"
_CLICKS = {
    "Five clicks": (*AT_THE_HIP, "MEC", "LEC"),
    "Three at the hip": AT_THE_HIP,
    "Head centre and epicondyles": ("head_centre", "MEC", "LEC"),
}
_NOT_LABELLED = 255
_LABELS = {"left": 1, "right": 2}
_HEAD_WIDTH, _TROCHANTER_WIDTH, _ABOVE_THE_CUT = 30, 25, 3  # mm


def run(femurs):
    yield from _whole_femurs(femurs)
    yield from _pelvis(femurs.model.condition())


def _whole_femurs(femurs):
    """No side is given."""
    clicked = dict(femurs.some(_clicked().items()))
    images = {case: read_volume(_WHOLE / f"{case}.nii.gz") for case in clicked}
    unet = [_dice(case, voxels_in(_WHOLE / f"{case}-unet-prediction.nii.gz")) for case in clicked]
    yield figure("U-Net: mean Dice on the labelled slices", np.mean(unet), decimals=3)
    yield _each(unet)
    for label, names in _CLICKS.items():
        scores, trusted = [], 0
        for case, image in images.items():
            points = {name: clicked[case][name] for name in names}
            fit = fit_patient(femurs.model.condition(), points=points, images=[image])
            scores.append(_dice(case, rasterise(fit.mesh, image).voxels))
            trusted += fit.trusted
        yield at_least(f"{label}: mean Dice", np.mean(scores), 0.945, decimals=4)
        yield at_least("  worst", min(scores), 0.93, decimals=3)
        yield _each(scores)
        yield Result("  trusted", f"{trusted} of {len(scores)}")


def _pelvis(patient):
    """Two clicks, and the side."""
    image = read_volume(_PELVIS / "ct.nii.gz")
    right, left = (
        fit_patient(patient, points=_from_label_map(side), images=[image], side=side)
        for side in ("right", "left")
    )
    truth = voxels_in(_PELVIS / "femur_labels.nii.gz") == _LABELS["right"]
    score = dice(rasterise(right.mesh, image).voxels > 0, truth)
    yield at_least("Pelvis CT, 50 mm of the right femur: Dice", score, 0.88, decimals=3)
    yield Result("  trusted", "yes" if right.trusted else "no")
    yield holds("Pelvis CT: the left femur, with its nail, is not trusted", not left.trusted)


def _from_label_map(side):
    """The centre of a sphere fitted to the most medial 30 mm, and the top of the lateral 25 mm."""
    points = read_shape(_PELVIS / "femur_labels.nii.gz", [_LABELS[side]]).vertices
    points = points[points[:, 2] > points[:, 2].min() + _ABOVE_THE_CUT]
    lateral = points[:, 0] * (1 if side == "left" else -1)
    head = points[lateral < lateral.min() + _HEAD_WIDTH]
    trochanter = points[lateral > lateral.max() - _TROCHANTER_WIDTH]
    return {"head_centre": sphere_centre(head), "SGT": trochanter[trochanter[:, 2].argmax()]}


def _clicked():
    cases = defaultdict(dict)
    with (_WHOLE / "clicks.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            case = row["file"].removesuffix(".nii.gz")
            cases[case][row["landmark"]] = [float(row[axis]) for axis in "xyz"]
    return cases


def _dice(case, labels):
    reference = voxels_in(_WHOLE / f"{case}-sparse-reference.nii.gz")
    labelled = reference != _NOT_LABELLED
    return dice(labels[labelled] > 0, reference[labelled] > 0)


def _each(scores):
    return Result("  each case", ", ".join(f"{score:.3f}" for score in scores))
