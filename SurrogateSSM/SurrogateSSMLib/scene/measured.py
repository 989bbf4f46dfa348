"""The result of measuring a node."""

from __future__ import annotations

from dataclasses import dataclass

import slicer

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.fitting.result import Status
from surrogate_ssm.workflows.measure import MeasuredShape
from SurrogateSSMLib.scene.appearance import outline
from SurrogateSSMLib.scene.markups import write_points
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.surfaces import write_surface

MEASURED_SURFACE, MEASURED_LANDMARKS = "MeasuredSurface", "MeasuredLandmarks"


@dataclass(frozen=True, kw_only=True)
class Measured:
    """The numbers of ``surrogate-ssm measure``, and two nodes that the next measurement reuses."""

    measurements: dict[str, float]
    status: dict[str, Status]
    intervals95: dict[str, tuple[float, float]]
    side: Side | None
    surfaceError: float
    plausibility: float
    warnings: tuple[str, ...]
    surfaceNode: slicer.vtkMRMLModelNode
    landmarksNode: slicer.vtkMRMLMarkupsFiducialNode


def show_measured(outputs: Outputs, shape: MeasuredShape) -> Measured:
    """The model's mesh and landmarks, lying on the shape."""
    (surface,) = outputs.provide(
        MEASURED_SURFACE,
        "vtkMRMLModelNode",
        [f"SSM surface of {shape.id}"],
        lambda new: outline(new, (1.0, 0.75, 0.35), opacity=0.5, width=2),
    )
    (landmarks,) = outputs.provide(
        MEASURED_LANDMARKS,
        "vtkMRMLMarkupsFiducialNode",
        [f"SSM landmarks of {shape.id}"],
        lambda new: new.SetLocked(True),
    )
    write_surface(surface, shape.mesh)
    write_points(landmarks, shape.landmarks, shape.status)
    return Measured(
        measurements=shape.measurements,
        status=shape.status,
        intervals95=shape.intervals95,
        side=shape.side,
        surfaceError=shape.surface_error,
        plausibility=shape.plausibility,
        warnings=shape.warnings,
        surfaceNode=surface,
        landmarksNode=landmarks,
    )
