import numpy as np
import pytest

from patients import hip_series, piece, slices
from surrogate_ssm.geometry.affine import MIRROR, Affine
from surrogate_ssm.geometry.cuts.faces import cut_faces
from surrogate_ssm.geometry.masks.labelmap import rasterise, surface_of
from surrogate_ssm.geometry.volume import Volume
from toy_shapes import motion, pebble, sphere

BALL = sphere(30, 3000)
SIZE = np.sqrt(BALL.area)


def cut_triangles(mesh, size):
    return np.any([np.zeros(len(mesh.triangles)), *cut_faces(mesh, size)], axis=0)


def flattened(low, high):
    return BALL.with_vertices(BALL.vertices.clip([-30, -30, low], [30, 30, high]))


@pytest.mark.parametrize("move", [Affine(), motion(0) @ MIRROR, Affine(np.eye(3) / 100)])
@pytest.mark.parametrize("levels", [(-5, 40), (-10, 8), (-25, 40)])
def test_each_cut_is_found_and_nothing_else_in_any_pose_or_unit(levels, move):
    mesh = flattened(*levels)
    cut = cut_triangles(mesh.transformed(move), SIZE * move.scale)
    gaps = np.abs(mesh.corners[..., 2, None] - levels).max(axis=1).min(axis=1)
    assert cut[gaps == 0].all()
    assert not cut[gaps > 2].any()


def test_rounded_shapes_have_no_cut(new_femur):
    for mesh in (BALL, pebble(vertices=2000), new_femur.mesh):
        assert not cut_faces(mesh, np.sqrt(mesh.area))


def test_a_flat_that_curves_away_gently_is_anatomy():
    x, y, z = BALL.vertices.T
    lens = BALL.with_vertices(np.column_stack([x, y, np.where(z < 0, z / 4, z)]))
    assert not cut_faces(lens, SIZE)


def test_an_open_rim_is_no_face(new_femur):
    assert not cut_faces(piece(new_femur, 0, 0.3), np.sqrt(new_femur.mesh.area))


def test_both_ends_of_a_label_map_are_cuts(new_femur):
    mask = rasterise(new_femur.mesh, slices(hip_series(new_femur), 0, 50))
    mesh = surface_of(Volume(mask.voxels > 0, mask.index_to_lps))
    cut, heights = cut_triangles(mesh, np.sqrt(new_femur.mesh.area)), mesh.triangle_centres[:, 2]
    depths = np.minimum(heights - heights.min(), heights.max() - heights)
    assert cut[depths < 1].all()
    assert not cut[depths > 5].any()
