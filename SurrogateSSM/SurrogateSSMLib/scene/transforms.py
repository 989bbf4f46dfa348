"""Transform nodes from warps, and to and from ITK files."""

from __future__ import annotations

import errno
from pathlib import Path

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkCommonTransforms import vtkGeneralTransform, vtkTransform

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import RAS_TO_LPS, Affine
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.geometry.warp import Warp
from surrogate_ssm.io.disk import replacing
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


def load_transform(node: slicer.vtkMRMLTransformNode, path: Path) -> None:
    """The node keeps no tie to the file, which may then go."""
    loaded = slicer.vtkMRMLTransformNode()
    if not _storage(path).ReadData(loaded):
        raise OSError(errno.EIO, "Slicer cannot read the transform", str(path))
    node.SetAndObserveTransformNodeID(None)
    node.SetAndObserveTransformFromParent(loaded.GetTransformFromParent())


def save_transform(node: slicer.vtkMRMLTransformNode, path: Path) -> None:
    """As Slicer itself saves it."""
    if path.suffix != ".h5":
        raise InputError(f"Cannot write {path}. End the transform's name with .h5.")
    with replacing(path) as temporary:
        temporary.touch()  # unlike ITK, this says why a place cannot be written to
        if not _storage(temporary).WriteData(node):
            raise OSError(errno.EIO, "the disk may be full")


def _storage(path: Path) -> slicer.vtkMRMLTransformStorageNode:
    storage = slicer.vtkMRMLTransformStorageNode()
    storage.SetFileName(str(path.absolute()))
    return storage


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
