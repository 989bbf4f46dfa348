"""The result of fitting the model to a patient."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import slicer

from surrogate_ssm.fitting.result import Fit
from surrogate_ssm.geometry.labelmap import rasterise
from surrogate_ssm.geometry.volume import Volume
from SurrogateSSMLib.scene.appearance import UNCERTAINTY, colour_by_uncertainty, outline
from SurrogateSSMLib.scene.editable_segment import write_segment
from SurrogateSSMLib.scene.markups import write_points
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.surfaces import write_surface
from SurrogateSSMLib.scene.tables import write_table
from SurrogateSSMLib.scene.transforms import write_transform

FITTED = _SURFACE, _LANDMARKS, _TABLE, _TRANSFORM = (
    "FittedSurface",
    "FittedLandmarks",
    "FittedMeasurements",
    "FittedTransform",
)
"""The roles of the nodes that each fit overwrites."""

_SEGMENTATIONS, _BETWEEN, _VOLUME = "FittedSegmentations", "BetweenFits", "SurrogateSSM.Volume"
_GREEN, _RED = (0.5, 0.8, 0.5), (1.0, 0.1, 0.1)


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """The library's ``fit``, which never changes, and nodes that the next fit reuses.

    There is one segmentation node and one segment ID for each volume, in the order given.
    """

    fit: Fit
    surfaceNode: slicer.vtkMRMLModelNode
    landmarksNode: slicer.vtkMRMLMarkupsFiducialNode
    tableNode: slicer.vtkMRMLTableNode
    transformNode: slicer.vtkMRMLTransformNode
    segmentationNodes: tuple[slicer.vtkMRMLSegmentationNode, ...]
    segmentIDs: tuple[str, ...]


def show_fitted(
    outputs: Outputs, fit: Fit, volumes: Mapping[slicer.vtkMRMLScalarVolumeNode, Volume]
) -> Fitted:
    """All that a fit gives, in the patient's frame."""
    segmentations = tuple(_segmentation(outputs, volume) for volume in volumes)
    return Fitted(
        fit=fit,
        surfaceNode=_surface(outputs, fit),
        landmarksNode=_landmarks(outputs, fit),
        tableNode=_table(outputs, fit),
        transformNode=_transform(outputs, fit),
        segmentationNodes=segmentations,
        segmentIDs=tuple(
            _segment(node, fit, volume, grid)
            for node, (volume, grid) in zip(segmentations, volumes.items(), strict=True)
        ),
    )


def show_between(outputs: Outputs, moving: Fit, fixed: Fit) -> slicer.vtkMRMLTransformNode:
    """The transform that takes one fit's surroundings onto another's."""
    warp = fixed.transform_from(moving)
    node = _provide(outputs, _BETWEEN, "Transform", "SSM fit to fit", moving, fixed)
    write_transform(node, warp)
    return node


def _surface(outputs: Outputs, fit: Fit) -> slicer.vtkMRMLModelNode:
    new = not outputs.nodes(_SURFACE)
    node = _provide(outputs, _SURFACE, "Model", "SSM fitted surface", fit)
    write_surface(node, fit.mesh, **{UNCERTAINTY: fit.uncertainty()}, seen=fit.seen * 1.0)
    if new:
        outline(node, _RED, opacity=1, width=2)
        colour_by_uncertainty(node, fit.patient.model)
    # The uncertainty of a failed fit means nothing, so its plain red shows instead.
    node.GetDisplayNode().SetScalarVisibility(fit.trusted)
    node.GetDisplayNode().SetVisibility(True)
    return node


def _landmarks(outputs: Outputs, fit: Fit) -> slicer.vtkMRMLMarkupsFiducialNode:
    node = _provide(outputs, _LANDMARKS, "MarkupsFiducial", "SSM fitted landmarks", fit)
    node.SetLocked(True)
    write_points(node, fit.landmarks, fit.status)
    return node


def _table(outputs: Outputs, fit: Fit) -> slicer.vtkMRMLTableNode:
    node = _provide(outputs, _TABLE, "Table", "SSM fitted measurements", fit)
    names, units = list(fit.measurements), fit.summary()["units"]
    columns: dict[str, list[str] | list[float]] = {
        "measurement": names,
        "value": [fit.measurements[name] for name in names],
        "unit": [units[name] for name in names],
        "status": [str(fit.status[name]) for name in names],
        "low95": [fit.intervals95[name][0] for name in names],
        "high95": [fit.intervals95[name][1] for name in names],
    }
    write_table(node, columns)
    return node


def _transform(outputs: Outputs, fit: Fit) -> slicer.vtkMRMLTransformNode:
    node = _provide(outputs, _TRANSFORM, "Transform", "SSM model to patient", fit)
    write_transform(node, fit.transform_from())
    return node


def _segmentation(
    outputs: Outputs, volume: slicer.vtkMRMLScalarVolumeNode
) -> slicer.vtkMRMLSegmentationNode:
    """Each volume has its own, so that no fit removes or regrids what was edited on another."""
    for node in outputs.nodes(_SEGMENTATIONS):
        parent = node.GetParentTransformNode()
        warped = parent is not None and not parent.IsTransformToWorldLinear()
        if node.GetNodeReference(_VOLUME) is volume and not warped:
            return node
    name = f"SSM segmentation of {volume.GetName()}"
    node = outputs.add(_SEGMENTATIONS, "vtkMRMLSegmentationNode", name)
    node.SetNodeReferenceID(_VOLUME, volume.GetID())
    return node


def _segment(
    node: slicer.vtkMRMLSegmentationNode,
    fit: Fit,
    volume: slicer.vtkMRMLScalarVolumeNode,
    grid: Volume,
) -> str:
    segment_id = write_segment(node, rasterise(fit.mesh, grid), volume, _marked("SSM fit", fit))
    node.GetSegmentation().GetSegment(segment_id).SetColor(_GREEN if fit.trusted else _RED)
    return segment_id


def _provide(outputs: Outputs, role: str, kind: str, name: str, *fits: Fit) -> slicer.vtkMRMLNode:
    """Its name says whether to distrust it, and its description why (a point list clears that)."""
    (node,) = outputs.provide(role, f"vtkMRML{kind}Node", [_marked(name, *fits)])
    node.SetDescription(" ".join(reason for fit in fits for reason in fit.reasons))
    return node


def _marked(name: str, *fits: Fit) -> str:
    return name if all(fit.trusted for fit in fits) else f"NOT TRUSTED {name}"
