"""The synthetic example's patient."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import slicer

from surrogate_ssm.io.images.files import read_volume
from surrogate_ssm.io.points.files import read_points
from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.scene.nodes.markups import write_points
from SurrogateSSMLib.scene.nodes.volumes import write_ct
from SurrogateSSMLib.scene.outputs import Outputs


@dataclass(frozen=True)
class Example:
    """The model, the CT of someone who is not in it, and a hidden list of four of their points."""

    model: ShapeModel
    volumeNode: slicer.vtkMRMLScalarVolumeNode
    pointsNode: slicer.vtkMRMLMarkupsFiducialNode


def show_example(outputs: Outputs, model: ShapeModel, image: Path, points: Path) -> Example:
    """Load the example's CT and points into nodes that do not refer to the files."""
    scan, clicks = read_volume(image), {each.name: each.position for each in read_points(points)}
    (volume,) = outputs.provide("ExampleCT", "vtkMRMLScalarVolumeNode", ["SSM example CT"])
    write_ct(volume, scan)
    (node,) = outputs.provide("ExamplePoints", "vtkMRMLMarkupsFiducialNode", ["SSM example points"])
    write_points(node, clicks)
    node.SetDisplayVisibility(False)
    return Example(model, volume, node)
