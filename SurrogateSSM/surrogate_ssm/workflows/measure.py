"""Measuring new shapes with a model's landmarks and definitions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.population import correspond
from surrogate_ssm.correspondence.quality import complaint
from surrogate_ssm.correspondence.registration import Registered
from surrogate_ssm.correspondence.shape_set import ShapeSet, ShapeSource
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.io.landmarks import write_points
from surrogate_ssm.io.meshes import write_mesh
from surrogate_ssm.io.tables import write_table
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.model.sides import own_side
from surrogate_ssm.progress import Progress, silent
from surrogate_ssm.workflows.folders import provenance
from surrogate_ssm.workflows.sources import AnyPath, shape_sources

_IMPLAUSIBLE = 1e-4


@dataclass(frozen=True, eq=False)
class MeasuredShape:
    """The model's ``mesh`` and ``landmarks`` on a shape, in that shape's own frame."""

    id: str
    file: str
    side: Side | None
    mesh: Mesh
    landmarks: dict[str, Floats]
    measurements: dict[str, float]
    surface_error: float
    plausibility: float
    warnings: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        """Its entry in what ``surrogate-ssm measure --json`` prints."""
        return {
            "id": self.id,
            "file": self.file,
            "side": self.side,
            "landmarks": {name: point.tolist() for name, point in self.landmarks.items()},
            "measurements": self.measurements,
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
    return measure_from(model, shape_sources(shapes, labels, segments), progress)


def measure_from(
    model: ShapeModel, sources: Sequence[ShapeSource], progress: Progress = silent
) -> list[MeasuredShape]:
    """`measure`, for shapes from anywhere."""
    shapes = ShapeSet(sources, progress)
    found = correspond(shapes, "auto", model.mean_mesh, None, progress)
    return [
        _measured(model, source, fit, shapes.notes.get(index))
        for index, (source, fit) in enumerate(zip(sources, found.fits, strict=True))
    ]


def write_measured(model: ShapeModel, shapes: Sequence[MeasuredShape], folder: Path) -> None:
    """Each shape's mesh and landmarks, and one table of all their measurements."""
    for shape in shapes:
        write_mesh(folder / f"{shape.id}.ply", shape.mesh, comment=provenance(model))
        if shape.landmarks:
            write_points(folder / f"{shape.id}.mrk.json", shape.landmarks)
    header = ["id", "side", *model.definitions.of("measurements"), "surface_error", "plausibility"]
    rows = [
        [each.id, each.side, *each.measurements.values(), each.surface_error, each.plausibility]
        for each in shapes
    ]
    write_table(folder / "measurements.csv", header, rows)


def _measured(
    model: ShapeModel, source: ShapeSource, fit: Registered, note: str | None
) -> MeasuredShape:
    plausibility = model.plausibility(fit.on_template_side)
    warnings = [
        note,
        complaint(source.id, fit, model.mean_mesh, model.training.usual_error or np.inf),
    ]
    if plausibility < _IMPLAUSIBLE:
        warnings.append(f"{source.id} is unlike the model's shapes. Check its landmarks by eye.")
    return MeasuredShape(
        source.id,
        source.origin,
        own_side(model.side, fit.mirrored),
        fit.mesh(model.mean_mesh),
        model.locate(fit.vertices),
        model.measure(fit.on_template_side),
        fit.surface_error,
        plausibility,
        tuple(filter(None, warnings)),
    )
