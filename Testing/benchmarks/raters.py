"""The landmarks that five raters placed, four times each, on one femur of each person."""

import csv
from collections import defaultdict
from functools import cache

import numpy as np

from real_data import DATA

from .comparison import sphere_centre

AT_THE_HIP = ("head_centre", "SGT", "LT")
ALONG_THE_BONE = ("SFH", "SGT", "MEC", "LEC")
_HEAD = ("SFH", "AFH", "LFH", "PFH", "MFH", "IFH")
_CLICK_ERROR = 2.0  # mm, along each axis


@cache
def median_points():
    """The median of all 20 trials: {bone: {landmark: point}}."""
    return {bone: points for (bone,), points in _read("landmarks_median.csv").items()}


def clicks(bone, names, draw=0):
    """The median points with 2 mm of Gaussian error along each axis, the same in every run."""
    points = median_points()[bone]
    points = points | {"head_centre": sphere_centre([points[name] for name in _HEAD])}
    random = np.random.default_rng([draw, *bone.encode()])
    return {name: random.normal(points[name], _CLICK_ERROR) for name in names}


def trials_against_others():
    """Each trial as (bone, its points, the median points of the other four raters)."""
    trials = _read("landmarks_all.csv", "rater", "trial")
    for (bone, rater, _), points in trials.items():
        others = [each for key, each in trials.items() if key[0] == bone and key[1] != rater]
        medians = {name: np.median([each[name] for each in others], axis=0) for name in points}
        yield bone, points, medians


def distances(points, reference):
    """From each landmark of the reference to its namesake."""
    return [np.linalg.norm(points[name] - point) for name, point in reference.items()]


def _read(name, *columns):
    groups = defaultdict(dict)
    with (DATA / "vsd-femur" / name).open(newline="") as file:
        for row in csv.DictReader(file):
            key = (f"{row['id']}_{row['side']}", *(row[column] for column in columns))
            groups[key][row["landmark"]] = np.array([float(row[axis]) for axis in "xyz"])
    return groups
