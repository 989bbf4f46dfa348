"""Measuring new shapes with a model's landmarks and definitions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.population import as_given, fitted
from surrogate_ssm.correspondence.quality import complaint
from surrogate_ssm.correspondence.registration import Registered
from surrogate_ssm.correspondence.shape_set import ShapeSet, ShapeSource
from surrogate_ssm.correspondence.survey import with_twins_apart
from surrogate_ssm.correspondence.trimming import to_template
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.partial import PartialSurface
from surrogate_ssm.fitting.result import Status
from surrogate_ssm.fitting.whole import as_partial, as_whole
from surrogate_ssm.geometry.affine import mirroring
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.repair import pieces
from surrogate_ssm.io.landmarks import write_points
from surrogate_ssm.io.meshes import write_mesh
from surrogate_ssm.io.names import identify
from surrogate_ssm.io.tables import write_table
from surrogate_ssm.model.parts import require_one_part
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.progress import Progress, afresh, silent
from surrogate_ssm.workflows.findings import detail_cells, detail_columns, scalars_of
from surrogate_ssm.workflows.folders import provenance
from surrogate_ssm.workflows.sources import AnyPath, shape_sources

COMPLETED = "completed"
"""A folder of its own, so that the meshes beside it can be given to ``build``."""

_IMPLAUSIBLE = 1e-4
_TABLE = "measurements.csv"


@dataclass(frozen=True, eq=False)
class MeasuredShape:
    """The model's ``mesh`` and ``landmarks`` on a shape, in that shape's own frame.

    ``warnings`` include the ``reasons`` for distrust. If the shape was only a part, ``scalars``
    say at each vertex whether it was seen, and how uncertain it is.
    """

    id: str
    file: str
    side: Side | None
    mirrored: bool
    mesh: Mesh
    landmarks: dict[str, Floats]
    measurements: dict[str, float]
    status: dict[str, Status]
    predicted: list[str]
    intervals95: dict[str, tuple[float, float]]
    surface_error: float
    plausibility: float
    reasons: tuple[str, ...]
    warnings: tuple[str, ...]
    scalars: dict[str, Floats]

    @property
    def trusted(self) -> bool:
        """Whether there are no ``reasons`` for distrust."""
        return not self.reasons

    @property
    def faults(self) -> tuple[str, ...]:
        """The reasons that are about the fit, and not about how usual the shape is."""
        return self.reasons[:-1] if self.plausibility < _IMPLAUSIBLE else self.reasons

    def summary(self) -> dict[str, Any]:
        """Its entry in what ``surrogate-ssm measure --json`` prints."""
        return {
            "id": self.id,
            "file": self.file,
            "trusted": self.trusted,
            "reasons": list(self.reasons),
            "side": self.side,
            "landmarks": {name: point.tolist() for name, point in self.landmarks.items()},
            "measurements": self.measurements,
            "intervals95": {name: list(ends) for name, ends in self.intervals95.items()},
            "status": self.status,
            "predicted": self.predicted,
            "surface_error": self.surface_error,
            "plausibility": self.plausibility,
        }


def measure(
    model: ShapeModel,
    shapes: AnyPath | Iterable[AnyPath],
    *,
    labels: Sequence[int] = (),
    segments: Sequence[str] = (),
    progress: Progress = silent,
) -> list[MeasuredShape]:
    """Put the model's mesh on the surfaces or label maps in some files and folders."""
    return measure_from(model, shape_sources(shapes, labels, segments, like=model), progress)


def measure_from(
    model: ShapeModel,
    sources: Sequence[ShapeSource],
    progress: Progress = silent,
    *,
    split: bool = True,
) -> list[MeasuredShape]:
    """`measure`, for shapes from anywhere. With ``split``, one of both sides gives two."""
    shapes, template = ShapeSet(sources, progress), model.mean_mesh
    if not (found := as_given(shapes, "auto", template, None)):
        require_one_part(model, "Measuring a shape that is not in correspondence")
        if len(pieces(template)) > 1:
            raise InputError(
                "The model has separate pieces, so it can only measure shapes that are in "
                "correspondence with it. Use the model of one piece."
            )
        if split:
            shapes = with_twins_apart(shapes, lambda name: identify(name).side, progress)
        if model.is_part:
            shapes = to_template(shapes, template, progress, afresh).shapes
        found = fitted(shapes, "surface", template, None, progress)
    return [
        _measured(model, shapes, index, found.fits[index])
        for index in progress(range(len(shapes)), "Measuring")
    ]


def summarise(model: ShapeModel, shapes: Sequence[MeasuredShape]) -> dict[str, Any]:
    """What ``surrogate-ssm measure --json`` prints."""
    return {
        "trusted": all(shape.trusted for shape in shapes),
        "reasons": [reason for shape in shapes for reason in shape.reasons],
        "synthetic": model.synthetic,
        "units": {name: model.surrogates[name].unit for name in shapes[0].measurements},
        "shapes": [shape.summary() for shape in shapes],
        "warnings": [warning for shape in shapes for warning in shape.warnings],
    }


def outputs_of(model: ShapeModel, sources: Sequence[ShapeSource], folder: Path) -> Iterator[Path]:
    """Every file that `write_measured` may write or remove. A source may hold both sides."""
    for source in sources:
        for side in ("", "_L", "_R"):
            mesh, completed, points = _files(folder, source.id + side)
            yield from (mesh, completed, points) if model.landmarks.names else (mesh, completed)
    yield folder / _TABLE


def write_measured(model: ShapeModel, shapes: Sequence[MeasuredShape], folder: Path) -> None:
    """Each shape's mesh and landmarks, and one table of all their measurements."""
    for shape in shapes:
        comment = provenance(model, shape.trusted)
        mesh, completed, points = _files(folder, shape.id)
        write_mesh(mesh, shape.mesh, comment=comment)
        if shape.scalars:
            write_mesh(completed, shape.mesh, scalars=shape.scalars, comment=comment)
        elif completed.is_file():
            completed.unlink()
        if shape.landmarks:
            write_points(points, shape.landmarks, shape.status)
    names = list(model.definitions.of("measurements"))
    details = detail_columns(names)
    rows = [
        [
            *(each.id, each.side, *each.measurements.values()),
            *(each.surface_error, each.plausibility),
            *detail_cells(names, each.status, each.intervals95),
            str(each.trusted).lower(),
        ]
        for each in shapes
    ]
    header = ["id", "side", *names, "surface_error", "plausibility", *details, "trusted"]
    write_table(folder / _TABLE, header, rows)


def _files(folder: Path, name: str) -> tuple[Path, Path, Path]:
    """For a shape's mesh, its completion and its landmarks."""
    return folder / f"{name}.ply", folder / COMPLETED / f"{name}.vtp", folder / f"{name}.mrk.json"


def _measured(
    model: ShapeModel, shapes: ShapeSet, index: int, registered: Registered
) -> MeasuredShape:
    source, error = shapes.sources[index], registered.surface_error
    if error and (fit := as_partial(model, registered, shapes.as_given(index))):
        known = PartialSurface(shapes.as_given(index), fit.estimate.latent)
        error = float(known.distances(fit.mesh).mean())
        note: str | None = (
            f"{source.id} is only {fit.share_seen:.0%} of a whole shape. The rest is predicted."
        )
        reasons, scalars = [f"{source.id}: {reason}" for reason in fit.reasons], scalars_of(fit)
    else:
        fit, usual = as_whole(model, registered), model.training.usual_error or np.inf
        note = shapes.notes.get(index)
        fault = complaint(source.id, registered, model.mean_mesh, usual)
        reasons, scalars = [fault] if fault else [], {}
    plausibility = model.plausibility(mirroring(fit.estimate.pose.mirrors)(fit.mesh.vertices))
    if plausibility < _IMPLAUSIBLE:
        reasons.append(f"{source.id} is unlike the model's shapes. Check its landmarks by eye.")
    return MeasuredShape(
        source.id,
        source.origin,
        fit.side,
        fit.estimate.pose.mirrors,
        fit.mesh,
        fit.landmarks,
        fit.measurements,
        dict.fromkeys(fit.status, "untrusted") if reasons else fit.status,
        fit.predicted,
        fit.intervals95,
        error,
        plausibility,
        tuple(reasons),
        tuple(filter(None, (note, *reasons))),
        scalars,
    )
