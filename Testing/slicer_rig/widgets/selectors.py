"""The widgets that choose nodes."""

from vtkmodules.vtkCommonCore import VTK_OBJECT, vtkCommand

from slicer_rig.pythonqt.binding import Qt, QtWidgets
from slicer_rig.pythonqt.proxy import StandIn, wrap
from slicer_rig.widgets.parts import CaptionedComboBox, observe, setting, side_by_side


class qMRMLNodeComboBox(StandIn, QtWidgets.QWidget):
    """Unless None is on offer, it selects the first node to appear.

    When the current node goes, its neighbour in the list takes over, even if None is on offer.
    """

    PROPERTIES = """currentNodeID nodeTypes showHidden showChildNodeTypes hideChildNodeTypes
        baseName noneEnabled noneDisplay addEnabled removeEnabled renameEnabled editEnabled
        selectNodeUponCreation"""
    METHODS = """setMRMLScene mrmlScene currentNode setCurrentNode setCurrentNodeID nodeCount
        nodeFromIndex addAttribute addNode"""
    SIGNALS = """currentNodeChanged(vtkMRMLNode*) currentNodeChanged(bool)
        currentNodeIDChanged(QString) nodeActivated(vtkMRMLNode*) nodeAddedByUser(vtkMRMLNode*)"""

    nodeTypes = setting("nodeTypes", [])
    hideChildNodeTypes = setting("hideChildNodeTypes", [])
    showHidden = setting("showHidden", False)
    showChildNodeTypes = setting("showChildNodeTypes", True)
    noneEnabled = setting("noneEnabled", False)
    noneDisplay = setting("noneDisplay", "None")
    addEnabled = removeEnabled = selectNodeUponCreation = True
    renameEnabled = editEnabled = False
    baseName = ""

    def __init__(self, parent=None):
        super().__init__(parent)
        self._scene, self._current, self._attributes, self._watched = None, "", {}, set()
        self.combo = CaptionedComboBox()
        self.combo.currentIndexChanged.connect(self._announce)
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

    def mrmlScene(self):
        return self._scene

    def currentNode(self):
        return self._scene and self._scene.GetNodeByID(self.currentNodeID)

    def setCurrentNode(self, node):
        self.setCurrentNodeID(node.GetID() if node else "")

    def setCurrentNodeID(self, node_id):
        index = self.combo.findData(node_id)
        self.combo.setCurrentIndex(max(index, 0) if self.noneEnabled else index)

    currentNodeID = property(lambda self: self.combo.currentData() or "", setCurrentNodeID)

    def nodeCount(self):
        return len(self.nodes())

    def nodeFromIndex(self, index):
        return dict(enumerate(self.nodes())).get(index)

    def addAttribute(self, node_type, name, value=None):
        """One for each type, and only for a type that is itself among the ``nodeTypes``."""
        self._attributes[node_type] = name, value
        self.refresh()

    def addNode(self):
        node = self._scene.AddNewNodeByClass(self.nodeTypes[0])
        if self.baseName:
            node.SetName(self._scene.GetUniqueNameByString(self.baseName))
        for name, value in self._attributes.values():
            node.SetAttribute(name, value or "")
        if self.selectNodeUponCreation:
            self.setCurrentNode(node)
        self.send("nodeAddedByUser(vtkMRMLNode*)", node)
        return node

    def nodes(self):
        return [self._scene.GetNodeByID(each) for each in self._listed() if each]

    def refresh(self, leaving=None):
        wanted = {"": self.noneDisplay} if self.noneEnabled and self._scene else {}
        for node in self._scene.GetNodes() if self._scene else ():
            if node is not leaving and self._accepts(node):
                wanted[node.GetID()] = node.GetName()
        was_blocked = self.combo.blockSignals(True)
        for node_id in [each for each in self._listed() if each not in wanted]:
            self.combo.removeItem(self.combo.findData(node_id))
        for index, (node_id, name) in enumerate(wanted.items()):
            if node_id not in self._listed():
                self.combo.insertItem(index, name, node_id)
            self.combo.setItemText(self.combo.findData(node_id), name)
        self.combo.blockSignals(was_blocked)
        kind = (self.nodeTypes or ["node"])[0].removeprefix("vtkMRML").removesuffix("Node")
        self.combo.caption = f"Select a {kind.removeprefix('Scalar')}"
        self._announce()

    def _listed(self):
        return [self.combo.itemData(index) for index in range(self.combo.count())]

    def _accepts(self, node):
        for kind in self.nodeTypes or ["vtkMRMLNode"]:
            if node.IsA(kind) if self.showChildNodeTypes else node.GetClassName() == kind:
                if node not in self._watched:
                    self._watched.add(node)
                    observe(node, [vtkCommand.ModifiedEvent], self.refresh)
                name, value = self._attributes.get(kind, (None, None))
                found = node.GetAttribute(name) if name else ""
                hidden = node.GetHideFromEditors() and not self.showHidden
                hidden = hidden or any(map(node.IsA, self.hideChildNodeTypes))
                return not hidden and found is not None and value in (None, found)
        return False

    def _announce(self, _index=None):
        if self._current != self.currentNodeID:
            self._current, node = self.currentNodeID, self.currentNode()
            self.changed(node)

    def changed(self, node):
        self.send("currentNodeChanged(vtkMRMLNode*)", node)
        self.send("currentNodeChanged(bool)", node is not None)
        self.send("currentNodeIDChanged(QString)", node.GetID() if node else "")

    def _activated(self, _index):
        self.send("nodeActivated(vtkMRMLNode*)", self.currentNode())


class qMRMLCheckableNodeComboBox(qMRMLNodeComboBox):
    METHODS = """checkedNodes uncheckedNodes allChecked noneChecked checkState setCheckState check
        uncheck"""
    SIGNALS = "checkedNodesChanged()"
    addEnabled = removeEnabled = False

    def __init__(self, parent=None):
        super().__init__(parent)
        self._checked = set()

    def checkedNodes(self):
        return [node for node in self.nodes() if node in self._checked]

    def uncheckedNodes(self):
        return [node for node in self.nodes() if node not in self._checked]

    def allChecked(self):
        return not self.uncheckedNodes()

    def noneChecked(self):
        return not self.checkedNodes()

    def checkState(self, node):
        return Qt.CheckState.Checked if node in self._checked else Qt.CheckState.Unchecked

    def setCheckState(self, node, state):
        if node in self.nodes() and bool(wrap(state)) != (node in self._checked):
            self._checked ^= {node}
            self.refresh()
            self.send("checkedNodesChanged()")

    def check(self, node):
        self.setCheckState(node, Qt.CheckState.Checked)

    def uncheck(self, node):
        self.setCheckState(node, Qt.CheckState.Unchecked)

    def refresh(self, leaving=None):
        super().refresh(leaving)
        names = ", ".join(node.GetName() for node in self.checkedNodes())
        summary = "All" if names and self.allChecked() else names or "None"
        self.combo.shown = lambda: summary
        self.combo.update()
