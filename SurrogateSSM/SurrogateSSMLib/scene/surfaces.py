"""Model nodes to and from meshes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkCellArray
from vtkmodules.vtkFiltersGeometry import vtkGeometryFilter

from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.polydata import from_polydata, to_polydata
from surrogate_ssm.io.stamps import Stamp
from SurrogateSSMLib.scene.frames import LPS_TO_RAS, mesh_to_lps
from SurrogateSSMLib.scene.kinds import require
from SurrogateSSMLib.scene.stamps import PREDICTED, put_stamp


def read_surface(node: slicer.vtkMRMLModelNode) -> Mesh:
    """The node's mesh in world LPS; of a volumetric mesh, its boundary."""
    require(node, "vtkMRMLModelNode", "a model node")
    data = node.GetMesh()
    if data is None or not data.GetNumberOfPoints():
        raise InputError(f"The model '{node.GetName()}' is empty. Leave it out, or load it again.")
    if not data.IsA("vtkPolyData"):
        boundary = vtkGeometryFilter()
        boundary.SetInputData(data)
        boundary.Update()
        data = boundary.GetOutput()
    return mesh_to_lps(node, from_polydata(data))


def write_surface(
    node: slicer.vtkMRMLModelNode, mesh: Mesh, stamp: Stamp | None = PREDICTED, /, **scalars: Floats
) -> None:
    """Put the node on a mesh in world LPS, with normals for smooth shading and values, (v,)."""
    mesh = mesh.transformed(LPS_TO_RAS)
    polydata = to_polydata(mesh)
    if mesh.is_surface:
        normals = numpy_to_vtk(mesh.vertex_normals.astype(np.float32), deep=True)
        normals.SetName("Normals")
        polydata.GetPointData().SetNormals(normals)
    for name, values in scalars.items():
        array = numpy_to_vtk(values, deep=True)
        array.SetName(name)
        polydata.GetPointData().AddArray(array)
    if stamp:
        put_stamp(polydata, stamp)
    node.SetAndObserveTransformNodeID(None)
    node.SetAndObserveMesh(polydata)


def write_lines(node: slicer.vtkMRMLModelNode, lines: Sequence[Floats]) -> None:
    """Put the node on polylines, each (n, 3), in world LPS."""
    polydata, cells, start = to_polydata(Mesh(LPS_TO_RAS(np.vstack(lines)))), vtkCellArray(), 0
    for line in lines:
        cells.InsertNextCell(len(line), range(start, start + len(line)))
        start += len(line)
    polydata.SetVerts(None)
    polydata.SetLines(cells)
    node.SetAndObserveTransformNodeID(None)
    node.SetAndObserveMesh(polydata)
