"""The synthetic example's patient."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import slicer

from surrogate_ssm.io.images.files import read_volume
from surrogate_ssm.io.points.files import read_points
from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.scene.nodes.markups import write_points
from SurrogateSSMLib.scene.nodes.transforms import LPS_TO_RAS, to_matrix
from SurrogateSSMLib.scene.outputs import Outputs

_BONE_WINDOW, _BONE_LEVEL = 1500, 350  # HU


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
    volume.SetAndObserveTransformNodeID(None)
    volume.SetIJKToRASMatrix(to_matrix(LPS_TO_RAS @ scan.index_to_lps))
    slicer.util.updateVolumeFromArray(volume, scan.voxels)
    volume.GetDisplayNode().AutoWindowLevelOff()
    volume.GetDisplayNode().SetWindowLevel(_BONE_WINDOW, _BONE_LEVEL)
    (node,) = outputs.provide("ExamplePoints", "vtkMRMLMarkupsFiducialNode", ["SSM example points"])
    write_points(node, clicks)
    node.SetDisplayVisibility(False)
    return Example(model, volume, node)
