"""The buttons that place and delete control points."""

import slicer
from vtkmodules.vtkCommonCore import vtkCommand

from slicer_rig.application import start
from slicer_rig.pythonqt.binding import QtWidgets
from slicer_rig.pythonqt.proxy import StandIn
from slicer_rig.widgets.parts import observe, side_by_side

_SINGLE, _MULTIPLE = 2, 3
_NODE_EVENTS = ("Added", "Removed", "PositionDefined", "PositionUndefined")


class qSlicerMarkupsPlaceWidget(StandIn, QtWidgets.QWidget):
    """Its buttons have icons in Slicer. Here they have signs, and their real object names."""

    PROPERTIES = "buttonsVisible placeModeEnabled placeMultipleMarkups"
    METHODS = """setMRMLScene currentNode setCurrentNode setPlaceModeEnabled placeButton
        deleteButton deleteLastPoint deleteAllPoints"""
    SIGNALS = "activeMarkupsPlaceModeChanged(bool)"
    ENUMS = (
        ("ShowPlaceMultipleMarkupsOption", 0),
        ("HidePlaceMultipleMarkupsOption", 1),
        ("ForcePlaceSingleMarkup", _SINGLE),
        ("ForcePlaceMultipleMarkups", _MULTIPLE),
    )
    placeMultipleMarkups = 0

    def __init__(self, parent=None):
        super().__init__(parent)
        self._scene, self._node, self._announced = None, None, False
        self._place, self._delete = QtWidgets.QToolButton(), QtWidgets.QToolButton()
        for button, name, sign in ((self._place, "Place", "✚"), (self._delete, "Delete", "✖")):
            button.setObjectName(f"{name}Button")
            button.setText(sign)
        self._place.setCheckable(True)
        self._place.toggled.connect(self.setPlaceModeEnabled)
        self._delete.clicked.connect(self._undo)
        side_by_side(self, self._place, self._delete)
        self.refresh()

    def placeButton(self):
        return self._place

    def deleteButton(self):
        return self._delete

    def setMRMLScene(self, scene):
        self._scene, logic = scene, start().logic
        for node in (logic.GetInteractionNode(), logic.GetSelectionNode()):
            observe(node, [vtkCommand.ModifiedEvent], self.refresh)
        self.refresh()

    def currentNode(self):
        return self._node if self._node and self._node.GetScene() else None

    def setCurrentNode(self, node):
        if node and node is not self._node:
            events = [getattr(node, f"Point{name}Event") for name in _NODE_EVENTS]
            observe(node, [vtkCommand.ModifiedEvent, *events], self.refresh)
        self._node = node
        self.refresh()

    def setPlaceModeEnabled(self, enabled):
        """Turning it off ends the placing into any node, not only its own."""
        if not (self._scene and self.currentNode()):
            if enabled:
                raise ValueError("placing needs a scene and a current node")
            return
        interaction = start().logic.GetInteractionNode()
        if enabled:
            slicer.modules.markups.logic().SetActiveList(self._node)
            if self.placeMultipleMarkups in (_SINGLE, _MULTIPLE):
                interaction.SetPlaceModePersistence(self.placeMultipleMarkups == _MULTIPLE)
        mode = interaction.Place if enabled else interaction.ViewTransform
        interaction.SetCurrentInteractionMode(mode)

    def deleteLastPoint(self):
        if self._node and (count := self._node.GetNumberOfControlPoints()):
            self._node.RemoveNthControlPoint(count - 1)

    def deleteAllPoints(self):
        if self._node:
            self._node.RemoveAllControlPoints()

    def refresh(self):
        node, placing = self._scene and self.currentNode(), self.placeModeEnabled
        self._place.setEnabled(bool(node) and not node.GetControlPointPlacementComplete())
        self._delete.setEnabled(bool(node) and node.GetNumberOfControlPoints() > 0)
        self._place.blockSignals(True)
        self._place.setChecked(placing)
        self._place.blockSignals(False)
        if placing != self._announced:
            self._announced = placing
            self.send("activeMarkupsPlaceModeChanged(bool)", placing)

    def _undo(self):
        node = self._node
        if not node.GetFixedNumberOfControlPoints():
            self.deleteLastPoint()
            return
        for index in reversed(range(node.GetNumberOfControlPoints())):
            if node.GetNthControlPointPositionStatus(index) == node.PositionDefined:
                node.UnsetNthControlPointPosition(index)
                return

    def _is_placing(self):
        node, logic = self._scene and self.currentNode(), start().logic
        interaction = logic.GetInteractionNode()
        active = bool(node) and logic.GetSelectionNode().GetActivePlaceNodeID() == node.GetID()
        return active and interaction.GetCurrentInteractionMode() == interaction.Place

    def _show_buttons(self, visible):
        self._place.setVisible(visible)
        self._delete.setVisible(visible)

    placeModeEnabled = property(_is_placing, setPlaceModeEnabled)
    buttonsVisible = property(lambda self: not self._place.isHidden(), _show_buttons)
