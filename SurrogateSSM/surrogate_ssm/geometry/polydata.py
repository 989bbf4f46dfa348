"""Meshes to and from VTK. Coordinates pass unchanged, and no memory is shared."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData

from surrogate_ssm.arrays import Ints
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.polygons import triangulated


def to_polydata(mesh: Mesh) -> vtkPolyData:
    """The mesh as VTK data. A bare point set gets a cell for each vertex, so that it is drawn."""
    points = vtkPoints()
    points.SetData(numpy_to_vtk(np.ascontiguousarray(mesh.vertices, float), deep=True))
    polydata = vtkPolyData()
    polydata.SetPoints(points)
    if mesh.is_surface:
        polydata.SetPolys(_cell_array(mesh.triangles))
    else:
        polydata.SetVerts(_cell_array(np.arange(len(mesh.vertices))[:, None]))
    return polydata


def from_polydata(polydata: vtkPolyData) -> Mesh:
    """All the points, in their order, with the polygons and strips as triangles."""
    if not polydata.GetNumberOfPoints():
        return Mesh(np.empty((0, 3)))
    sizes, indices = _cells(polydata.GetPolys())
    strips = _strip_triangles(*_cells(polydata.GetStrips()))
    return triangulated(
        vtk_to_numpy(polydata.GetPoints().GetData()),
        np.concatenate([sizes, np.full(len(strips), 3)]),
        np.concatenate([indices, strips.ravel()]),
    )


def _cell_array(rows: Ints) -> vtkCellArray:
    offsets, indices = np.arange(len(rows) + 1) * rows.shape[1], rows.ravel()
    cells = vtkCellArray()
    cells.SetData(
        *(numpy_to_vtkIdTypeArray(each.astype(np.int64), deep=True) for each in (offsets, indices))
    )
    return cells


def _cells(cells: vtkCellArray) -> tuple[Ints, Ints]:
    """The size of each cell, and their vertices end to end."""
    sizes = np.diff(vtk_to_numpy(cells.GetOffsetsArray()))
    indices = vtk_to_numpy(cells.GetConnectivityArray())
    if (sizes < 0).any() or sizes.sum() != len(indices):
        raise InputError("its list of faces is damaged")
    return sizes, indices


def _strip_triangles(sizes: Ints, indices: Ints) -> Ints:
    """Any three vertices in a row make a triangle, and every second one is wound backwards."""
    place = np.arange(len(indices)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    last = np.flatnonzero(place >= 2)
    odd = place[last] % 2
    return indices.take(np.column_stack([last - 2 + odd, last - 1 - odd, last]))
