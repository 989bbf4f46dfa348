"""How an output looks when it is new. After that its display is the user's."""

from __future__ import annotations

import slicer

from surrogate_ssm.model.shape_model import ShapeModel

UNCERTAINTY = "uncertainty_mm"

Colour = tuple[float, float, float]

# Bright throughout, since the low end must show on a CT's black as well.
_RAMP: list[Colour] = [(0.15, 0.45, 1.0), (0.1, 0.8, 0.8), (1.0, 0.9, 0.2), (1.0, 0.3, 0.1)]
_RAMP_TAG = "SurrogateSSM.Uncertainty"


def outline(node: slicer.vtkMRMLModelNode, colour: Colour, opacity: float, width: int) -> None:
    """A surface of this opacity in 3D, and a line of so many pixels on slices."""
    display = node.GetDisplayNode()
    display.SetColor(colour)
    display.SetOpacity(opacity)
    display.SetVisibility2D(True)
    display.SetSliceIntersectionThickness(width)


def colour_by_uncertainty(node: slicer.vtkMRMLModelNode, model: ShapeModel) -> None:
    """On a fixed scale from 0 to the model's largest with nothing given, with a legend."""
    display = node.GetDisplayNode()
    display.SetActiveScalarName(UNCERTAINTY)
    display.SetAndObserveColorNodeID(_ramp(node.GetScene()).GetID())
    display.SetScalarRangeFlag(display.UseManualScalarRange)
    display.SetScalarRange(0, float(model.condition().uncertainty().max()))
    display.SetScalarVisibility(True)
    legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(node)
    legend.SetTitleText("Uncertainty (mm)")
    legend.SetLabelFormat("%.1f")


def _ramp(scene: slicer.vtkMRMLScene) -> slicer.vtkMRMLProceduralColorNode:
    for node in slicer.util.getNodesByClass("vtkMRMLProceduralColorNode", scene):
        if node.GetAttribute(_RAMP_TAG):
            return node
    node = scene.AddNewNodeByClass("vtkMRMLProceduralColorNode", "SSM uncertainty colours")
    node.SetAttribute(_RAMP_TAG, "1")
    node.SetType(node.User)
    for step, colour in enumerate(_RAMP):
        node.GetColorTransferFunction().AddRGBPoint(255 * step / (len(_RAMP) - 1), *colour)
    return node
