from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from surrogate_ssm.geometry.affine import MIRROR
from surrogate_ssm.geometry.cuts.sections import outline
from surrogate_ssm.geometry.surfaces.anchors import BarycentricPoints
from surrogate_ssm.geometry.vectors import dot, length
from toy_shapes import box, motion, sphere


@pytest.mark.parametrize("move", [motion(0), motion(1) @ MIRROR], ids=["turned", "mirrored"])
def test_a_box_keeps_its_area_and_volume_in_any_pose(move):
    mesh = box(2, 3, 5).transformed(move)
    assert (mesh.area, mesh.vertex_areas.sum(), mesh.volume) == pytest.approx((62, 62, 30))
    assert_allclose(mesh.centre, move.translation)


def test_the_voxel_turns_with_a_mesh_and_stays_with_its_parts():
    move, mesh = motion(0), replace(box(2, 3, 5), voxel=np.diag([1.0, 2, 5]))
    part = mesh.subset(mesh.triangle_normals[:, 2] < 0.5).transformed(move)
    assert_allclose(part.resolution(move.linear.T), [1, 2, 5])
    assert not sphere().resolution(np.eye(3)).any()


def test_a_sphere_is_closed_with_radial_normals():
    mesh = sphere()
    assert len(mesh.vertices) - len(mesh.edges) + len(mesh.triangles) == 2
    assert not mesh.on_rim.any()
    assert dot(mesh.vertex_normals, mesh.vertices).min() > 0.99


def test_an_open_box_has_a_rim_and_one_volume_in_any_pose():
    closed = box(2, 3, 5)
    mesh = closed.subset(closed.triangle_normals[:, 2] < 0.5)
    assert (mesh.on_rim == (mesh.vertices[:, 2] > 0)).all()
    assert mesh.transformed(motion(0)).volume == pytest.approx(mesh.volume)


def test_anchors_follow_each_of_many_shapes():
    shapes = np.random.default_rng(0).normal(size=(4, 5, 3))
    anchors = BarycentricPoints(np.array([[0, 1], [4, 2]]), np.array([[1, 0], [0.25, 0.75]]))
    assert_allclose(anchors.on(shapes)[:, 0], shapes[:, 0])
    assert_allclose(anchors.on(shapes)[:, 1], shapes[:, 4] / 4 + 0.75 * shapes[:, 2])


@pytest.mark.parametrize(("height", "perimeter"), [(1, 10), (3, 0)])
def test_an_outline_lies_in_its_plane_and_goes_once_around(height, perimeter):
    move = motion(0)
    origin, normal = move(np.array([0, 0, height])), move.linear[:, 2]
    segments = outline(box(2, 3, 5).transformed(move), origin, normal)
    assert length(segments[:, 1] - segments[:, 0]).sum() == pytest.approx(perimeter)
    assert_allclose((segments - origin) @ normal, 0, atol=1e-9)
