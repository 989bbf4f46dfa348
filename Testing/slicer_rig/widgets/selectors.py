"""The widgets that choose nodes and segments."""

import slicer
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


class _SegmentationComboBox(qMRMLNodeComboBox):
    nodeTypes = ("vtkMRMLSegmentationNode",)

    def changed(self, node):
        self.parent().follow(node)


class qMRMLSegmentSelectorWidget(StandIn, QtWidgets.QWidget):
    """It says nothing if the segment's ID stays, and keeps that ID while there is no segment."""

    PROPERTIES = "noneEnabled segmentationNodeSelectorVisible selectNodeUponCreation"
    METHODS = """setMRMLScene currentNode currentNodeID setCurrentNode setCurrentNodeID
        currentSegmentID setCurrentSegmentID segmentIDs"""
    SIGNALS = """currentNodeChanged(vtkMRMLNode*) currentNodeChanged(bool)
        currentSegmentChanged(QString)"""
    selectNodeUponCreation = True

    def __init__(self, parent=None):
        super().__init__(parent)
        self._segment_id, self.segments = "", CaptionedComboBox()
        self.segments.currentIndexChanged.connect(self._chosen)
        self.segmentations = _SegmentationComboBox()
        layout = QtWidgets.QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.segmentations)
        layout.addWidget(self.segments)
        self._fill()

    def setMRMLScene(self, scene):
        self.segmentations.setMRMLScene(scene)

    def currentNode(self):
        return self.segmentations.currentNode()

    def currentNodeID(self):
        return self.segmentations.currentNodeID

    def setCurrentNode(self, node):
        self.segmentations.setCurrentNode(node)

    def setCurrentNodeID(self, node_id):
        self.segmentations.setCurrentNodeID(node_id)

    def currentSegmentID(self):
        return self._segment_id

    def setCurrentSegmentID(self, segment_id):
        if (index := self.segments.findData(segment_id)) >= 0:
            self.segments.setCurrentIndex(index)

    def segmentIDs(self):
        node = self.currentNode()
        return list(node.GetSegmentation().GetSegmentIDs()) if node else []

    def follow(self, node):
        if node:
            kind = slicer.vtkSegmentation
            observe(
                node, [kind.SegmentAdded, kind.SegmentRemoved, kind.SegmentModified], self._fill
            )
        self._fill()
        self.send("currentNodeChanged(vtkMRMLNode*)", node)
        self.send("currentNodeChanged(bool)", node is not None)

    def _fill(self):
        node, ids, combo = self.currentNode(), self.segmentIDs(), self.segments
        combo.caption = "No segments in segmentation" if node else "No node is selected"
        combo.blockSignals(True)
        combo.clear()
        if ids and self.noneEnabled:
            combo.addItem("None", "")
        for each in ids:
            combo.addItem(node.GetSegmentation().GetSegment(each).GetName(), each)
        combo.setCurrentIndex(combo.findData(self._segment_id))
        combo.blockSignals(False)
        if ids and combo.currentIndex() < 0:
            self.setCurrentSegmentID(ids[0])

    def _chosen(self, _index):
        self._segment_id = self.segments.currentData()
        self.send("currentSegmentChanged(QString)", self._segment_id)

    def _enable_none(self, enabled):
        self.segmentations.noneEnabled = enabled
        self._fill()

    noneEnabled = property(lambda self: self.segmentations.noneEnabled, _enable_none)
    segmentationNodeSelectorVisible = property(
        lambda self: not self.segmentations.isHidden(),
        lambda self, visible: self.segmentations.setVisible(visible),
    )
