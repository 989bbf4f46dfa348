"""A scene with the logics that the desktop application would give it."""

import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import slicer
import slicer.util
from vtkmodules.util.misc import calldata_type
from vtkmodules.vtkCommonCore import VTK_OBJECT, vtkCollection

from slicer_rig import i18n, scripted_module

_LOGICS = {
    "Colors": slicer.vtkSlicerColorLogic,
    "Markups": slicer.vtkSlicerMarkupsLogic,
    "Models": slicer.vtkSlicerModelsLogic,
    "Plots": slicer.vtkSlicerPlotsLogic,
    "Segmentations": slicer.vtkSlicerSegmentationsModuleLogic,
    "Sequences": slicer.vtkSlicerSequencesLogic,
    "Tables": slicer.vtkSlicerTablesLogic,
    "Volumes": slicer.vtkSlicerVolumesLogic,
}


class _Sequences:
    """The Sequences module. Its toolbar shows only a browser that is handed to it."""

    def __init__(self, logic):
        self.logic, self.toolBarVisible, self._browser = logic, False, None

    def setToolBarVisible(self, visible, /):
        self.toolBarVisible = visible

    def showSequenceBrowser(self, browser, /):
        self.toolBarVisible, self._browser = True, browser.GetID()

    def toolBar(self):
        browser = slicer.mrmlScene.GetNodeByID(self._browser or "")
        return SimpleNamespace(activeBrowserNode=lambda: browser)


@cache
def start():
    """Fill in the names of `slicer` that slicer-core lacks. One scene serves the whole process."""
    folder = TemporaryDirectory(prefix="slicer-rig-")
    scene = slicer.vtkMRMLScene()
    downloads, transfers = slicer.vtkCacheManager(), slicer.vtkDataIOManager()
    downloads.SetRemoteCacheDirectory(folder.name)  # reading an .mrb unpacks it there
    transfers.SetCacheManager(downloads)
    scene.SetCacheManager(downloads)
    scene.SetDataIOManager(transfers)

    application = slicer.vtkSlicerApplicationLogic()
    application.SetMRMLScene(scene)
    application.SetTemporaryPath(folder.name)
    application.SetHomeDirectory(folder.name)
    application.SetShareDirectory("share")
    Path(folder.name, "share", "ColorFiles").mkdir(parents=True)
    application.SetSliceLogics(vtkCollection())
    application.SetViewLogics(vtkCollection())
    scene.AddNode(slicer.vtkMRMLCrosshairNode())
    scene.AddObserver(scene.NodeAboutToBeRemovedEvent, _remove_item)
    slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene, True)

    slicer.mrmlScene, slicer.modules = scene, SimpleNamespace()
    for name, kind in _LOGICS.items():
        logic = kind()
        logic.SetMRMLApplicationLogic(application)
        application.SetModuleLogic(name, logic)
        logic.SetMRMLScene(scene)
        setattr(slicer.modules, name.lower(), SimpleNamespace(logic=lambda logic=logic: logic))
    slicer.modules.sequences = _Sequences(slicer.modules.sequences.logic)
    application.SetColorLogic(slicer.modules.colors.logic())

    for name, module in {"i18n": i18n, "ScriptedLoadableModule": scripted_module}.items():
        sys.modules[f"slicer.{name}"] = module
        setattr(slicer, name, module)
    return SimpleNamespace(scene=scene, logic=application, folder=folder)


@calldata_type(VTK_OBJECT)
def _remove_item(scene, _event, node):
    """The desktop takes a deleted node out of the subject hierarchy."""
    if not scene.IsBatchProcessing() and node.IsA("vtkMRMLStorableNode"):
        hierarchy = scene.GetSubjectHierarchyNode()
        if item := hierarchy.GetItemByDataNode(node):
            hierarchy.RemoveItem(item, False, False)
