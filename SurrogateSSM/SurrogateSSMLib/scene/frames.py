"""Between a node's own RAS coordinates and world LPS."""

from __future__ import annotations

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkCommonTransforms import vtkGeneralTransform

from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import RAS_TO_LPS, Affine
from surrogate_ssm.geometry.mesh import Mesh

LPS_TO_RAS = RAS_TO_LPS


def from_matrix(matrix: vtkMatrix4x4) -> Affine:
    """The same map, in the same coordinates."""
    return Affine.from_matrix(slicer.util.arrayFromVTKMatrix(matrix))


def to_matrix(affine: Affine) -> vtkMatrix4x4:
    """The same map, in the same coordinates."""
    return slicer.util.vtkMatrixFromArray(affine.matrix)


def ras_bounds(node: slicer.vtkMRMLDisplayableNode) -> Floats:
    """The low and the high corner of the box around a node, (2, 3), in world RAS."""
    bounds = [0.0] * 6
    node.GetRASBounds(bounds)
    return np.array([bounds[::2], bounds[1::2]])


def is_warped(node: slicer.vtkMRMLTransformableNode) -> bool:
    """Whether it is under a non-linear transform."""
    parent = node.GetParentTransformNode()
    return parent is not None and not parent.IsTransformToWorldLinear()


def linear_to_lps(node: slicer.vtkMRMLTransformableNode) -> Affine:
    """From the node's coordinates to world LPS, for a grid, which cannot follow a warp."""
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
    """A mesh in the node's coordinates, through any parent transforms, not turned inside out."""
    if not is_warped(node):
        return mesh.transformed(linear_to_lps(node))
    corner = points_to_lps(node, mesh.vertices.mean(axis=0) + np.eye(4, 3))
    nearby = mesh.transformed(Affine((corner[:3] - corner[3]).T))
    return nearby.with_vertices(points_to_lps(node, mesh.vertices))


def points_to_lps(node: slicer.vtkMRMLTransformableNode, points: Floats) -> Floats:
    """Points in the node's coordinates, (n, 3), through any parent transforms."""
    warp, before, after = vtkGeneralTransform(), vtkPoints(), vtkPoints()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(node.GetParentTransformNode(), None, warp)
    before.SetData(numpy_to_vtk(np.ascontiguousarray(points, float), deep=True))
    after.SetDataTypeToDouble()
    warp.TransformPoints(before, after)
    return RAS_TO_LPS(vtk_to_numpy(after.GetData()))
