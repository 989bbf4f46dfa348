"""Markups nodes to and from named points."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import slicer

from surrogate_ssm.arrays import Floats
from surrogate_ssm.diagnostics import Diagnostic, reported
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import RAS_TO_LPS
from surrogate_ssm.io.points.placed_point import PlacedPoint
from surrogate_ssm.io.stamps import UNSEEN
from surrogate_ssm.wording import listed
from surrogate_ssm.workflows.fit_input import about_guesses
from SurrogateSSMLib.scene.nodes.kinds import require
from SurrogateSSMLib.scene.nodes.shapes import shape_id
from SurrogateSSMLib.scene.nodes.tables import write_table
from SurrogateSSMLib.scene.nodes.transforms import LPS_TO_RAS
from SurrogateSSMLib.scene.vocabulary import for_slicer

CORRECTION = "surface"
"""The name of any point that lies somewhere on the surface."""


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
    """Add points for the next clicks, without telling observers that any was placed."""
    table = slicer.vtkMRMLTableNode()
    write_table(table, {"label": names, "defined": [0] * len(names)})
    slicer.vtkSlicerMarkupsLogic.ImportControlPointsFromTable(node, table)


def several(nodes: slicer.vtkMRMLNode | Sequence[slicer.vtkMRMLNode] | None) -> list[Any]:
    """Turn none, one or several nodes into a list."""
    if isinstance(nodes, str) or not isinstance(nodes, Sequence):
        return [] if nodes is None else [nodes]
    return [*nodes]


def read_lists(nodes: Sequence[slicer.vtkMRMLMarkupsNode]) -> dict[str, Floats]:
    """The placed points of all the lists, in world LPS, with the corrections numbered.

    Those that an earlier fit marked as predicted or untrusted are left out.
    """
    named: dict[str, Floats] = {}
    corrections = []
    for node in nodes:
        points, guesses = read_points(node), _guesses(node)
        for name, position in points.items():
            if name in guesses:
                continue
            if re.fullmatch(rf"({CORRECTION}[\W_]*\d*)?", name, re.IGNORECASE):
                corrections.append(position)
            elif name in named:
                raise InputError(f"'{node.GetName()}' has {name}, as another list does. Keep one.")
            else:
                named[name] = position
    return named | {f"{CORRECTION} {n}": at for n, at in enumerate(corrections, 1)}


def read_with_warnings(
    nodes: Sequence[slicer.vtkMRMLMarkupsNode],
) -> tuple[dict[str, Floats], list[Diagnostic]]:
    """`read_lists`, with a warning of what is left out. If that is everything, it is an error."""
    points, guesses = read_lists(nodes), [name for node in nodes for name in _guesses(node)]
    origin = listed(f"'{node.GetName()}'" for node in nodes)
    return points, about_guesses(guesses, len(points), origin)


def warned(summary: Mapping[str, Any], warnings: Sequence[Diagnostic]) -> dict[str, Any]:
    """Put these warnings before a summary's own, in Slicer's words."""
    return {**summary, **reported([*dict.fromkeys(for_slicer([*warnings, *summary["warnings"]]))])}


def _guesses(node: slicer.vtkMRMLMarkupsNode) -> list[str]:
    return [
        node.GetNthControlPointLabel(index).strip()
        for index in indices_with(node, node.PositionDefined)
        if node.GetNthControlPointDescription(index) in UNSEEN
    ]
