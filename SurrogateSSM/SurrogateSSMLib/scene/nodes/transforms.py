"""Coordinates between a node's RAS and world LPS, and transform nodes from warps and ITK files."""

from __future__ import annotations

import errno
from pathlib import Path

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkCommonTransforms import vtkGeneralTransform, vtkTransform

from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import RAS_TO_LPS, Affine
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.geometry.warp import Warp
from surrogate_ssm.io.disk import replacing

LPS_TO_RAS = RAS_TO_LPS


def from_matrix(matrix: vtkMatrix4x4) -> Affine:
    """Convert a VTK matrix to an `Affine` in the same coordinates."""
    return Affine.from_matrix(slicer.util.arrayFromVTKMatrix(matrix))


def to_matrix(affine: Affine) -> vtkMatrix4x4:
    """Convert an `Affine` to a VTK matrix in the same coordinates."""
    return slicer.util.vtkMatrixFromArray(affine.matrix)


def ras_bounds(node: slicer.vtkMRMLDisplayableNode) -> Floats:
    """The low and the high corner of the box around a node, (2, 3), in world RAS."""
    bounds = [0.0] * 6
    node.GetRASBounds(bounds)
    return np.array([bounds[::2], bounds[1::2]])


def is_warped(node: slicer.vtkMRMLTransformableNode) -> bool:
    """Whether a node is under a non-linear transform."""
    parent = node.GetParentTransformNode()
    return parent is not None and not parent.IsTransformToWorldLinear()


def linear_to_lps(node: slicer.vtkMRMLTransformableNode) -> Affine:
    """Return the map from a node's coordinates to world LPS, for a grid, which cannot warp."""
    if is_warped(node):
        raise InputError(
            f"'{node.GetName()}' is under a non-linear transform. "
            "Harden the transform on a copy of it, and use that."
        )
    matrix, parent = vtkMatrix4x4(), node.GetParentTransformNode()
    if parent is not None:
        parent.GetMatrixTransformToWorld(matrix)
    return RAS_TO_LPS @ from_matrix(matrix)


def mesh_to_lps(node: slicer.vtkMRMLTransformableNode, mesh: Mesh) -> Mesh:
    """Take a mesh from a node's coordinates to world LPS, without turning it inside out."""
    if not is_warped(node):
        return mesh.transformed(linear_to_lps(node))
    corner = points_to_lps(node, mesh.vertices.mean(axis=0) + np.eye(4, 3))
    nearby = mesh.transformed(Affine((corner[:3] - corner[3]).T))
    return nearby.with_vertices(points_to_lps(node, mesh.vertices))


def points_to_lps(node: slicer.vtkMRMLTransformableNode, points: Floats) -> Floats:
    """Take points, (n, 3), from a node's coordinates to world LPS."""
    warp, before, after = vtkGeneralTransform(), vtkPoints(), vtkPoints()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(node.GetParentTransformNode(), None, warp)
    before.SetData(numpy_to_vtk(np.ascontiguousarray(points, float), deep=True))
    after.SetDataTypeToDouble()
    warp.TransformPoints(before, after)
    return RAS_TO_LPS(vtk_to_numpy(after.GetData()))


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
    """Read a file into a transform node, which keeps no tie to it."""
    loaded = slicer.vtkMRMLTransformNode()
    if not _storage(path).ReadData(loaded):
        raise OSError(errno.EIO, "Slicer cannot read the transform", str(path))
    node.SetAndObserveTransformNodeID(None)
    node.SetAndObserveTransformFromParent(loaded.GetTransformFromParent())


def save_transform(node: slicer.vtkMRMLTransformNode, path: Path) -> None:
    """Write a transform node to a file, as Slicer itself does."""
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
