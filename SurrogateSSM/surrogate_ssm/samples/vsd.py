"""The public femurs of the VSD full-body bone models, as their authors published them."""

import json
import re
from collections import defaultdict
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat

from surrogate_ssm.arrays import Floats, Ints
from surrogate_ssm.correspondence.shape_set import ShapeSource
from surrogate_ssm.geometry.affine import RAS_TO_LPS
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.io.fetch import Expected
from surrogate_ssm.io.points.placed_point import PlacedPoint
from surrogate_ssm.io.tables.files import Table, read_table

NAME = "vsd-femur"
_REPOSITORY = "MCM-Fischer/VSDFullBodyBoneModels"
_COMMIT = "3462cf7c91b19c93fd3594713e96e7c927ed5f47"
URL = f"https://raw.githubusercontent.com/{_REPOSITORY}/{_COMMIT}"
PAGE = f"https://github.com/{_REPOSITORY}/tree/{_COMMIT}"
"""Where a person finds the same files. The `URL` shows nothing in a browser."""
CREDIT = (
    "Made from the femurs of Fischer 2023 (Sci Data 10:763) and the landmarks of Fischer et al. "
    "2020 (Sci Rep 10:20859), at github.com/MCM-Fischer/VSDFullBodyBoneModels. "
    "Licence: CC BY-NC-SA 4.0, which allows no commercial use."
)

_WORKBOOK = "MATLAB/res/VSD_Subjects.xlsx"


@cache
def published() -> dict[str, Expected]:
    """The files, by their paths under the address."""
    listing = json.loads((files(__package__) / "vsd_files.json").read_bytes())
    return {name: Expected(*each) for name, each in listing.items()}


def femurs(folder: Path) -> list[ShapeSource]:
    """The femurs, with IDs like ``z001_L``. Three people have only one."""
    meshes = {
        path.stem + bone["name"].removeprefix("Femur"): bone["mesh"]
        for path in _under(folder, "Bones")
        for bone in _read(path, "B")
        if bone["name"].startswith("Femur") and len(bone["mesh"])
    }
    return [ShapeSource(name, partial(_mesh, **each), name) for name, each in meshes.items()]


def landmarks(folder: Path) -> list[PlacedPoint]:
    """The landmarks on one femur of each person: the median of five raters' four trials."""
    clicks: dict[tuple[str, str], list[Floats]] = defaultdict(list)
    for path in _under(folder, "ManualLandmarks"):
        for *trials, person, side in _read(path, "Results"):
            for label, position, _vertex in np.concatenate(trials):
                clicks[f"{person}_{side}", re.findall(r"\((\w+)\)", label)[0]].append(position)
    people = _people(folder)  # the raters' z024 is z013 again
    return [
        PlacedPoint(name, RAS_TO_LPS(np.median(positions, axis=0)), shape)
        for (shape, name), positions in clicks.items()
        if shape[:-2] in people
    ]


def subjects(folder: Path) -> Table:
    """The table of the people who have a femur, with height in centimetres and not metres."""
    table, people = read_table(folder / _WORKBOOK), _people(folder)
    rows = tuple(
        (person, age, sex, f"{100 * float(height):g}" if height else "", weight)
        for person, age, sex, weight, height, _comment in table.rows
        if person in people
    )
    return Table(NAME, ("id", "age (years)", "sex", "height (cm)", "weight (kg)"), rows)


def _mesh(vertices: Floats, faces: Ints) -> Mesh:
    return Mesh(RAS_TO_LPS(vertices), faces.astype(np.int64) - 1)


def _people(folder: Path) -> set[str]:
    return {path.stem for path in _under(folder, "Bones")}


def _under(folder: Path, part: str) -> list[Path]:
    return [folder / name for name in published() if name.startswith(part)]


def _read(path: Path, variable: str) -> Any:
    return loadmat(path, variable_names=[variable], simplify_cells=True)[variable]
