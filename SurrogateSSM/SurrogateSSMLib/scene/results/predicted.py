"""The parts that were predicted from others."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import slicer

from surrogate_ssm.reports.findings import UNCERTAINTY
from surrogate_ssm.workflows.predict import FORM_UNCERTAINTY
from SurrogateSSMLib.scene.appearance import Corner, colour_by, outline, ramp
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.results.common import write_result
from SurrogateSSMLib.scene.stored import Stored

PREDICTED_PARTS = "PredictedParts"

_PART = "SurrogateSSM.Part"


@dataclass(frozen=True, kw_only=True)
class LastPrediction(Stored):
    """The part of `Predicted` that is not in nodes."""

    evidence: Sequence[str] = ()
    given: Mapping[str, str] = field(default_factory=dict)
    parts: Mapping[str, Any] = field(default_factory=dict)
    side: str | None = None
    trusted: bool = True
    warnings: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Predicted(LastPrediction):
    """The numbers of ``surrogate-ssm predict``, and a model node for each part, by its name."""

    nodes: Mapping[str, slicer.vtkMRMLModelNode]

    @property
    def showsForm(self) -> bool:
        """Whether the colours leave out the uncertainty of the posture."""
        displays = filter(None, (node.GetDisplayNode() for node in self.nodes.values()))
        return any(each.GetActiveScalarName() == FORM_UNCERTAINTY for each in displays)


def read_predicted(outputs: Outputs) -> Predicted | None:
    """Read the scene's last prediction, unless its nodes were deleted."""
    nodes = {node.GetAttribute(_PART): node for node in outputs.nodes(PREDICTED_PARTS)}
    return (
        Predicted(**vars(LastPrediction.read(outputs.parameters)), nodes=nodes) if nodes else None
    )


def show_predicted(outputs: Outputs, found: LastPrediction, folder: Path) -> Predicted:
    """Show the predicted parts from their files."""

    def dress(node: slicer.vtkMRMLModelNode) -> None:
        outline(node, (0.9, 0.2, 0.2), opacity=1, width=2)
        colour_by(node, UNCERTAINTY, ramp(node), (0, 1), "Uncertainty (mm)", Corner.PREDICTION)

    names = [f"SSM predicted {name}" for name in found.parts]
    nodes = outputs.provide(
        PREDICTED_PARTS, "vtkMRMLModelNode", names, dress, trusted=found.trusted
    )
    for name, node in zip(found.parts, nodes, strict=True):
        node.SetAttribute(_PART, name)
        write_result(node, folder / f"{name}.vtp")
        node.GetDisplayNode().SetVisibility(True)
        # The uncertainty of a doubtful prediction means nothing, so its plain red shows instead.
        node.GetDisplayNode().SetScalarVisibility(found.trusted)
    found.write(outputs.parameters)
    shown = Predicted(**vars(found), nodes=dict(zip(found.parts, nodes, strict=True)))
    colour(shown, form=shown.showsForm)
    return shown


def colour(predicted: Predicted, *, form: bool) -> None:
    """Colour the parts by one of the two uncertainties, on one scale and with one legend."""
    name, nodes = FORM_UNCERTAINTY if form else UNCERTAINTY, [*predicted.nodes.values()]
    largest = max(node.GetMesh().GetPointData().GetArray(name).GetRange()[1] for node in nodes)
    for node in nodes:
        node.GetDisplayNode().SetActiveScalarName(name)
        node.GetDisplayNode().SetScalarRange(0, largest)
        if legend := slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(node):
            legend.SetVisibility(predicted.trusted and node is nodes[0])
