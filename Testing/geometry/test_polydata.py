import numpy as np
import pytest
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkFiltersCore import vtkStripper
from vtkmodules.vtkFiltersSources import vtkCubeSource, vtkSphereSource

from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.polydata import from_polydata, to_polydata
from surrogate_ssm.geometry.polygons import triangulated


def output(algorithm, polydata=None):
    if polydata:
        algorithm.SetInputData(polydata)
    algorithm.Update()
    return algorithm.GetOutput()


def test_a_round_trip_is_exact():
    rng = np.random.default_rng(0)
    mesh = Mesh(rng.normal(size=(9, 3)), np.array([[4, 1, 2], [0, 7, 3]], np.int32))
    back = from_polydata(to_polydata(mesh))
    assert (back.vertices.dtype, back.triangles.dtype) == (np.float64, np.int64)
    assert np.array_equal(back.vertices, mesh.vertices)
    assert np.array_equal(back.triangles, mesh.triangles)


def test_no_polygons_give_a_point_set():
    back = from_polydata(to_polydata(Mesh(np.eye(3))))
    assert np.array_equal(back.vertices, np.eye(3))
    assert back.triangles.shape == from_polydata(vtkPolyData()).vertices.shape == (0, 3)


def test_quads_and_strips_keep_their_winding():
    assert from_polydata(output(vtkCubeSource())).volume == pytest.approx(1)
    sphere = output(vtkSphereSource())
    strips = output(vtkStripper(), sphere)
    assert strips.GetNumberOfStrips()
    assert from_polydata(strips).volume == pytest.approx(from_polydata(sphere).volume)


@pytest.mark.parametrize("start", range(6))
def test_a_concave_polygon_does_not_fold(start):
    corners = np.array([[0, 0, 0], [2, 0, 0], [2, 1, 0], [1, 1, 0], [1, 2, 0], [0, 2, 0]], float)
    mesh = triangulated(corners, np.array([6]), np.roll(np.arange(6), start))
    assert mesh.area == pytest.approx(3)
    assert (mesh.triangle_normals[:, 2] >= 0).all()
