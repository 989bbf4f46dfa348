"""A slice view and a 3D view, drawn by Slicer's own displayable managers."""

from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import slicer
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkRenderingCore import (
    vtkActor2D,
    vtkImageMapper,
    vtkRenderer,
    vtkRenderWindowInteractor,
    vtkWindowToImageFilter,
)

from slicer_rig.application import start
from slicer_rig.opengl import offscreen_window

_EVERYWHERE = ("vtkMRMLMarkupsDisplayableManager", "vtkMRMLColorLegendDisplayableManager")
_IN_SLICES = ("vtkMRMLModelSliceDisplayableManager", "vtkMRMLSegmentationsDisplayableManager2D")
_IN_3D = (
    "vtkMRMLCameraDisplayableManager",
    "vtkMRMLViewDisplayableManager",
    "vtkMRMLModelDisplayableManager",
    "vtkMRMLSegmentationsDisplayableManager3D",
)


@dataclass(frozen=True)
class SlicePicture:
    """``pixels`` is RGB, (rows, columns, 3), with the top row first."""

    pixels: np.ndarray
    xy_to_ras: np.ndarray

    def ras(self, chosen):
        """The positions, (n, 3), of the pixels that a mask, (rows, columns), chooses."""
        y, x = np.nonzero(chosen[::-1])
        return np.column_stack([x, y, 0 * x, 1 + 0 * x]) @ self.xy_to_ras[:3].T


def render_slice(volume, orientation, centre, height, size=(500, 500)):
    """The "Axial", "Coronal" or "Sagittal" slice through a point in RAS, ``height`` mm tall."""
    application, logic = start(), slicer.vtkMRMLSliceLogic()
    logic.SetMRMLApplicationLogic(application.logic)
    logic.SetMRMLScene(application.scene)
    view = logic.AddSliceNode("Picture")
    application.logic.GetSliceLogics().AddItem(logic)
    logic.ResizeSliceNode(*size)
    logic.GetSliceCompositeNode().SetBackgroundVolumeID(volume.GetID())
    view.SetOrientation(orientation)
    view.SetFieldOfView(height * size[0] / size[1], height, 1)
    view.JumpSliceByCentering(*centre)

    image, backdrop, renderer = vtkImageMapper(), vtkActor2D(), vtkRenderer()
    image.SetInputConnection(logic.GetImageDataConnection())
    image.SetColorWindow(255)
    image.SetColorLevel(127.5)
    backdrop.SetMapper(image)
    backdrop.GetProperty().SetDisplayLocationToBackground()
    renderer.AddViewProp(backdrop)
    renderer.GetActiveCamera().ParallelProjectionOn()
    factory = slicer.vtkMRMLSliceViewDisplayableManagerFactory
    with _window(factory, _IN_SLICES, view, renderer, size) as window:
        picture = SlicePicture(_pixels(window), slicer.util.arrayFromVTKMatrix(view.GetXYToRAS()))
    application.logic.GetSliceLogics().RemoveItem(logic)
    _close(logic, logic.GetSliceCompositeNode(), view)
    return picture


@contextmanager
def three_d_view(size=(500, 500)):
    """Yields a function that pictures all that is visible now, from the front and on black."""
    application, logic, renderer = start(), slicer.vtkMRMLViewLogic(), vtkRenderer()
    logic.SetMRMLApplicationLogic(application.logic)
    logic.SetMRMLScene(application.scene)
    view = logic.AddViewNode("1")
    view.SetBoxVisible(False)
    view.SetAxisLabelsVisible(False)
    view.SetBackgroundColor(0, 0, 0)
    view.SetBackgroundColor2(0, 0, 0)
    factory = slicer.vtkMRMLThreeDViewDisplayableManagerFactory

    def picture():
        renderer.ResetCamera()
        return _pixels(window)

    try:
        with _window(factory, _IN_3D, view, renderer, size) as window:
            yield picture
    finally:
        _close(logic, logic.GetCameraNode(), view)


def _close(logic, *nodes):
    """A view's nodes are singletons, which would outlast the clearing of the scene."""
    logic.SetMRMLScene(None)
    for node in nodes:
        start().scene.RemoveNode(node)


@contextmanager
def _window(factory_class, managers, view, renderer, size):
    factory = factory_class.GetInstance()
    factory.SetMRMLApplicationLogic(start().logic)
    for name in (*managers, *_EVERYWHERE):
        if not factory.IsDisplayableManagerRegistered(name):
            factory.RegisterDisplayableManager(name)
    window, interactor = offscreen_window(), vtkRenderWindowInteractor()
    window.SetSize(*size)
    window.AddRenderer(renderer)
    interactor.SetRenderWindow(window)
    interactor.Initialize()
    group = slicer.vtkMRMLDisplayableManagerGroup()
    group.Initialize(factory, renderer)
    group.SetMRMLDisplayableNode(view)
    for legend in slicer.util.getNodesByClass("vtkMRMLColorLegendDisplayNode"):
        # Their manager knows only those that were added while its view was open.
        start().scene.InvokeEvent(start().scene.NodeAddedEvent, legend)
        legend.Modified()
    try:
        yield window
    finally:
        group.SetMRMLDisplayableNode(None)
        window.Finalize()


def _pixels(window):
    window.Render()
    capture = vtkWindowToImageFilter()
    capture.SetInput(window)
    capture.ReadFrontBufferOff()
    capture.Update()
    values = vtk_to_numpy(capture.GetOutput().GetPointData().GetScalars())
    return values.reshape(*window.GetSize()[::-1], 3)[::-1].copy()
