"""Affine maps and displacement fields as transform nodes."""

from __future__ import annotations

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkCommonTransforms import vtkTransform

from surrogate_ssm.geometry.affine import RAS_TO_LPS, Affine
from surrogate_ssm.geometry.volume import Volume
from SurrogateSSMLib.scene.frames import LPS_TO_RAS, to_matrix


def write_transform(node: slicer.vtkMRMLTransformNode, motion: Affine | Volume) -> None:
    """Make the node move what is under it from ``x`` to ``motion(x)``, or to ``x + field(x)``.

    A field's voxels are displacements, (k, j, i, 3). Both are in LPS millimetres.
    """
    if isinstance(motion, Affine):
        transform = vtkTransform()
        transform.SetMatrix(to_matrix(LPS_TO_RAS @ motion @ RAS_TO_LPS))
    else:
        transform = _grid_transform(motion)
    node.SetAndObserveTransformToParent(transform)


def _grid_transform(field: Volume) -> slicer.vtkOrientedGridTransform:
    index_to_ras = LPS_TO_RAS @ field.index_to_lps
    vectors = np.ascontiguousarray(LPS_TO_RAS(field.voxels.reshape(-1, 3)), float)
    grid = vtkImageData()
    grid.SetDimensions(field.voxels.shape[2::-1])
    grid.SetOrigin(index_to_ras.translation.tolist())
    grid.SetSpacing(field.spacing.tolist())
    grid.GetPointData().SetScalars(numpy_to_vtk(vectors, deep=True))
    transform = slicer.vtkOrientedGridTransform()
    transform.SetDisplacementGridData(grid)
    transform.SetGridDirectionMatrix(to_matrix(Affine(index_to_ras.linear / field.spacing)))
    return transform
