"""What the user has chosen for the fit, kept in the parameter node."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import slicer

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.errors import InputError
from SurrogateSSMLib.scene.kinds import require
from SurrogateSSMLib.scene.stored import Stored

OWN_POINTS = "FitPoints"
"""The role of the module's own point list."""

_NODES = {
    "volume": ("vtkMRMLScalarVolumeNode", "a scalar volume"),
    "secondVolume": ("vtkMRMLScalarVolumeNode", "a scalar volume"),
    "points": ("vtkMRMLMarkupsNode", "a Markups point list"),
    "surface": ("vtkMRMLModelNode", "a model node or a segmentation node"),
}
INPUT_ROLES = {name: f"FitInput{name.title()}" for name in _NODES}


@dataclass(frozen=True)
class FitChoices(Stored):
    """The entries that are no nodes. ``skipped`` are the points not to ask for."""

    segment: str | None = None
    side: Side | None = None
    freeForm: bool = True
    showPreview: bool = True
    skipped: Sequence[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class FitInputs(FitChoices):
    """``points`` is a list of the user's, and ``ownPoints`` the module's. They count together."""

    volume: slicer.vtkMRMLScalarVolumeNode | None
    secondVolume: slicer.vtkMRMLScalarVolumeNode | None
    points: slicer.vtkMRMLMarkupsNode | None
    ownPoints: slicer.vtkMRMLMarkupsFiducialNode | None
    surface: slicer.vtkMRMLNode | None

    @property
    def volumes(self) -> list[slicer.vtkMRMLScalarVolumeNode]:
        """Those that are chosen, each once."""
        return _distinct(self.volume, self.secondVolume)

    @property
    def pointLists(self) -> list[slicer.vtkMRMLMarkupsNode]:
        """Those that there are, each once."""
        return _distinct(self.points, self.ownPoints)

    @property
    def arguments(self) -> dict[str, Any]:
        """For ``fit`` and ``fitJob``."""
        return {
            "points": self.pointLists,
            "surface": self.surface,
            "segment": self.segment,
            "volumes": self.volumes,
            "side": self.side,
            "freeForm": self.freeForm,
        }


def read_inputs(parameters: slicer.vtkMRMLScriptedModuleNode) -> FitInputs:
    """A node or segment that was deleted reads as None."""
    roles = {**INPUT_ROLES, "ownPoints": OWN_POINTS}
    nodes = {name: parameters.GetNodeReference(role) for name, role in roles.items()}
    choices = FitChoices.read(parameters)
    if not _holds(nodes["surface"], choices.segment):
        choices = replace(choices, segment=None)
    return FitInputs(**vars(choices), **nodes)


def change_inputs(parameters: slicer.vtkMRMLScriptedModuleNode, **changes: Any) -> None:
    """All of the changes, or if one is wrong none."""
    entries, choices = vars(read_inputs(parameters)), [each.name for each in fields(FitChoices)]
    if unknown := [name for name in changes if name not in (*_NODES, *choices)]:
        raise InputError(
            f"There is no input '{unknown[0]}', only {', '.join([*_NODES, *choices])}."
        )
    entries = entries | changes
    for name, kind in _NODES.items():
        segmentation = isinstance(entries[name], slicer.vtkMRMLSegmentationNode)
        if entries[name] is not None and not (name == "surface" and segmentation):
            require(entries[name], *kind)
    if changes.get("segment") and not _holds(entries["surface"], entries["segment"]):
        raise InputError(
            f"Give the segmentation node that holds '{entries['segment']}' as surface=."
        )
    with slicer.util.NodeModify(parameters):
        for name, role in INPUT_ROLES.items():
            node = entries[name]
            parameters.SetNodeReferenceID(role, None if node is None else node.GetID())
        FitChoices(**{name: entries[name] for name in choices}).write(parameters)


def _holds(node: slicer.vtkMRMLNode | None, segment: str | None) -> bool:
    if not (segment and isinstance(node, slicer.vtkMRMLSegmentationNode)):
        return False
    whole = node.GetSegmentation()
    return segment in whole.GetSegmentIDs() or bool(whole.GetSegmentIdBySegmentName(segment))


def _distinct(*nodes: slicer.vtkMRMLNode | None) -> list[slicer.vtkMRMLNode]:
    return [node for node in dict.fromkeys(nodes) if node is not None]
