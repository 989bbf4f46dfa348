"""The model's landmarks as a point list on the shape shown, for the user to edit with Markups."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import slicer

from surrogate_ssm.anatomy.landmarks import Landmarks, reach
from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import RAS_TO_LPS
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.anchors import BarycentricPoints
from surrogate_ssm.geometry.surfaces.locator import Locator
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.scene.nodes.markups import indices_with, write_points
from SurrogateSSMLib.scene.nodes.transforms import LPS_TO_RAS
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.stored import Stored

LANDMARKS = "Landmarks"
_UNMOVED = 1e-3  # mm


@dataclass(frozen=True)
class ListedLandmarks(Stored):
    """The model's name for each control point, by its ID. A label that differs is a new name."""

    names: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class LandmarkList:
    """The editable list of landmarks. Each ``shape`` has the model's vertices, in world LPS."""

    outputs: Outputs

    @property
    def node(self) -> slicer.vtkMRMLMarkupsFiducialNode | None:
        """The list's node, if the scene has it."""
        return self.outputs.only(LANDMARKS)

    def write(self, model: ShapeModel, shape: Mesh) -> None:
        """Fill the list with the model's landmarks, whatever it held."""
        (node,) = self.outputs.provide(
            LANDMARKS, "vtkMRMLMarkupsFiducialNode", ["SSM landmarks"], _dress
        )
        with slicer.util.NodeModify(node):
            write_points(node, model.landmarks.on(shape.vertices))
            self.accept_names()

    def remove(self) -> None:
        """Remove the list, along with any edits."""
        self.outputs.remove(LANDMARKS)
        self.outputs.parameters.UnsetParameter(ListedLandmarks.__name__)

    def read(self, model: ShapeModel, shape: Mesh) -> tuple[Landmarks, dict[str, str]]:
        """The landmarks as edited, and the new name of each that was renamed."""
        points = self._points()
        names = [point.label for point in points]
        folded = [name.casefold() for name in names]
        anchors, distances = _anchored(points, model, shape)
        for point, distance in zip(points, distances, strict=True):
            if not point.label:
                raise InputError(f"Landmark number {point.index + 1} has no name. Give it one.")
            if folded.count(point.label.casefold()) > 1:
                raise InputError(f"Two landmarks are named '{point.label}'. Rename one.")
            if not distance <= reach(shape):
                raise InputError(
                    f"The landmark '{point.label}' lies {distance:.0f} mm from the mean shape. "
                    "Drag it onto the shape, or delete it."
                )
        renamed = {each.was: each.label for each in points if each.was and each.was != each.label}
        return Landmarks(tuple(names), anchors), renamed

    def accept_names(self) -> None:
        """Note that the labels are now the model's names."""
        ListedLandmarks({p.id: p.label for p in self._points()}).write(self.outputs.parameters)

    def carry(self, model: ShapeModel, before: Mesh, after: Mesh) -> None:
        """Move the points with the shape, edited ones too. One that is far from it stays."""
        if (node := self.node) is None:
            return
        points = self._points()
        anchors, distances = _anchored(points, model, before)
        near = distances <= reach(before)
        with slicer.util.NodeModify(node):
            for point, place, moves in zip(points, anchors.on(after.vertices), near, strict=True):
                if moves and length(place - point.position) > _UNMOVED / 100:
                    node.SetNthControlPointPositionWorld(point.index, *LPS_TO_RAS(place))

    def _points(self) -> list[_Point]:
        if (node := self.node) is None:
            raise InputError("The scene has no list of landmarks. Call editLandmarks first.")
        names = ListedLandmarks.read(self.outputs.parameters).names
        return [
            _Point(
                index,
                node.GetNthControlPointID(index),
                node.GetNthControlPointLabel(index).strip(),
                names.get(node.GetNthControlPointID(index)),
                RAS_TO_LPS(np.array(node.GetNthControlPointPositionWorld(index))),
            )
            for index in indices_with(node, node.PositionDefined)
        ]


@dataclass(frozen=True, eq=False)
class _Point:
    index: int
    id: str
    label: str
    was: str | None
    position: Floats


def _anchored(
    points: list[_Point], model: ShapeModel, shape: Mesh
) -> tuple[BarycentricPoints, Floats]:
    """Find where points lie on the shape, and how far off. Unmoved ones keep their anchors."""
    own, places = model.landmarks, model.landmarks.on(shape.vertices)
    vertices, weights = np.zeros((len(points), 3), np.int64), np.zeros((len(points), 3))
    distances, locator = np.zeros(len(points)), Locator(shape)
    for row, point in enumerate(points):
        if point.was in places and length(places[point.was] - point.position) < _UNMOVED:
            anchor = own.anchors[np.array([own.names.index(point.was)])]
        else:
            closest = locator.closest(point.position[None])
            anchor, distances[row] = closest.anchors, closest.distances[0]
        vertices[row], weights[row] = anchor.vertices[0], anchor.weights[0]
    return BarycentricPoints(vertices, weights), distances


def _dress(node: slicer.vtkMRMLMarkupsFiducialNode) -> None:
    node.SetControlPointLabelFormat("L%d")
    display = node.GetDisplayNode()
    display.SetSelectedColor(1, 1, 1)
    display.SetGlyphScale(2)
    display.SetTextScale(2.5)
