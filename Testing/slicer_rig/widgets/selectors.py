"""The widgets that choose nodes."""

from vtkmodules.vtkCommonCore import VTK_OBJECT, vtkCommand

from slicer_rig.pythonqt.binding import QtWidgets
from slicer_rig.pythonqt.proxy import StandIn, wrap
from slicer_rig.widgets.parts import CaptionedComboBox, observe, setting, side_by_side


class qMRMLNodeComboBox(StandIn, QtWidgets.QWidget):
    """Unless None is on offer, it selects the first node to appear.

    When the current node goes, its neighbour in the list takes over, even if None is on offer.
    """

    PROPERTIES = "nodeTypes showChildNodeTypes noneEnabled addEnabled removeEnabled"
    METHODS = "setMRMLScene currentNode setCurrentNode"
    SIGNALS = "nodeActivated(vtkMRMLNode*)"

    nodeTypes = setting("nodeTypes", [])
    showChildNodeTypes = setting("showChildNodeTypes", True)
    noneEnabled = setting("noneEnabled", False)
    addEnabled = removeEnabled = True

    def __init__(self, parent=None):
        super().__init__(parent)
        self._scene, self._watched = None, set()
        self.combo = CaptionedComboBox()
        self.combo.activated.connect(self._activated)
        side_by_side(self, self.combo)
        self.setEnabled(False)

    def setMRMLScene(self, scene):
        if scene is self._scene:
            return
        self._scene = scene
        if scene:
            observe(scene, [scene.NodeAddedEvent, scene.EndBatchProcessEvent], self.refresh, 10)
            observe(scene, [scene.NodeAboutToBeRemovedEvent], self.refresh, -10, VTK_OBJECT)
        self.refresh()
        self.setEnabled(scene is not None)

    def currentNode(self):
        return self._scene and self._scene.GetNodeByID(self.combo.currentData() or "")

    def setCurrentNode(self, node):
        index = self.combo.findData(node.GetID() if node else "")
        self.combo.setCurrentIndex(max(index, 0) if self.noneEnabled else index)

    def nodes(self):
        return [self._scene.GetNodeByID(each) for each in self._listed() if each]

    def refresh(self, leaving=None):
        wanted = {"": "None"} if self.noneEnabled and self._scene else {}
        for node in self._scene.GetNodes() if self._scene else ():
            if node is not leaving and self._accepts(node):
                wanted[node.GetID()] = node.GetName()
        for node_id in [each for each in self._listed() if each not in wanted]:
            self.combo.removeItem(self.combo.findData(node_id))
        for index, (node_id, name) in enumerate(wanted.items()):
            if node_id not in self._listed():
                self.combo.insertItem(index, name, node_id)
            self.combo.setItemText(self.combo.findData(node_id), name)
        kind = (self.nodeTypes or ["node"])[0].removeprefix("vtkMRML").removesuffix("Node")
        self.combo.caption = f"Select a {kind.removeprefix('Scalar')}"

    def _listed(self):
        return [self.combo.itemData(index) for index in range(self.combo.count())]

    def _accepts(self, node):
        for kind in self.nodeTypes or ["vtkMRMLNode"]:
            if node.IsA(kind) if self.showChildNodeTypes else node.GetClassName() == kind:
                if node not in self._watched:
                    self._watched.add(node)
                    observe(node, [vtkCommand.ModifiedEvent], self.refresh)
                return not node.GetHideFromEditors()
        return False

    def _activated(self, _index):
        self.send("nodeActivated(vtkMRMLNode*)", self.currentNode())


class qMRMLCheckableNodeComboBox(qMRMLNodeComboBox):
    METHODS = "checkedNodes setCheckState"
    SIGNALS = "checkedNodesChanged()"
    addEnabled = removeEnabled = False

    def __init__(self, parent=None):
        super().__init__(parent)
        self._checked = set()

    def checkedNodes(self):
        return [node for node in self.nodes() if node in self._checked]

    def setCheckState(self, node, state):
        if bool(wrap(state)) != (node in self._checked):
            self._checked ^= {node}
            self.refresh()
            self.send("checkedNodesChanged()")

    def refresh(self, leaving=None):
        super().refresh(leaving)
        names = ", ".join(node.GetName() for node in self.checkedNodes())
        summary = "All" if names and self.checkedNodes() == self.nodes() else names or "None"
        self.combo.shown = lambda: summary
