import numpy as np
import pytest
from numpy.testing import assert_allclose

from surrogate_ssm import InputError, build
from surrogate_ssm.correspondence.given import GivenCorrespondence
from surrogate_ssm.geometry.affine import MIRROR
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.io.tables.files import read_table
from toy_shapes import model_of, motion, pebble, pebbles, shuffled

MESHES = pebbles(4, vertices=400)
POINTS = [Mesh(mesh.vertices) for mesh in MESHES]


def kept_as_given(model):
    return not any(record.surface_error for record in model.training.records)


@pytest.mark.parametrize("shapes", [MESHES, POINTS], ids=["surfaces", "bare points"])
def test_correspondence_is_recognised_in_any_pose_but_not_in_another_order(shapes):
    given = GivenCorrespondence(shapes[0])
    assert given.corresponds(shapes[1].transformed(motion(0) @ MIRROR))
    assert not given.corresponds(shuffled(shapes[1]))
    assert not given.corresponds(shapes[1].with_vertices(shuffled(shapes[1]).vertices))


def test_auto_registers_shuffled_surfaces_and_finds_the_same_shapes():
    model = model_of([shuffled(x, seed) for seed, x in enumerate(MESHES)], template=MESHES[0])
    assert not kept_as_given(model)
    assert model.variances[0] == pytest.approx(model_of(MESHES).variances[0], rel=0.25)


def test_shuffled_bare_points_are_refused_unless_the_user_insists():
    shapes = [*POINTS[:3], shuffled(POINTS[3])]
    with pytest.raises(InputError, match="same order"):
        model_of(shapes)
    assert "p003 do not seem" in model_of(shapes, correspondence="given").warnings[0]


def test_given_names_a_shape_with_another_count():
    with pytest.raises(InputError, match="p004 has 300 vertices where 400"):
        model_of([*MESHES, pebble(vertices=300)], correspondence="given")


def test_inward_triangles_are_turned_outward():
    model = model_of([Mesh(mesh.vertices, mesh.triangles[:, ::-1]) for mesh in MESHES])
    assert kept_as_given(model)
    assert model.mean_mesh.volume == pytest.approx(model_of(MESHES).mean_mesh.volume)


def with_slipped(*numbers):
    vertices = MESHES[3].vertices.copy()
    for each in numbers:
        vertices[each] = vertices[np.linalg.norm(vertices - vertices[each], axis=1).argsort()[12]]
    return model_of([*MESHES[:3], MESHES[3].with_vertices(vertices)])


def test_one_slipped_vertex_is_counted_but_is_no_poor_fit():
    model = with_slipped(200)
    assert model.training.records[3].folded_triangles > 0
    assert model.warnings == ()


def test_folds_in_a_given_mesh_are_named():
    (warning,) = with_slipped(100, 150, 200, 250).warnings
    assert "p003" in warning
    assert "folded" in warning


def test_prostate_motion_gives_its_published_values(data):
    arrays = np.load(data / "prostate-motion" / "prostate_motion.npz")
    triangles = arrays["triangles"]
    meshes = [Mesh(shape, triangles) for shape in arrays["train"]]
    model = model_of(meshes, align="none", variance=1)
    assert_allclose(model.variances[:3], [10716.20, 2083.59, 633.19], atol=0.01)
    assert len(model_of(meshes, align="none", variance=0.95).variances) == 3
    assert model.mean_mesh.volume > 0
    for part, expected in (("train", 0.275781), ("test", 0.265452)):
        left = [shape - model.shape(model.project(shape)[:5]) for shape in arrays[part]]
        assert np.sqrt(np.mean(np.square(left))) == pytest.approx(expected, abs=1e-6)


def test_grenoble_gives_its_published_values_and_names_the_deformed_femur(data):
    model = build(data / "grenoble-femur")
    shares = 100 * model.variances[:3] / model.summary()["total_variance"]
    assert model.mean_shape().shape == (18_291, 3)
    assert_allclose(shares, [87.5, 4.0, 2.2], atol=0.05)
    assert not any(record.mirrored for record in model.training.records)
    assert [w.split()[0] for w in model.warnings if "outlier" in w] == ["L_Femur_11"]


@pytest.mark.parametrize("surface", ["lv_endocardial", "rv_endocardial", "epicardial"])
def test_open_heart_surfaces_keep_their_mesh(data, surface):
    arrays = np.load(data / "heart-cycle" / "heart_cycle.npz")
    meshes = [Mesh(x, arrays[f"{surface}_triangles"]) for x in arrays[f"{surface}_points"]]
    model = model_of(meshes)
    areas = [model.mean_mesh.with_vertices(shape).area for shape in model.training.shapes]
    assert_allclose(areas, [mesh.area for mesh in meshes], rtol=1e-5)
    assert model.mean_mesh.on_rim.any()
    assert model.mean_mesh.volume > 0
    assert not any(record.mirrored for record in model.training.records)
    assert model.warnings == ()


def test_mouse_landmarks_with_categories(data):
    folder = data / "mouse-skull-landmarks"
    arrays = np.load(folder / "landmarks.npz")
    table, ids = read_table(folder / "covariates.csv"), arrays["ids"].tolist()
    model = model_of([*map(Mesh, arrays["points"])], ids, table=table, variance=1)
    sex = model.surrogates["sex"]
    females = model.training.shapes[sex.values == sex.levels.index("F")].mean(axis=0, dtype=float)
    assert model.training.shapes.shape == (431, 55, 3)
    assert not any(record.mirrored for record in model.training.records)
    assert_allclose(model.condition({"sex": "F"}, "gaussian").mean_shape(), females, atol=1e-3)
