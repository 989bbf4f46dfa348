"""Real CTs, with the model of the 35 femurs, which holds none of these people."""

import numpy as np

from patients import face_down, padded_below, thickened
from real_data import DATA, real_ct_clicks
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.geometry.masks.labelmap import rasterise
from surrogate_ssm.io.images.files import read_volume
from surrogate_ssm.io.shapes import read_shape

from .comparison import dice, sphere_centre, voxels_in
from .raters import AT_THE_HIP
from .results import Result, at_least, at_most, between, figure, holds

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
    patient, clicked = femurs.model.condition(), dict(femurs.some(real_ct_clicks().items()))
    images = {case: read_volume(_WHOLE / f"{case}.nii.gz") for case in clicked}
    fits = {
        x: fit_patient(patient, PatientData(points=clicked[x], images=[images[x]])) for x in clicked
    }
    yield from _overlap(patient, clicked, images)
    yield between("002 ends at its joint space", _length(fits["hfvalid-002"]), 407, 413, "mm", 1)
    yield from _thick_slices(fits, images)
    yield from _padding(fits, images)
    yield from _prone(fits, images)
    yield from _pelvis(patient)


def _overlap(patient, clicked, images):
    """No side is given."""
    unet = [
        sparse_dice(case, voxels_in(_WHOLE / f"{case}-unet-prediction.nii.gz")) for case in clicked
    ]
    yield figure("U-Net: mean Dice on the labelled slices", np.mean(unet), decimals=3)
    yield _each(unet)
    for label, names in _CLICKS.items():
        scores, trusted = [], 0
        for case, image in images.items():
            points = {name: clicked[case][name] for name in names}
            fit = fit_patient(patient, PatientData(points=points, images=[image]))
            scores.append(sparse_dice(case, rasterise(fit.mesh, image).voxels))
            trusted += fit.trusted
        yield at_least(f"{label}: mean Dice", np.mean(scores), 0.945, decimals=4)
        yield at_least("  worst", min(scores), 0.93, decimals=3)
        yield _each(scores)
        yield Result("  trusted", f"{trusted} of {len(scores)}")


def _thick_slices(fits, images):
    pairs = [(fits[x], _again(fits[x], thickened(images[x], n))) for n in (2, 3) for x in fits]
    moves = [abs(_length(thick) - _length(thin)) for thin, thick in pairs]
    yield at_most("At 4 and 6 mm slices: mean change of length", np.mean(moves), 2.5, "mm")
    yield figure("  worst", max(moves), "mm")
    yield from _verdicts(pairs)


def _padding(fits, images):
    pairs = [
        (fit, _again(fit, padded_below(images[x], fit.mesh.vertices[:, 2].min() + 15, value)))
        for x, fit in fits.items()
        for value in (-1024, -3024)
    ]
    predicted = all("femur_length" in cut.predicted for _, cut in pairs)
    yield holds("With the last 15 mm padded: length is predicted", predicted)
    yield from _verdicts(pairs)


def _prone(fits, images):
    right = []
    for case, fit in fits.items():
        for names in (_CLICKS["Head centre and epicondyles"], ["head_centre"]):
            seen = face_down(images[case], {name: fit.clicks.points[name] for name in names})
            right.append(fit_patient(fit.patient, PatientData(**seen)).side == fit.side)
    yield holds("Turned face down, from three clicks or one: the same side", all(right))


def _again(fit, image):
    return fit_patient(fit.patient, PatientData(points=fit.clicks.points, images=[image]))


def _length(fit):
    return fit.measurements["femur_length"]


def _verdicts(pairs):
    """Of each fit to a poorer image, against the fit to the image as it is."""
    trusted = [(best, poor) for best, poor in pairs if poor.trusted]
    held = [
        low <= best.measurements[name] <= high
        for best, poor in trusted
        for name, (low, high) in poor.intervals95.items()
    ]
    yield at_least("  trusted", 100 * len(trusted) / len(pairs), 75, "%", 0)
    yield at_least("  their intervals that hold the first value", 100 * np.mean(held), 100, "%", 0)


def _pelvis(patient):
    """Two clicks, and the side."""
    image = read_volume(_PELVIS / "ct.nii.gz")
    right, left = (
        fit_patient(patient, PatientData(points=_from_label_map(side), images=[image], side=side))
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


def sparse_dice(case, labels):
    """Against a whole femur's reference, on the slices that it labels."""
    reference = voxels_in(_WHOLE / f"{case}-sparse-reference.nii.gz")
    labelled = reference != _NOT_LABELLED
    return dice(labels[labelled] > 0, reference[labelled] > 0)


def _each(scores):
    return Result("  each case", ", ".join(f"{score:.3f}" for score in scores))
