"""A warp as a transform node."""

from __future__ import annotations

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkCommonTransforms import vtkGeneralTransform, vtkTransform

from surrogate_ssm.geometry.affine import RAS_TO_LPS, Affine
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.geometry.warp import Warp
from SurrogateSSMLib.scene.frames import LPS_TO_RAS, to_matrix


def write_transform(node: slicer.vtkMRMLTransformNode, warp: Warp) -> None:
    """Make the node move what is under it as the warp does.

    Like a transform file it holds the way back, so volumes are resampled without an inversion.
    """
    back, similarity, steps = warp.inverse(), vtkTransform(), vtkGeneralTransform()
    similarity.SetMatrix(to_matrix(LPS_TO_RAS @ back.similarity @ RAS_TO_LPS))
    steps.PostMultiply()
    steps.Concatenate(_grid_transform(back.field()))
    steps.Concatenate(similarity)
    node.SetAndObserveTransformNodeID(None)
    node.SetAndObserveTransformFromParent(steps)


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
