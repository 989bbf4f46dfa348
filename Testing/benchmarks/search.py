"""Finding bones in real CTs with no points and no side, with the model of the 35 femurs."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import SimpleITK as sitk

import surrogate_ssm
from patients import TURNS, between_heights, moved, with_prosthesis
from real_data import DATA, Bone, clinical_views, name_of, real_ct_clicks
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.masks.labelmap import rasterise
from surrogate_ssm.io.images.files import read_volume

from .child import cost_of
from .comparison import dice, voxels_in
from .femurs import hip_beside
from .real_ct import sparse_dice
from .results import Result, at_least, at_most, holds
from .timing import side_by_side

_PELVISES = ("pelvic-ref-002", "pelvic-ref-003")
_LABELS = {"left": 1, "right": 2}
_TO_FIND = ("hip", "knee", "whole")
_SERIES = 110  # mm of bone in a hip or a knee series
_SHORT = 28  # mm under the head's centre


def run(femurs):
    model, views = femurs.model, dict(femurs.some(clinical_views().items()))
    whole = dict(_from_five_clicks(femurs))
    yield from _as_from_clicks(model, whole)
    found = {file: _found(model, read_volume(file)) for file in views}
    yield from _clinical(views, found)
    yield from _against_the_network(found)
    for label, change in {**TURNS, "scaled by 0.8": Affine(0.8 * np.eye(3))}.items():
        yield from _changed(model, label, change, views, whole)
    yield from _parts_of_scans(model, whole)
    yield from _prostheses(model, found)
    yield from _hip_bones(femurs, found)
    yield from _cost(femurs)


def _found(model, *images):
    try:
        return {fit.side: fit for fit in surrogate_ssm.find(model, images)}
    except surrogate_ssm.InputError as error:
        if error.diagnostic.code != "not_found":
            raise
        return {}


def _from_five_clicks(femurs):
    for case, points in femurs.some(real_ct_clicks().items()):
        file = DATA / "real-ct" / f"{case}.nii.gz"
        yield file, surrogate_ssm.fit(femurs.model, points=points, image=file)


def _as_from_clicks(model, whole):
    right, overlaps, changes = 0, [], {"mm": [], "deg": []}
    for file, clicked in whole.items():
        image, case = read_volume(file), name_of(file)
        fit = surrogate_ssm.fit(model, image=image)
        right += fit.trusted and fit.side == clicked.side
        scores = [sparse_dice(case, rasterise(x.mesh, image).voxels) for x in (fit, clicked)]
        overlaps.append(scores)
        for name, unit in fit.summary()["units"].items():
            changes[unit].append(abs(fit.measurements[name] - clicked.measurements[name]))
    yield _all("Whole femurs: found on their side, and trusted", right, len(whole))
    yield Result(
        "  mean Dice, and from five clicks", "{:.4f}, {:.4f}".format(*np.mean(overlaps, 0))
    )
    yield at_most("  greatest change of Dice", np.ptp(overlaps, axis=1).max(), 0.003, decimals=4)
    yield at_most("  of a length", max(changes["mm"]), 1.5, "mm")
    yield at_most("  of an angle", max(changes["deg"]), 1.5, "deg")


def _clinical(views, found):
    misses = [
        np.linalg.norm(found[file][bone.side].landmarks["head_centre"] - bone.head)
        for file, bones in views.items()
        for bone in bones
        if bone.head and bone.side in found[file]
    ]
    yield from _counts("Clinical CTs", views, found)
    yield at_most("  head centres: greatest distance from the label", max(misses), 8, "mm", 1)
    for file, bones in views.items():
        verdicts = [f"{x.side} {_verdict(x)}" for x in found[file].values()] or ["not found"]
        shown = ", ".join(f"{x.side} {x.in_view}".strip() for x in bones) or "none"
        yield Result(f"    {name_of(file)}: {shown}", "; ".join(verdicts))


def _counts(label, views, found):
    wanted = [
        (x, bone.side) for x, bones in views.items() for bone in bones if bone.in_view in _TO_FIND
    ]
    there = [found[file][side] for file, side in wanted if side in found[file]]
    invented = [
        fit
        for file, bones in views.items()
        for fit in found[file].values()
        if not any(bone.side in (fit.side, "") for bone in bones)
    ]
    yield _all(f"{label}: hips and knees found on their side", len(there), len(wanted))
    yield Result("  trusted", f"{sum(fit.trusted for fit in there)} of {len(there)}")
    yield at_most("  femurs found where there is none", len(invented), 0, decimals=0)


def _against_the_network(found):
    """From the third slice of the network's labels upward, since it stops in the shaft."""
    scores = []
    for file in (x for x in found if name_of(x) in _PELVISES):
        image, labels = (
            read_volume(file),
            voxels_in(file.with_name(f"{name_of(file)}-network.nii.gz")),
        )
        for side, fit in found[file].items():
            theirs = labels == _LABELS[side]
            kept = slice(np.flatnonzero(theirs.any(axis=(1, 2)))[2], None)
            scores.append(dice(rasterise(fit.mesh, image).voxels[kept] > 0, theirs[kept]))
    yield at_least("Pelvises: mean Dice against the network", np.mean(scores), 0.945, decimals=4)
    yield Result("  each femur", ", ".join(f"{score:.3f}" for score in scores))


def _changed(model, label, change, views, whole):
    """The same voxels, under another map to the patient's frame."""
    views = views | {file: [Bone("whole", fit.side, None)] for file, fit in whole.items()}
    found = {file: _found(model, moved(read_volume(file), change)) for file in views}
    yield from _counts(f"All CTs, {label}", views, found)


def _parts_of_scans(model, whole):
    series, short, shafts = [], 0, 0
    for file, fit in whole.items():
        image, (low, high) = read_volume(file), np.percentile(fit.mesh.vertices[:, 2], [0, 100])
        hip, knee = (
            between_heights(image, high - _SERIES),
            between_heights(image, high=low + _SERIES),
        )
        if (own := _found(model, hip, knee).get(fit.side)) and own.trusted:
            series.append(own.measurements["femur_length"] - fit.measurements["femur_length"])
        cut = between_heights(image, fit.landmarks["head_centre"][2] - _SHORT)
        short += [*_found(model, cut)] == [fit.side]
        shaft = between_heights(image, low + _SERIES, high - 1.2 * _SERIES)
        shafts += any(each.trusted for each in _found(model, shaft).values())
    yield _all("A hip and a knee series: found and trusted", len(series), len(whole))
    yield at_most("  greatest change of length", max(map(abs, series)), 1.5, "mm")
    yield Result(f"Cut {_SHORT} mm under the head's centre: found", f"{short} of {len(whole)}")
    yield at_most("The shaft alone: trusted", shafts, 0, decimals=0)


def _prostheses(model, found):
    """Simulated: a stem, a head and a cup, with streaks, painted into each whole hip."""
    hips = [
        (x, fit)
        for x in found
        for fit in found[x].values()
        if fit.was_seen("head_diameter") and fit.trusted
    ]
    named, fitted = 0, 0
    for file, fit in hips:
        try:
            fits = surrogate_ssm.find(model, with_prosthesis(read_volume(file), fit.landmarks))
        except surrogate_ssm.InputError as error:
            named += "prosthesis" in error.diagnostic
            continue
        own = [each for each in fits if each.side == fit.side]
        fitted += len(own)
        said = own[0].reasons if own else fits[0].warnings
        named += "prosthesis" in [each.code for each in said]
    yield _all("Hips with a simulated prosthesis: reported as such", named, len(hips))
    yield Result("  the femur around it was found too", f"{fitted} of {len(hips)}")


def _hip_bones(femurs, found):
    """With a model of the same people's right hip bones."""
    bones = [hip_beside(f"{person}_R") for person in femurs.some(femurs.people, 8)]
    model = surrogate_ssm.build(bones, side="right")
    pelvises = [x for x in found if len(found[x]) == 2]
    fits = [fit for file in pelvises for fit in _found(model, read_volume(file)).values()]
    yield _all("Hip bones in whole pelvises: found", len(fits), 2 * len(pelvises))
    yield Result("  trusted", f"{sum(fit.trusted for fit in fits)} of {len(fits)}")
    elsewhere = ("neck-shoulders", "sts-008", "sts-025", "sts-047")
    others = (read_volume(DATA / "clinical-ct" / f"{name}.nii.gz") for name in elsewhere)
    yield holds("  none in shoulders, a shank or a knee", not any(_found(model, x) for x in others))


def _cost(femurs):
    file = DATA / "clinical-ct" / f"{_PELVISES[0]}.nii.gz"
    image, same = read_volume(file), sitk.ReadImage(file)
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    ours, smoothing = side_by_side(
        lambda: surrogate_ssm.fit(femurs.model, image=image, side="left"),
        lambda: sitk.SmoothingRecursiveGaussian(same, 2.0),
        rounds=3,
    )
    yield at_most("One femur in a whole pelvis: time", ours / smoothing, 10, "smoothings", 1)
    with TemporaryDirectory() as folder:
        surrogate_ssm.save(femurs.model, model := Path(folder) / "femur.ssm")
        peak = cost_of("fit", model, "--image", file, "--side", "left", "--out", f"{folder}/fit")[1]
    peak = (peak - image.voxels.nbytes) / 1e6
    yield at_most("  the command's peak memory, less the image", peak, 1000, "MB", 0)


def _verdict(fit):
    return "trusted" if fit.trusted else ", ".join(reason.code for reason in fit.reasons)


def _all(what, count, total):
    return Result(what, f"{count} of {total}", "all", count == total)
