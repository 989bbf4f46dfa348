"""The result of fitting the model to a patient."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import slicer

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.masks.labelmap import rasterise
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.geometry.warp import Warp
from surrogate_ssm.reports.findings import UNCERTAINTY, Findings
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows.fit import SURFACE, TRANSFORM
from SurrogateSSMLib.scene.appearance import BONE, Corner, colour_fit, outline
from SurrogateSSMLib.scene.nodes.segments import stamp_segment, write_segment
from SurrogateSSMLib.scene.nodes.surfaces import stamp_of_mesh
from SurrogateSSMLib.scene.nodes.tables import write_table
from SurrogateSSMLib.scene.nodes.transforms import is_warped, load_transform, write_transform
from SurrogateSSMLib.scene.nodes.volumes import read_grid, read_volume
from SurrogateSSMLib.scene.outputs import Outputs, marked
from SurrogateSSMLib.scene.results.common import (
    Latest,
    StoredFindings,
    own_mesh,
    point_values,
    show_landmarks,
    write_result,
)

FITTED = FITTED_SURFACE, _LANDMARKS, _TABLE, _TRANSFORM = (
    "FittedSurface",
    "FittedLandmarks",
    "FittedMeasurements",
    "FittedTransform",
)
"""The roles of the nodes that each fit overwrites."""

_SEGMENTATIONS, _BETWEEN, _VOLUME = "FittedSegmentations", "BetweenFits", "SurrogateSSM.Volume"
LAST_SEGMENTATIONS, _SEGMENT = "LastFitSegmentations", "SurrogateSSM.Segment"
_GRID = "SurrogateSSM.Grid"
_GREEN, _RED = (0.5, 0.8, 0.5), (1.0, 0.1, 0.1)


class Segment(NamedTuple):
    """All that Segment Editor needs. The volume is None if it was deleted."""

    segmentationNode: slicer.vtkMRMLSegmentationNode
    segmentID: str
    volumeNode: slicer.vtkMRMLScalarVolumeNode | None


@dataclass(frozen=True, kw_only=True)
class LastFit(StoredFindings):
    """The part of `Fitted` that is not in nodes. Fits with one ``modelID`` correspond.

    The ``inputsID`` changes with anything that the fit was given, but for the contents of nodes.
    """

    shareSeen: float = 0.0
    nextPoint: str | None = None
    modelID: str = ""
    inputsID: str = ""


@dataclass(frozen=True, kw_only=True)
class Fitted(LastFit):
    """Numbers and a ``mesh`` in world LPS, which never change, and nodes that the next fit reuses.

    There is a segment for each volume, in the order given. What the user deleted is left out.
    """

    mesh: Mesh = field(repr=False, compare=False)
    surfaceNode: slicer.vtkMRMLModelNode
    landmarksNode: slicer.vtkMRMLMarkupsFiducialNode | None
    tableNode: slicer.vtkMRMLTableNode | None
    transformNode: slicer.vtkMRMLTransformNode | None
    segments: tuple[Segment, ...]


def read_fitted(outputs: Outputs) -> Fitted | None:
    """Read the scene's last fit, unless its surface was deleted."""
    surface = outputs.only(FITTED_SURFACE)
    return None if surface is None else _fitted(outputs, surface)


def show_fitted(
    outputs: Outputs,
    model: ShapeModel,
    summary: Mapping[str, Any],
    folder: Path,
    volumes: Sequence[slicer.vtkMRMLScalarVolumeNode],
    **known: Any,
) -> Fitted:
    """Show a fit from its summary and files. ``known`` is the rest of the `Findings`."""
    fit = LastFit.of(
        summary,
        shareSeen=summary["share_seen"],
        nextPoint=summary["next_point"],
        modelID=sha256(model.space.mean.astype("<f4").tobytes()).hexdigest(),
        **known,
    )
    replaced = LastFit.read(outputs.parameters).side
    surface = _surface(outputs, fit, folder / SURFACE)
    show_landmarks(outputs, _LANDMARKS, "SSM fitted landmarks", fit, summary["landmarks"])
    _table(outputs, fit)
    node = _provide(outputs, _TRANSFORM, "Transform", "SSM model to patient", fit)
    load_transform(node, folder / TRANSFORM)
    outputs.parameters.RemoveNodeReferenceIDs(LAST_SEGMENTATIONS)
    for volume in volumes:
        node = _segmentation(outputs, volume)
        _segment(node, fit, surface, volume, replaced)
        outputs.parameters.AddNodeReferenceID(LAST_SEGMENTATIONS, node.GetID())
    fit.write(outputs.parameters)
    Latest().write(outputs.parameters)
    emphasise(outputs, True)
    return _fitted(outputs, surface)


def emphasise(outputs: Outputs, shown: bool) -> None:
    """Give a fit its colours and landmarks, or leave it plain while the other side is shown."""
    trusted = LastFit.read(outputs.parameters).trusted
    for node in outputs.nodes(FITTED_SURFACE):
        # The uncertainty of a failed fit means nothing, so its plain red shows instead.
        node.GetDisplayNode().SetColor(BONE if trusted else _RED)
        node.GetDisplayNode().SetScalarVisibility(shown and trusted)
        if legend := slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(node):
            legend.SetVisibility(shown and trusted)
    for node in outputs.nodes(_LANDMARKS):
        node.SetDisplayVisibility(shown)


def fitted_images(fit: Fitted) -> list[Volume]:
    """The images of a fit that still lie where they did."""
    images = [(node, read_volume(volume)) for node, _, volume in fit.segments if volume]
    return [image for node, image in images if node.GetAttribute(_GRID) == _described(image)]


def hide_segmentations(outputs: Outputs) -> None:
    """Hide the fits' segmentations. Each shows again with the next fit to its volume."""
    for node in outputs.nodes(_SEGMENTATIONS):
        node.SetDisplayVisibility(False)


def remove_segmentations(outputs: Outputs, volumes: Sequence[slicer.vtkMRMLNode]) -> None:
    """Remove the segmentations of the fits to these volumes."""
    for node in outputs.nodes(_SEGMENTATIONS):
        if node.GetNodeReference(_VOLUME) in volumes:
            node.GetScene().RemoveNode(node)  # Slicer needs its item to remove its segments'


def show_between(outputs: Outputs, moving: Fitted, fixed: Fitted) -> slicer.vtkMRMLTransformNode:
    """Add the transform that takes one fit's surroundings onto another's."""
    if moving.modelID != fixed.modelID or len(moving.mesh.vertices) != len(fixed.mesh.vertices):
        raise InputError("The two fits are of different models. Fit one model to both.")
    node = _provide(outputs, _BETWEEN, "Transform", "SSM fit to fit", moving, fixed)
    write_transform(node, Warp(moving.mesh.vertices, fixed.mesh.vertices))
    return node


def _fitted(outputs: Outputs, surface: slicer.vtkMRMLModelNode) -> Fitted:
    fit = LastFit.read(outputs.parameters)
    return Fitted(
        **vars(fit),
        mesh=own_mesh(surface),
        surfaceNode=surface,
        landmarksNode=outputs.only(_LANDMARKS),
        tableNode=outputs.only(_TABLE),
        transformNode=outputs.only(_TRANSFORM),
        segments=tuple(
            Segment(node, segment, node.GetNodeReference(_VOLUME))
            for node in outputs.nodes(LAST_SEGMENTATIONS)
            if (segment := _segment_id(node, fit.side)) in node.GetSegmentation().GetSegmentIDs()
        ),
    )


def _surface(outputs: Outputs, fit: Findings, file: Path) -> slicer.vtkMRMLModelNode:
    new = not outputs.nodes(FITTED_SURFACE)
    node = _provide(outputs, FITTED_SURFACE, "Model", "SSM fitted surface", fit)
    write_result(node, file)
    if new:
        outline(node, _RED, opacity=1, width=2)
    values = point_values(node.GetMesh())
    colour_fit(node, values[UNCERTAINTY], Corner.FIT, values.get("seen"))
    node.GetDisplayNode().SetVisibility(True)
    return node


def _table(outputs: Outputs, fit: Findings) -> None:
    names = ("measurement", "value", "unit", "status", "low95", "high95")
    node = _provide(outputs, _TABLE, "Table", "SSM fitted measurements", fit)
    write_table(node, {name: [getattr(row, name) for row in fit.rows] for name in names})


def _segmentation(
    outputs: Outputs, volume: slicer.vtkMRMLScalarVolumeNode
) -> slicer.vtkMRMLSegmentationNode:
    """Give each volume its own segmentation, so that no fit regrids what was edited on another."""
    for node in outputs.nodes(_SEGMENTATIONS):
        if node.GetNodeReference(_VOLUME) is volume and not is_warped(node):
            return node
    name = f"SSM segmentation of {volume.GetName()}"
    node = outputs.add(_SEGMENTATIONS, "vtkMRMLSegmentationNode", name)
    node.SetNodeReferenceID(_VOLUME, volume.GetID())
    return node


def _segment(
    node: slicer.vtkMRMLSegmentationNode,
    fit: Findings,
    surface: slicer.vtkMRMLModelNode,
    volume: slicer.vtkMRMLScalarVolumeNode,
    replaced: Side | None,
) -> None:
    """Write a side's segment, in place of its last one and that of the fit that is ``replaced``."""
    mask = rasterise(own_mesh(surface), read_grid(volume))
    name = marked(f"SSM fit, {fit.side}" if fit.side else "SSM fit", fit.trusted)
    earlier = [_segment_id(node, side) for side in (fit.side, replaced)]
    segment_id = write_segment(node, mask, volume, name, earlier)
    for side in (replaced, None):
        node.RemoveAttribute(_attribute(side))
    segment = node.GetSegmentation().GetSegment(segment_id)
    segment.SetColor(_GREEN if fit.trusted else _RED)
    stamp_segment(segment, stamp_of_mesh(surface))
    node.SetAttribute(_GRID, _described(mask))
    node.SetAttribute(_attribute(fit.side), segment_id)
    node.SetDisplayVisibility(True)


def _segment_id(node: slicer.vtkMRMLSegmentationNode, side: Side | None) -> str:
    return str(node.GetAttribute(_attribute(side)) or node.GetAttribute(_SEGMENT) or "")


def _attribute(side: Side | None) -> str:
    return f"{_SEGMENT}.{side}" if side else _SEGMENT


def _described(grid: Volume) -> str:
    """Describe a grid to the precision that a saved scene keeps."""
    return " ".join(f"{x:z.2f}" for x in (*grid.centre, *grid.index_to_lps.translation))


def _provide(
    outputs: Outputs, role: str, kind: str, name: str, *fits: Findings
) -> slicer.vtkMRMLNode:
    """Provide a node whose name says whether to distrust it, and whose description says why."""
    trusted = all(fit.trusted for fit in fits)
    (node,) = outputs.provide(role, f"vtkMRML{kind}Node", [name], trusted=trusted)
    node.SetDescription(" ".join(reason for fit in fits for reason in fit.reasons))
    return node
