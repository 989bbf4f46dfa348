"""Writing a conditional distribution to a folder."""

import re
from collections.abc import Mapping
from pathlib import Path

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.io.landmarks import write_points
from surrogate_ssm.io.sequence_file import write_sequence
from surrogate_ssm.io.tables import write_table
from surrogate_ssm.model.distribution import DEVIATIONS, ShapeDistribution
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.model.values import Value
from surrogate_ssm.progress import Progress
from surrogate_ssm.workflows.folders import clear_own_files
from surrogate_ssm.workflows.provenance import provenance, shape_writer

_MODES = 3
_OWN_FILES = re.compile(
    r"sample_\d{4,}\.ply|mode_\d_(minus|plus)\.ply|samples\.csv|landmarks\.mrk\.json"
    r"|sweep\.(csv|seq\.mrb)"
)


def write_distribution(
    patient: ShapeDistribution,
    folder: Path,
    *,
    samples: int,
    seed: int,
    side: Side | None,
    progress: Progress,
) -> None:
    """The mean with its uncertainty and landmarks, the first modes, and the samples."""
    model = patient.model
    write = shape_writer(patient, side, folder)
    mean = patient.mean_shape()
    write("mean.ply", mean)
    clear_own_files(folder, _OWN_FILES)
    write("uncertainty.vtp", mean, uncertainty_mm=patient.uncertainty())
    if points := model.locate(model.to_side(side)(mean)):
        write_points(folder / "landmarks.mrk.json", points, dict.fromkeys(points, "predicted"))
    for mode in range(min(_MODES, len(patient.variances))):
        write(f"mode_{mode + 1}_minus.ply", patient.mode_shape(mode, -DEVIATIONS))
        write(f"mode_{mode + 1}_plus.ply", patient.mode_shape(mode, DEVIATIONS))
    if not samples:
        return
    names = [f"sample_{number:04}.ply" for number in range(1, samples + 1)]
    vectors = patient.sample_vectors(samples, seed)
    for index in progress(range(samples), "Writing samples"):
        write(names[index], patient.vectors.shapes(vectors[index]))
    measured = patient.sample_measurements(samples, seed)
    rows = zip(names, patient.sample_plausibility(samples, seed), *measured.values(), strict=True)
    write_table(folder / "samples.csv", ["file", "plausibility", *measured], rows)


def write_sweep(
    model: ShapeModel,
    name: str,
    swept: Mapping[Value, ShapeDistribution],
    folder: Path,
    side: Side | None,
) -> None:
    """The mean for each of a surrogate's values as a Slicer sequence, and a table of them."""
    surrogate, to_side = model.surrogate(name), model.to_side(side)
    means = {value: each.mean_shape() for value, each in swept.items()}
    frames = (
        (
            x,
            model.mean_mesh.with_vertices(mean).transformed(to_side),
            {"uncertainty_mm": swept[x].uncertainty()},
        )
        for x, mean in means.items()
    )
    write_sequence(
        folder / "sweep.seq.mrb", frames, surrogate.name, surrogate.unit, provenance(model)
    )
    rows = ([x, *model.measure(mean).values()] for x, mean in means.items())
    header = [f"given {surrogate.name}", *model.definitions.of("measurements")]
    write_table(folder / "sweep.csv", header, rows)
