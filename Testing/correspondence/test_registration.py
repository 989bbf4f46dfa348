import numpy as np
import pytest

from surrogate_ssm import build
from surrogate_ssm.correspondence.icp import PointCloud
from surrogate_ssm.correspondence.registration import Registration
from surrogate_ssm.geometry.affine import MIRROR, Affine, superimpose
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.vectors import length, rms
from surrogate_ssm.io.shapes import read_shape
from toy_shapes import model_of, motion, shuffled, sphere


@pytest.fixture(scope="module")
def registration(small_femur_model):
    return Registration(small_femur_model.mean_mesh)


def landmark_error(model, fit, femur, move):
    found = model.locate(fit.vertices)
    return np.mean([length(found[name] - move(at)) for name, at in femur.landmarks.items()])


@pytest.mark.parametrize("move", [MIRROR, motion(0), motion(1) @ MIRROR])
def test_a_shape_is_sampled_alike_in_any_pose(new_femur, move):
    here, there = (
        PointCloud.of(new_femur.mesh.transformed(each), 500) for each in (Affine(), move)
    )
    assert length(move(here.points) - there.points).max() < 1e-6


def degrees_turned(template, shape):
    trace = np.trace(superimpose(template, shape).linear)
    return np.degrees(np.arccos(np.clip((trace - 1) / 2, -1, 1)))


@pytest.mark.parametrize(
    "move",
    [Affine(), MIRROR, motion(0), motion(1), motion(2) @ MIRROR, motion(3) @ MIRROR],
    ids=["left", "right", "left turned", "left turned more", "right turned", "right turned more"],
)
def test_a_femur_is_found_in_any_pose(small_femur_model, registration, new_femur, move):
    fit = registration.register(new_femur.mesh.transformed(move))
    assert fit.mirrored != move.mirrors
    assert landmark_error(small_femur_model, fit, new_femur, move) < 2.25
    assert fit.surface_error < 0.4
    assert fit.folded_triangles == 0
    volume = fit.mesh(registration.template).volume
    assert volume == pytest.approx(new_femur.mesh.volume, rel=0.03)


def test_demons_carry_the_landmarks_too(small_femur_model, new_femur):
    demons = Registration(small_femur_model.mean_mesh, "demons")
    fit = demons.register(new_femur.mesh.transformed(motion(0)))
    assert fit.mirrored
    assert landmark_error(small_femur_model, fit, new_femur, motion(0)) < 3.4
    assert fit.surface_error < 0.4
    assert fit.folded_triangles == 0


def test_a_round_organ_keeps_the_scanners_orientation_though_a_turn_fits_better():
    ball = sphere(1, 600)
    template = ball.with_vertices(ball.vertices * [22, 20, 21])
    lumps = 1 + 0.04 * np.sin(ball.vertices @ [3, 2, 4])[:, None]
    fit = Registration(template).register(ball.with_vertices(ball.vertices * lumps * [20, 22, 21]))
    assert not fit.mirrored
    assert degrees_turned(template.vertices, fit.vertices) < 15


@pytest.mark.parametrize(
    ("folder", "labels", "error"),
    [("prostate-picai-masks/masks", [], 0.2), ("hippocampus-msd/labels", [1, 2], 0.2)],
)
def test_real_label_maps_keep_the_scanners_orientation(data, folder, labels, error):
    files = sorted((data / folder).iterdir())[:8]
    model = build(files, labels=labels, vertices=800, align="none")
    for file, record, shape in zip(
        files, model.training.records, model.training.shapes, strict=True
    ):
        assert not record.mirrored
        assert record.folded_triangles == 0
        assert record.surface_error < error
        assert degrees_turned(model.mean_shape(), shape) < 25
        volume = model.mean_mesh.with_vertices(shape).volume
        assert volume == pytest.approx(read_shape(file, labels).volume, rel=0.03)


def test_open_surfaces_are_registered_rim_to_rim(data):
    arrays = np.load(data / "heart-cycle" / "heart_cycle.npz")
    points, triangles = arrays["lv_endocardial_points"], arrays["lv_endocardial_triangles"]
    meshes = [Mesh(points[phase].astype(float), triangles) for phase in (0, 4, 9, 18)]
    model = model_of([*map(shuffled, meshes, range(4))], vertices=800, align="none")
    for mesh, record, shape in zip(
        meshes, model.training.records, model.training.shapes, strict=True
    ):
        fitted = model.mean_mesh.with_vertices(shape)
        assert (record.mirrored, record.folded_triangles) == (False, 0)
        assert record.surface_error < 0.2
        assert fitted.area == pytest.approx(mesh.area, rel=0.03)
        assert rms((fitted.centre - mesh.centre)[None]) < 1
