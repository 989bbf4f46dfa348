"""Writing a model's modes to a folder."""

import re
from pathlib import Path

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.model.distribution import DEVIATIONS
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.workflows.folders import clear_own_files
from surrogate_ssm.workflows.provenance import shape_writer

_OWN_FILES = re.compile(r"mode_\d+_(minus|plus)\.ply")


def write_modes(model: ShapeModel, modes: Floats, folder: Path, side: Side | None) -> None:
    """The mean, with how far each of `ShapeModel.modes` moves it, and the shapes at ±2σ."""
    write, mean = shape_writer(model.condition(), side, folder), model.space.mean
    moved = {f"mode_{n}_mm": DEVIATIONS * length(mode) for n, mode in enumerate(modes, 1)}
    write("modes.vtp", mean, **moved)
    clear_own_files(folder, _OWN_FILES)
    for number, mode in enumerate(modes, 1):
        write(f"mode_{number}_minus.ply", mean - DEVIATIONS * mode)
        write(f"mode_{number}_plus.ply", mean + DEVIATIONS * mode)
