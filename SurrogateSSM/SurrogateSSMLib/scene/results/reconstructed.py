"""A reconstruction's nodes, and Markups ROIs as regions."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import RAS_TO_LPS, Affine
from surrogate_ssm.geometry.regions import Box
from surrogate_ssm.io.text import read_json
from surrogate_ssm.reports.findings import UNCERTAINTY
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows import damage
from surrogate_ssm.workflows.fit import SURFACE
from SurrogateSSMLib.scene.appearance import BONE, Corner, colour_by, colour_fit, outline
from SurrogateSSMLib.scene.nodes.transforms import LPS_TO_RAS, from_matrix, linear_to_lps, to_matrix
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.results.common import point_values, write_result
from SurrogateSSMLib.scene.stored import Stored

SOLID, MISSING, HEALTHY, DEVIATION = "Reconstruction", "MissingPiece", "Healthy", "Deviation"
MOTIONS, SUGGESTED = "PieceMotions", "SuggestedRegions"
RECONSTRUCTED_SHAPES = SOLID, MISSING, HEALTHY, DEVIATION
RECONSTRUCTED = (*RECONSTRUCTED_SHAPES, MOTIONS, SUGGESTED)

_FAR = 0.02  # of the root of the area: the ends of the deviation's colours, 5 mm on a femur
_BLUE_WHITE_RED = ((0.2, 0.35, 0.9), (0.95, 0.95, 0.95), (0.9, 0.2, 0.15))
_COLOURS = "DeviationColours"


@dataclass(frozen=True, kw_only=True)
class LastReconstruction(Stored):
    """The part of `Reconstructed` that is not in nodes."""

    summary: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Reconstructed(LastReconstruction):
    """The nodes, and the ``summary`` that ``surrogate-ssm fit`` prints as JSON.

    There is a transform for each piece but the first, and an ROI for each suggested region.
    What the user deleted is left out.
    """

    solidNode: slicer.vtkMRMLModelNode
    missingNode: slicer.vtkMRMLModelNode | None
    healthyNode: slicer.vtkMRMLModelNode | None
    deviationNode: slicer.vtkMRMLModelNode | None
    transformNodes: list[slicer.vtkMRMLTransformNode]
    suggestedNodes: list[slicer.vtkMRMLMarkupsROINode]


def read_reconstructed(outputs: Outputs) -> Reconstructed | None:
    """Read the scene's last reconstruction, unless its solid was deleted."""
    solid = outputs.only(SOLID)
    return None if solid is None else _reconstructed(outputs, solid)


def read_box(node: slicer.vtkMRMLMarkupsROINode) -> Box:
    """Read a Markups ROI as a box in world LPS."""
    if not min(node.GetSize()) > 0 or node.GetInsideOut():
        raise InputError(
            f"The ROI '{node.GetName()}' is empty or inside out. Draw it round the damage."
        )
    frame = linear_to_lps(node) @ from_matrix(node.GetObjectToNodeMatrix())
    scales = np.linalg.norm(frame.linear, axis=0)
    return Box(Affine(frame.linear / scales, frame.translation), scales * node.GetSize())


def show_reconstructed(
    outputs: Outputs,
    model: ShapeModel,
    summary: dict[str, Any],
    folder: Path,
    pieces: list[str],
    in_use: list[slicer.vtkMRMLNode],
) -> Reconstructed:
    """Replace the last reconstruction. A suggested ROI that is ``in_use`` becomes the user's."""
    _release(outputs, in_use)
    for role in RECONSTRUCTED:
        outputs.remove(role)

    def surface(role: str, name: str, file: str) -> slicer.vtkMRMLModelNode | None:
        if not (path := folder / file).exists():
            return None
        node = outputs.add(role, "vtkMRMLModelNode", name, trusted=summary["trusted"])
        write_result(node, path)
        return node

    solid = surface(SOLID, "SSM reconstruction", damage.STL)
    healthy = surface(HEALTHY, "SSM healthy shape", SURFACE)
    assert solid
    assert healthy
    outline(solid, BONE, opacity=0.3, width=2)
    colour_fit(healthy, point_values(healthy.GetMesh())[UNCERTAINTY], Corner.PREDICTION)
    healthy.GetDisplayNode().SetVisibility(False)
    if missing := surface(MISSING, "SSM missing piece", damage.MISSING):
        outline(missing, (0.3, 0.8, 0.4), opacity=1, width=2)
    if deviation := surface(DEVIATION, "SSM deviation", damage.DEVIATION):
        _colour_by_deviation(outputs, deviation, _FAR * np.sqrt(model.mean_mesh.area))
    for name, piece in zip(pieces[1:], summary["reconstruction"]["pieces"][1:], strict=True):
        motion = LPS_TO_RAS @ Affine.from_matrix(np.array(piece["matrix"])) @ RAS_TO_LPS
        node = outputs.add(MOTIONS, "vtkMRMLLinearTransformNode", f"SSM put back {name}")
        node.SetMatrixTransformToParent(to_matrix(motion))
    suggested = folder / damage.SUGGESTED
    for each in read_json(suggested)["markups"] if suggested.exists() else ():
        frame = Affine(np.reshape(each["orientation"], (3, 3)), np.array(each["center"]))
        node = outputs.add(SUGGESTED, "vtkMRMLMarkupsROINode", f"SSM {each['name'].lower()}")
        node.SetAndObserveObjectToNodeMatrix(to_matrix(LPS_TO_RAS @ frame))
        node.SetSize(*each["size"])
    LastReconstruction(summary=summary | {"out": None}).write(outputs.parameters)
    return _reconstructed(outputs, solid)


def _reconstructed(outputs: Outputs, solid: slicer.vtkMRMLModelNode) -> Reconstructed:
    return Reconstructed(
        summary=LastReconstruction.read(outputs.parameters).summary,
        solidNode=solid,
        missingNode=outputs.only(MISSING),
        healthyNode=outputs.only(HEALTHY),
        deviationNode=outputs.only(DEVIATION),
        transformNodes=outputs.nodes(MOTIONS),
        suggestedNodes=outputs.nodes(SUGGESTED),
    )


def _release(outputs: Outputs, nodes: list[slicer.vtkMRMLNode]) -> None:
    others = [node for node in outputs.nodes(SUGGESTED) if node not in nodes]
    outputs.parameters.RemoveNodeReferenceIDs(SUGGESTED)
    for node in others:
        outputs.parameters.AddNodeReferenceID(SUGGESTED, node.GetID())


def _colour_by_deviation(outputs: Outputs, node: slicer.vtkMRMLModelNode, far: float) -> None:
    if (colours := outputs.only(_COLOURS)) is None:
        colours = outputs.add(_COLOURS, "vtkMRMLProceduralColorNode", "SSM deviation colours")
        colours.SetType(colours.User)
        for place, colour in zip((0, 127.5, 255), _BLUE_WHITE_RED, strict=True):
            colours.GetColorTransferFunction().AddRGBPoint(place, *colour)
    span, title = (-far, far), "Deviation (mm)"
    legend = colour_by(node, damage.DEVIATION_MM, colours, span, title, Corner.DEVIATION)
    legend.SetLabelFormat("%+.1f")
