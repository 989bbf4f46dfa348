"""A scalar volume node as a volume."""

from __future__ import annotations

import slicer
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonMath import vtkMatrix4x4

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.volume import Volume
from SurrogateSSMLib.scene.frames import from_matrix, linear_to_lps
from SurrogateSSMLib.scene.kinds import require


def read_volume(node: slicer.vtkMRMLScalarVolumeNode) -> Volume:
    """In world LPS. The voxels are a read-only view of the node's own."""
    require(node, "vtkMRMLScalarVolumeNode", "a scalar volume")
    image = node.GetImageData()
    if image is None or not image.GetNumberOfPoints() or image.GetPointData().GetScalars() is None:
        raise InputError(f"The volume '{node.GetName()}' is empty. Load it again.")
    if image.GetNumberOfScalarComponents() > 1:
        raise InputError(
            f"The volume '{node.GetName()}' has several values in each voxel. "
            "Convert it with the module Vector to Scalar Volume."
        )
    voxels = vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions()[::-1])
    voxels.flags.writeable = False
    matrix = vtkMatrix4x4()
    node.GetIJKToRASMatrix(matrix)
    return Volume(voxels, linear_to_lps(node) @ from_matrix(matrix))
