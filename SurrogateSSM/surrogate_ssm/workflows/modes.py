"""Writing a model's modes to a folder."""

from pathlib import Path

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Floats
from surrogate_ssm.conditioning.distribution import DEVIATIONS
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.io.outputs import output_folder
from surrogate_ssm.reports.findings import shape_writer
from surrogate_ssm.shape_model import ShapeModel

_MOVEMENT = "modes.vtp"


def write_modes(
    model: ShapeModel, modes: Floats, out: Path, side: Side | None, overwrite: bool
) -> None:
    """The mean, with how far each of `ShapeModel.modes` moves it, and the shapes at ±2σ."""
    files, mean = mode_files(len(modes)), model.space.mean
    moved = {f"mode_{n}_mm": DEVIATIONS * length(mode) for n, mode in enumerate(modes, 1)}
    with output_folder(out, "modes", [_MOVEMENT, *files], overwrite=overwrite) as folder:
        write = shape_writer(model.condition(), side, folder)
        write(_MOVEMENT, mean, **moved)
        for name, (mode, deviations) in files.items():
            write(name, mean + deviations * modes[mode])


def mode_files(count: int) -> dict[str, tuple[int, float]]:
    """By its name, each file's mode, counted from 0, and how many SD along that it lies."""
    return {
        f"mode_{mode + 1}_{end}.ply": (mode, deviations)
        for mode in range(count)
        for end, deviations in (("minus", -DEVIATIONS), ("plus", DEVIATIONS))
    }
