import numpy as np
import pytest
from vtkmodules.vtkFiltersSources import vtkSphereSource

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.polydata import from_polydata
from surrogate_ssm.geometry.surfaces.repair import outward, pieces, repaired
from surrogate_ssm.io.meshes.files import read_mesh


def sphere(radius=10, centre=(0, 0, 0), resolution=24):
    source = vtkSphereSource(
        radius=radius, center=centre, theta_resolution=resolution, phi_resolution=resolution
    )
    source.Update()
    return from_polydata(source.GetOutput())


def joined(*meshes):
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    triangles = [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=True)]
    return Mesh(np.vstack([mesh.vertices for mesh in meshes]), np.vstack(triangles))


def turned(mesh, share):
    which = np.random.default_rng(0).random((len(mesh.triangles), 1)) < share
    return Mesh(mesh.vertices, np.where(which, mesh.triangles[:, ::-1], mesh.triangles))


def soup(mesh):
    return Mesh(mesh.corners.reshape(-1, 3), np.arange(mesh.triangles.size).reshape(-1, 3))


def flared_tube():
    tube = sphere().subset(np.abs(sphere().triangle_centres[:, 2]) < 8)
    around, height = tube.vertices[:, :2], tube.vertices[:, 2:]
    around = around / np.linalg.norm(around, axis=1, keepdims=True)
    return tube.with_vertices(np.hstack([around * (1 + height**4 / 500), 5 * height]))


def test_a_clean_mesh_and_a_point_set_are_left_alone():
    for mesh in (sphere(), Mesh(np.zeros((4, 3)))):
        assert repaired(mesh) is mesh
        assert outward(mesh) is mesh


def test_every_fault_at_once():
    clean = sphere()
    repeated = np.vstack([clean.triangles, clean.triangles[:9, ::-1], [[0, 0, 5], [7, 7, 7]]])
    needle = Mesh(np.outer([0, 1, 2], [30.0, 0, 0]), np.array([[0, 1, 2]]))
    faulty = joined(
        sphere(1, (30, 0, 0)),
        sphere(8, resolution=60),
        soup(Mesh(clean.vertices, repeated)),
        needle,
        Mesh(np.ones((2, 3))),
    )
    (mesh,) = pieces(turned(faulty, 0.5))
    assert mesh.vertices.shape == clean.vertices.shape
    assert (mesh.triangles_per_edge == 2).all()
    assert mesh.volume == pytest.approx(clean.volume)


def test_an_inner_surface_goes_even_if_it_is_the_larger_and_the_outer_is_open():
    inner = sphere(7, resolution=60)
    bumps = np.random.default_rng(0).uniform(0.7, 1.2, (len(inner.vertices), 1))
    inner = inner.with_vertices(inner.vertices * bumps)
    outer = sphere().subset(sphere().triangle_centres[:, 2] < 9)
    assert inner.area > outer.area
    assert [piece.area for piece in pieces(joined(inner, outer))] == [pytest.approx(outer.area)]


def test_a_second_bone_is_a_piece():
    small, large = sphere(8, (30, 0, 0)), sphere()
    both = joined(turned(small, 1), large)
    assert [piece.volume for piece in pieces(both)] == pytest.approx([large.volume, small.volume])
    assert repaired(both).volume == pytest.approx(large.volume)


@pytest.mark.parametrize("share", [0, 0.5, 1])
@pytest.mark.parametrize(
    "mesh",
    [
        sphere(centre=(500, 0, 0)),
        sphere().subset(sphere().triangle_centres[:, 2] > 6),
        flared_tube(),
        soup(sphere()),
        joined(sphere(), sphere(3, (20, 0, 0))),
    ],
    ids=["closed", "cap", "flared tube", "soup", "two"],
)
def test_outward_changes_only_the_winding(mesh, share):
    fixed = outward(turned(mesh, share))
    assert fixed.vertices is mesh.vertices
    assert np.array_equal(fixed.triangles, mesh.triangles)


def test_a_surface_with_no_area_is_refused():
    with pytest.raises(InputError, match="no area"):
        repaired(Mesh(np.zeros((3, 3)), np.array([[0, 1, 2]])))


def test_real_open_fragments_face_outward(data):
    for number in range(5):
        mesh = read_mesh(data / "basel-fragments" / f"fragment_{number}.ply")
        assert np.array_equal(repaired(turned(mesh, 0.5)).triangles, mesh.triangles)
