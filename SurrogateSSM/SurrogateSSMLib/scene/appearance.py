"""How an output looks when it is new. After that its display is the user's."""

from __future__ import annotations

import slicer

from surrogate_ssm.reports.findings import UNCERTAINTY
from surrogate_ssm.shape_model import ShapeModel

Colour = tuple[float, float, float]

BONE = (0.9, 0.85, 0.75)

# Bright throughout, since the low end must show on a CT's black as well.
_BLUE, _TEAL, _YELLOW, _RED = (0.15, 0.45, 1.0), (0.1, 0.8, 0.8), (1.0, 0.9, 0.2), (1.0, 0.3, 0.1)
# By share of the model's largest uncertainty. A kernel density is wider, by √(1 + bandwidth).
_RAMP = {0: _BLUE, 1 / 3: _TEAL, 2 / 3: _YELLOW, 1: _RED, 1.75: (0.9, 0.2, 0.9)}
_RAMP_TAG = "SurrogateSSM.Uncertainty"
_SEE_THROUGH, _SEE_THROUGH_TAG = 0.4, "SurrogateSSM.SeeThrough"


def outline(node: slicer.vtkMRMLModelNode, colour: Colour, opacity: float, width: int) -> None:
    """Show a surface of this opacity in 3D, and a line of so many pixels on slices."""
    display = node.GetDisplayNode()
    display.SetColor(colour)
    display.SetOpacity(opacity)
    display.SetVisibility2D(True)
    display.SetSliceIntersectionThickness(width)


def labels_in_3d(
    node: slicer.vtkMRMLMarkupsNode, colour: Colour, *, glyph: float, text: float, occluded: float
) -> None:
    """Show locked points of these sizes, on no slice.

    Behind a surface their opacity is ``occluded``.
    """
    node.SetLocked(True)
    display = node.GetDisplayNode()
    display.SetSelectedColor(*colour)
    display.SetGlyphScale(glyph)
    display.SetTextScale(text)
    display.SetVisibility2D(False)
    display.SetOccludedVisibility(True)
    display.SetOccludedOpacity(occluded)


def see_through(node: slicer.vtkMRMLModelNode, wanted: bool) -> None:
    """Let lines show inside an opaque surface, or undo that. The user's own opacity is kept."""
    display = node.GetDisplayNode()
    if wanted != bool(node.GetAttribute(_SEE_THROUGH_TAG)):
        node.SetAttribute(_SEE_THROUGH_TAG, "1" if wanted else None)
        before, after = (1, _SEE_THROUGH) if wanted else (_SEE_THROUGH, 1)
        if display.GetOpacity() == before:
            display.SetOpacity(after)


def colour_by(
    node: slicer.vtkMRMLModelNode,
    values: str,
    colours: slicer.vtkMRMLColorNode,
    span: tuple[float, float],
    title: str,
) -> slicer.vtkMRMLColorLegendDisplayNode:
    """Colour a surface by the array of that name, on a fixed scale, and return the legend."""
    display = node.GetDisplayNode()
    display.SetActiveScalarName(values)
    display.SetAndObserveColorNodeID(colours.GetID())
    display.SetScalarRangeFlag(display.UseManualScalarRange)
    display.SetScalarRange(*span)
    display.SetScalarVisibility(True)
    legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(node)
    legend.SetTitleText(title)
    return legend


def colour_by_uncertainty(node: slicer.vtkMRMLModelNode, model: ShapeModel) -> None:
    """Colour a surface by uncertainty, on one scale for every method and node, with a legend."""
    largest = max(_RAMP) * float(model.condition().uncertainty().max())
    legend = colour_by(node, UNCERTAINTY, _ramp(node.GetScene()), (0, largest), "Uncertainty (mm)")
    legend.SetLabelFormat("%.1f")
    legend.SetPosition(0.02, 0.5)  # labels run to the right of their points


def _ramp(scene: slicer.vtkMRMLScene) -> slicer.vtkMRMLProceduralColorNode:
    for node in slicer.util.getNodesByClass("vtkMRMLProceduralColorNode", scene):
        if node.GetAttribute(_RAMP_TAG):
            return node
    node = scene.AddNewNodeByClass("vtkMRMLProceduralColorNode", "SSM uncertainty colours")
    node.SetAttribute(_RAMP_TAG, "1")
    node.SetType(node.User)
    for share, colour in _RAMP.items():
        node.GetColorTransferFunction().AddRGBPoint(255 * share / max(_RAMP), *colour)
    return node
