"""The user's nodes that a fit or a measurement rests on, on their way to the library and back."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import slicer

from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from SurrogateSSMLib.scene.frames import mesh_to_lps
from SurrogateSSMLib.scene.markups import read_points

CORRECTION = "surface"
"""The name of any point that lies somewhere on the surface."""

_FLAGS = {
    "--side": "the side",
    "a --surface": "a partial surface",
    "--points": "points",
    "with --points": "in a point list",
    "`build --images`": "training images",
}


def several(nodes: slicer.vtkMRMLNode | Sequence[slicer.vtkMRMLNode] | None) -> list[Any]:
    """None, one or several, as a list."""
    if isinstance(nodes, str) or not isinstance(nodes, Sequence):
        return [] if nodes is None else [nodes]
    return [*nodes]


def read_lists(nodes: Sequence[slicer.vtkMRMLMarkupsNode]) -> dict[str, Floats]:
    """The placed points of all the lists, in world LPS, with the corrections numbered."""
    named: dict[str, Floats] = {}
    corrections = []
    for node in nodes:
        for name, position in read_points(node).items():
            if re.fullmatch(rf"({CORRECTION}[\W_]*\d*)?", name, re.IGNORECASE):
                corrections.append(position)
            elif name in named:
                raise InputError(f"'{node.GetName()}' has {name}, as another list does. Keep one.")
            else:
                named[name] = position
    return named | {f"{CORRECTION} {n}": at for n, at in enumerate(corrections, 1)}


def reworded(text: str, names: Mapping[str, str] | None = None) -> str:
    """A message of the command's, without its flags, with RAS, and with nodes' names for files'."""
    text = re.sub(
        r"LPS \((-?\d+), (-?\d+),", lambda at: f"RAS ({-int(at[1])}, {-int(at[2])},", text
    )
    words = {**_FLAGS, **(names or {})}
    pattern = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.sub(pattern, lambda found: words[found[0]], text)


def reworded_summary(
    summary: Mapping[str, Any], names: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """With its reasons and warnings `reworded`."""
    texts = {
        key: [reworded(each, names) for each in summary[key]] for key in ("reasons", "warnings")
    }
    return {**summary, **texts}


class Watch:
    """Notices whether any of some nodes was changed, moved or deleted since it was made."""

    def __init__(self, nodes: Sequence[slicer.vtkMRMLTransformableNode]) -> None:
        self._stamps = [(node, _stamp(node)) for node in nodes]

    def check(self) -> None:
        """Refuse a result that would no longer belong to what the user sees."""
        for node, stamp in self._stamps:
            gone = node.GetScene() is None or not node.GetScene().IsNodePresent(node)
            if gone or _stamp(node) != stamp:
                raise InputError(
                    f"'{node.GetName()}' was {'deleted' if gone else 'changed'} during the work, "
                    "so the result was dropped. Start it again."
                )


def _stamp(node: slicer.vtkMRMLTransformableNode) -> object:
    if node.IsA("vtkMRMLMarkupsNode"):  # a point that waits to be placed is no change
        return [(name, at.tolist()) for name, at in read_points(node).items()]
    corners = 100 * np.eye(4, 3)
    if node.IsA("vtkMRMLVolumeNode"):
        matrix = slicer.util.vtkMatrixFromArray(np.eye(4))
        node.GetIJKToRASMatrix(matrix)
        corners = np.array([matrix.MultiplyPoint([*each, 1])[:3] for each in corners])
        data = [node.GetImageData()]
    elif node.IsA("vtkMRMLSegmentationNode"):
        whole = node.GetSegmentation()
        segments = map(whole.GetSegment, whole.GetSegmentIDs())
        data = [each.GetRepresentation(whole.GetSourceRepresentationName()) for each in segments]
    else:
        data = [node.GetMesh()]
    times = [None if each is None else each.GetMTime() for each in data]
    return times, mesh_to_lps(node, Mesh(corners)).vertices.tolist()
