"""Modules as the desktop loads them: their entries, their panels, and the one that is selected."""

import slicer

from slicer_rig.pythonqt.binding import QtWidgets
from slicer_rig.pythonqt.proxy import StandIn, wrap
from slicer_rig.scripted_module import ModuleEntry


class qSlicerScriptedLoadableModuleWidget(StandIn, QtWidgets.QWidget):
    """The ``parent`` of a panel. It gets the scene only after the panel's `setup`."""

    PROPERTIES = "isEntered"
    METHODS = "self mrmlScene"
    SIGNALS = "mrmlSceneChanged(vtkMRMLScene*)"
    isEntered, panel, scene = False, None, None

    def self(self):
        return self.panel

    def mrmlScene(self):
        return self.scene


class Module(ModuleEntry):
    """An attribute of `slicer.modules`. Its panel is made when it is first asked for."""

    __slots__ = ("_make_panel", "_widget")

    def __init__(self, name, path, make_panel):
        self.name, self.path, self._make_panel, self._widget = name, path, make_panel, None

    def widgetRepresentation(self):
        if self._widget is None:
            self._widget = widget = qSlicerScriptedLoadableModuleWidget()
            QtWidgets.QVBoxLayout(widget)
            widget.panel = self._make_panel(wrap(widget))
            widget.panel.setup()
            widget.scene = slicer.mrmlScene
            widget.send("mrmlSceneChanged(vtkMRMLScene*)", widget.scene)
        return wrap(self._widget)

    def _tell(self, event):
        """Calls the panel's `enter`, `exit` or `cleanup`, if it has one."""
        if self._widget is not None:
            self._widget.isEntered = event == "enter"
            getattr(self._widget.panel, event, lambda: None)()


class Modules:
    """Both the module manager and the module selector."""

    def __init__(self, dock):
        self.selectedModule, self._loaded, self._dock = "", {}, dock

    def module(self, name):
        return self._loaded.get(name)

    def selectModule(self, name):
        if name != self.selectedModule:
            self._loaded[name].widgetRepresentation()
            self._leave()
            self.selectedModule = name
            self._dock.add(self._loaded[name]._widget)
            self._loaded[name]._tell("enter")

    def _load(self, module):
        self._loaded[module.name] = module
        setattr(slicer.modules, module.name.lower(), module)

    def _leave(self):
        name, self.selectedModule = self.selectedModule, ""
        if name:
            self._loaded[name]._tell("exit")
            self._dock.remove(self._loaded[name]._widget)

    def _unload(self):
        loaded = [*self._loaded.values()]
        try:
            self._leave()
            for module in loaded:
                module._tell("cleanup")
        finally:
            self._loaded.clear()
            for module in loaded:
                delattr(slicer.modules, module.name.lower())
                if module._widget is not None:
                    module._widget.deleteLater()


class SegmentEditorWidget:
    def __init__(self, _parent):
        self.editor = _Editor()

    def setup(self):
        """Nothing of it is drawn."""

    def enter(self):
        """It takes the scene's first segmentation, and adds one if there is none."""
        if self.editor.segmentationNode() is None:
            scene, kind = slicer.mrmlScene, "vtkMRMLSegmentationNode"
            node = scene.GetFirstNodeByClass(kind) or scene.AddNewNodeByClass(kind)
            self.editor.setSegmentationNode(node)


class _Editor:
    __slots__ = ("_segment_id", "_segmentation", "_volume")

    def __init__(self):
        self._segmentation, self._volume, self._segment_id = None, None, ""

    def segmentationNode(self):
        return self._segmentation

    def sourceVolumeNode(self):
        return self._volume

    def currentSegmentID(self):
        return self._segment_id

    def setSegmentationNode(self, node, /):
        if node is not self._segmentation:
            self._segmentation, self._volume, self._segment_id = node, None, ""

    def setSourceVolumeNode(self, node, /):
        if self._segmentation is None:
            raise ValueError("the editor needs its segmentation before its volume")
        self._volume = node

    def setCurrentSegmentID(self, segment_id, /):
        if not self._segmentation.GetSegmentation().GetSegment(segment_id):
            raise ValueError(f"the editor's segmentation has no segment {segment_id!r}")
        self._segment_id = segment_id
