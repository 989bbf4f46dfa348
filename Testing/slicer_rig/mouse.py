"""The mouse in a view, with the changes and events that the Markups widgets make of it."""

import numpy as np
import slicer
from vtkmodules.vtkCommonCore import vtkCommand

from slicer_rig.application import start

_UPRIGHT = (1, 0, 0, 0, 1, 0, 0, 0, 1)


def hover(ras):
    """In place mode a preview of the next point follows the mouse. Returns its node and index."""
    node = _node_to_place_into()
    index = _first(node, node.PositionPreview)
    if index is None:
        index = _first(node, node.PositionUndefined, node.GetControlPointPlacementStartIndex())
    if index is None:
        assert not node.GetFixedNumberOfControlPoints(), f"{node.GetName()} takes no more points"
    return node, _update(node, -1 if index is None else index, ras, node.PositionPreview)


def place(ras):
    hover(np.add(ras, 1.0))
    node, index = hover(ras)
    _update(node, index, ras, node.PositionDefined)
    interaction, required = (
        start().logic.GetInteractionNode(),
        node.GetRequiredNumberOfControlPoints(),
    )
    all_placed = not node.GetNumberOfUndefinedControlPoints()
    enough = required <= 0 or (all_placed and node.GetNumberOfControlPoints() >= required)
    full = all_placed and node.GetFixedNumberOfControlPoints()
    if full or (enough and not interaction.GetPlaceModePersistence()):
        interaction.SetCurrentInteractionMode(interaction.ViewTransform)
    return node


def leave():
    """The preview goes when the mouse leaves the view."""
    for node in slicer.util.getNodesByClass("vtkMRMLMarkupsNode"):
        if (index := _first(node, node.PositionPreview)) is not None:
            if node.GetNthControlPointAutoCreated(index):
                node.RemoveNthControlPoint(index)
            else:
                node.UnsetNthControlPointPosition(index)


def drag(node, index, ras, between_moves):
    display = node.GetDisplayNode()
    assert node.GetNthControlPointPositionStatus(index) == node.PositionDefined, "it is not placed"
    assert not node.GetLocked(), "its node is locked"
    assert not node.GetNthControlPointLocked(index), "it is locked"
    assert display, "it is not displayed"
    assert display.GetVisibility(), "its node is hidden"
    assert node.GetNthControlPointVisibility(index), "it is hidden"
    display.SetActiveControlPoint(index)
    _note_moving(node, str(index))
    node.InvokeCustomModifiedEvent(node.PointStartInteractionEvent)
    for position in np.linspace(node.GetNthControlPointPositionWorld(index), ras, 3)[1:]:
        node.SetNthControlPointPositionWorld(index, position.tolist())
        between_moves()
    node.InvokeCustomModifiedEvent(node.PointEndInteractionEvent)
    _note_moving(node, "")


def _node_to_place_into():
    """Where the active node is gone or full, the desktop makes another."""
    interaction, selection = start().logic.GetInteractionNode(), start().logic.GetSelectionNode()
    assert interaction.GetCurrentInteractionMode() == interaction.Place, "not in place mode"
    kind = selection.GetActivePlaceNodeClassName()
    assert kind, "no kind of markup is active"
    node = slicer.mrmlScene.GetNodeByID(selection.GetActivePlaceNodeID() or "")
    if (
        node is None
        or node.GetClassName() != kind
        or 0 <= node.GetMaximumNumberOfControlPoints() <= node.GetNumberOfDefinedControlPoints()
    ):
        node = slicer.modules.markups.logic().AddNewMarkupsNode(kind)
        selection.SetReferenceActivePlaceNodeID(node.GetID())
    assert node.GetDisplayNode(), f"{node.GetName()} has no display node"
    return node


def _first(node, status, beginning=0):
    count = node.GetNumberOfControlPoints()
    order = np.roll(range(count), -beginning if 0 <= beginning < count else 0).tolist()
    return next((i for i in order if node.GetNthControlPointPositionStatus(i) == status), None)


def _update(node, index, ras, status):
    event = slicer.vtkMRMLInteractionEventData()
    event.SetType(vtkCommand.MouseMoveEvent)
    event.SetWorldPosition([float(each) for each in ras], True)
    display = node.GetDisplayNode()
    return display.UpdateActiveControlPointWorld(index, event, [*_UPRIGHT], "", "", status)


def _note_moving(node, index):
    was_disabled = node.GetDisableModifiedEvent()
    node.DisableModifiedEventOn()
    node.SetAttribute("Markups.MovingMarkupIndex", index)
    node.SetAttribute("Markups.MovingInSliceView", index and "Red")
    node.SetDisableModifiedEvent(was_disabled)
