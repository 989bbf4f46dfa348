"""Markups nodes to and from named points."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import slicer

from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import RAS_TO_LPS
from surrogate_ssm.io.points.placed_point import PlacedPoint
from SurrogateSSMLib.scene.frames import LPS_TO_RAS
from SurrogateSSMLib.scene.kinds import require
from SurrogateSSMLib.scene.shapes import shape_id
from SurrogateSSMLib.scene.tables import write_table


def indices_with(node: slicer.vtkMRMLMarkupsNode, *statuses: int) -> list[int]:
    """The control points whose position has one of these statuses."""
    indices = range(node.GetNumberOfControlPoints())
    return [index for index in indices if node.GetNthControlPointPositionStatus(index) in statuses]


def read_points(node: slicer.vtkMRMLMarkupsNode) -> dict[str, Floats]:
    """The placed control points by their labels, in world LPS. Only "surface" may recur."""
    require(node, "vtkMRMLMarkupsNode", "a Markups point list")
    points: dict[str, Floats] = {}
    for index in indices_with(node, node.PositionDefined):
        name = node.GetNthControlPointLabel(index).strip()
        if name in points and name.casefold() == "surface":
            name = f"{name} #{index + 1}"
        if name in points:
            raise InputError(f"'{node.GetName()}' has two points named '{name}'. Keep one.")
        points[name] = RAS_TO_LPS(np.array(node.GetNthControlPointPositionWorld(index)))
    return points


def training_points(
    lists: Mapping[slicer.vtkMRMLNode | str, slicer.vtkMRMLMarkupsNode], template: object
) -> list[PlacedPoint]:
    """The points of each list, as lying on its key: a shape's ID or node, or the template."""
    if not isinstance(lists, Mapping):
        raise InputError("Say which shape each point list is on: landmarks={shape: pointList}.")

    return [
        PlacedPoint(name, position, None if key is template else shape_id(key))
        for key, node in lists.items()
        for name, position in read_points(node).items()
    ]


def write_points(
    node: slicer.vtkMRMLMarkupsNode,
    points: Mapping[str, Floats],
    descriptions: Mapping[str, str] | None = None,
) -> None:
    """Make these points, in world LPS, the node's only ones."""
    with slicer.util.NodeModify(node):
        node.RemoveAllControlPoints()
        node.SetAndObserveTransformNodeID(None)
        for name, position in points.items():
            index = node.AddControlPoint(LPS_TO_RAS(position).tolist(), name)
            node.SetNthControlPointDescription(index, (descriptions or {}).get(name, ""))


def add_unplaced(node: slicer.vtkMRMLMarkupsNode, *names: str) -> None:
    """Points for the next clicks. Adding and unsetting them would tell observers of a placing."""
    table = slicer.vtkMRMLTableNode()
    write_table(table, {"label": names, "defined": [0] * len(names)})
    slicer.vtkSlicerMarkupsLogic.ImportControlPointsFromTable(node, table)
