"""Where the real data lies. It is not part of the project, whose licence it does not share."""

import csv
import os
from collections import defaultdict
from pathlib import Path

DATA = Path(os.environ.get("SURROGATE_SSM_DATA", Path(__file__).parents[2] / "shared" / "data"))


def real_ct_clicks():
    """For each of the four CTs of a whole femur, its five clicks."""
    cases = defaultdict(dict)
    with (DATA / "real-ct" / "clicks.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            case = row["file"].removesuffix(".nii.gz")
            cases[case][row["landmark"]] = [float(row[axis]) for axis in "xyz"]
    return cases


def clinical_hips():
    """Each whole hip in a routine CT, by name: its file, its side and its rough centre."""
    example = DATA / "totalseg-example-ct" / "ct.nii.gz"
    hips = {"totalseg-example-ct right": (example, "right", [-86.0, -145.0, 128.0])}
    with (DATA / "clinical-ct" / "cases.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            if row["in_view"] == "hip" and "cut" not in row["note"]:
                centre = [float(row[f"head_{axis}"]) for axis in "xyz"]
                name = f"{row['file'].removesuffix('.nii.gz')} {row['side']}"
                hips[name] = DATA / "clinical-ct" / row["file"], row["side"], centre
    return hips
