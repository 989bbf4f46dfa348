"""The result of measuring a node."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import slicer

from surrogate_ssm.workflows.measure import COMPLETED
from SurrogateSSMLib.scene.appearance import outline
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.results.common import (
    Latest,
    StoredFindings,
    show_landmarks,
    write_result,
)

MEASURED_SURFACE, MEASURED_LANDMARKS = "MeasuredSurface", "MeasuredLandmarks"


@dataclass(frozen=True, kw_only=True)
class LastMeasured(StoredFindings):
    """The part of `Measured` that is not in nodes."""

    surfaceError: float = 0.0
    plausibility: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Measured(LastMeasured):
    """The numbers of ``surrogate-ssm measure``, and two nodes that the next measurement reuses."""

    surfaceNode: slicer.vtkMRMLModelNode
    landmarksNode: slicer.vtkMRMLMarkupsFiducialNode | None


def read_measured(outputs: Outputs) -> Measured | None:
    """Read the scene's last measured shape, unless its surface was deleted."""
    if (surface := outputs.only(MEASURED_SURFACE)) is None:
        return None
    return Measured(
        **vars(LastMeasured.read(outputs.parameters)),
        surfaceNode=surface,
        landmarksNode=outputs.only(MEASURED_LANDMARKS),
    )


def show_measured(
    outputs: Outputs, summary: Mapping[str, Any], folder: Path, name: str, evidence: str
) -> Measured:
    """Show the model's mesh and landmarks on a shape, from the summary and files of it."""
    found = LastMeasured.of(
        summary,
        evidence=[evidence],
        surfaceError=summary["surface_error"],
        plausibility=summary["plausibility"],
    )
    completed = folder / COMPLETED / f"{summary['id']}.vtp"
    (surface,) = outputs.provide(
        MEASURED_SURFACE,
        "vtkMRMLModelNode",
        [f"SSM surface of {name}"],
        lambda new: outline(new, (1.0, 0.75, 0.35), opacity=0.5, width=2),
        trusted=found.trusted,
    )
    write_result(surface, completed if completed.exists() else folder / f"{summary['id']}.ply")
    landmarks = show_landmarks(
        outputs, MEASURED_LANDMARKS, f"SSM landmarks of {name}", found, summary["landmarks"]
    )
    found.write(outputs.parameters)
    Latest(measured=True).write(outputs.parameters)
    return Measured(**vars(found), surfaceNode=surface, landmarksNode=landmarks)
