"""The hippocampus in real MRI crops, with no clicks, from a default build on 60 cases.

Training takes the first 60 cases whose person's number divides by three. Some of the people with
remainder one were used to develop the method; those with remainder two never were.
"""

import csv

import numpy as np

import surrogate_ssm
from real_data import DATA
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.geometry.masks.labelmap import rasterise
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.files import read_volume

from .comparison import dice, voxels_in
from .results import Result, at_least, figure

_FOLDER = DATA / "hippocampus-msd"
_IMAGES, _LABELS = _FOLDER / "images", _FOLDER / "labels"
_SPOILS = {
    "Negated images": np.negative,
    "Shuffled voxels": lambda voxels: np.random.default_rng(0).permuted(voxels),
}


def run(femurs):
    with (_FOLDER / "subjects.csv").open(newline="") as file:
        people = {f"{row['id']}.nii.gz": int(row["person"]) for row in csv.DictReader(file)}
    training = femurs.some([case for case in people if people[case] % 3 == 0][:60], 8)
    known = {people[case] for case in training}
    model = surrogate_ssm.build(
        [_LABELS / case for case in training], labels=[1, 2], images=_IMAGES
    )
    others = femurs.some((case for case in people if people[case] not in known), 3)
    outcomes = {case: _segmented(model, case) for case in others}

    yield figure("Training cases", len(training), decimals=0)
    yield from _judged("All other people", [*outcomes.values()])
    unseen = [outcomes[case] for case in others if people[case] % 3 == 2]
    yield from _judged("People never seen in development", unseen)
    for label, spoil in _SPOILS.items():
        trusted = [_trusts(model, case, spoil) for case in others[::10]]
        yield Result(f"{label}: trusted", f"{sum(trusted)} of {len(trusted)}")


def _segmented(model, case):
    image = read_volume(_IMAGES / case)
    fit = fit_patient(model.condition(), PatientData(images=[image]))
    return dice(rasterise(fit.mesh, image).voxels > 0, voxels_in(_LABELS / case) > 0), fit.trusted


def _trusts(model, case, spoil):
    image = read_volume(_IMAGES / case)
    spoiled = Volume(spoil(image.voxels.astype(float)), image.index_to_lps)
    return fit_patient(model.condition(), PatientData(images=[spoiled])).trusted


def _judged(label, outcomes):
    scores, trusted = np.transpose(outcomes)
    yield at_least(f"{label}, {len(scores)} cases: mean Dice", scores.mean(), 0.885, decimals=4)
    yield at_least("  cases with a Dice of 0.82 or more", 100 * np.mean(scores >= 0.82), 95, "%", 1)
    yield figure("  worst", scores.min(), decimals=3)
    yield figure("  trusted", 100 * trusted.mean(), "%", 1)
