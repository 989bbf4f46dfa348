"""Shapes that are bare points."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from surrogate_ssm import InputError, build, measure
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.io.points.files import write_points
from surrogate_ssm.io.shapes import read_shape
from surrogate_ssm.io.tables.files import write_table
from surrogate_ssm.workflows.building.landmarks import read_landmarks
from surrogate_ssm.workflows.building.plan import Inputs, Plan
from surrogate_ssm.workflows.inputs import Input
from toy_shapes import model_of, motion, pebbles, sources

POINTS = [mesh.vertices for mesh in pebbles(5, vertices=8)]
NAMES = ["top", "nose", "ear", "eye", "chin", "lip", "cheek", "bottom"]


def test_shapeworks_particles(data):
    formats = data / "formats"
    for name, expected in json.loads((formats / "expected.json").read_text()).items():
        if name.startswith("particles"):
            points = read_shape(formats / name).vertices
            assert len(points) == expected["points"]
            assert_array_equal(points[0], expected["first_point_as_stored"])
    model = build(formats / "particles", align="none")
    local = [np.loadtxt(each) for each in (formats / "particles").glob("*local*")]
    assert model.training.records[0].id == "ellipsoid_00_DT"
    assert_allclose(model.mean_shape(), np.mean(local, axis=0), atol=1e-4)


@pytest.mark.parametrize("text", ["1 2 3\n4 5\n", "1 2 3\n4 five 6\n", "1\n2\n3\n"])
def test_damaged_particles_name_the_line(tmp_path, text):
    (path := tmp_path / "a.particles").write_text(text)
    with pytest.raises(InputError, match=r"a\.particles, line [12]"):
        read_shape(path)


def test_landmark_files_are_matched_by_name(tmp_path):
    for number, points in enumerate(POINTS):
        named = [*zip(NAMES, motion(number)(points), strict=True)][:: -1 if number == 0 else 1]
        write_points(tmp_path / f"m{number}.mrk.json", dict(named))
    model = build(tmp_path)
    assert_allclose(model.variances, model_of([*map(Mesh, POINTS)]).variances, 1e-3)
    assert_allclose(model.locate(model.mean_shape())["ear"], model.mean_shape()[2])
    (shape,) = measure(model, tmp_path / "m0.mrk.json")
    assert_allclose(shape.landmarks["ear"], motion(0)(POINTS[0][2]), atol=1e-6)


def test_slicers_own_labels_count_by_number(tmp_path):
    for number, points in enumerate(POINTS):
        labels = [f"m{number}-{n + (number == 2) * (n > 3)}" for n in range(1, 9)]
        write_points(tmp_path / f"m{number}.mrk.json", dict(zip(labels, points, strict=True)))
    model = build(tmp_path, align="none")
    assert_allclose(model.mean_shape(), np.mean(POINTS, axis=0), atol=1e-4)
    assert model.landmarks.names == tuple("12345678")


def test_merged_lists_make_a_model(faults):
    folder = faults / "points" / "merged-lists"
    model = build(folder, align="none")
    files = [json.loads(each.read_text())["markups"][0] for each in sorted(folder.iterdir())]
    given = [[point["position"] for point in each["controlPoints"]] for each in files]
    assert_allclose(model.training.shapes, given, atol=1e-4)
    assert model.landmarks.names[7:9] == ("LM-8", "patch-1")
    (shape,) = measure(model, folder / "skull2.mrk.json")
    assert_allclose(shape.landmarks["LM-3"], given[2][2], atol=1e-4)


@pytest.mark.parametrize(
    "lists", [("m{}_fixed", "m{}_curve"), ("m{}", "semi"), ("F_{}", "curve{}")]
)
def test_lists_may_be_merged_in_any_order(tmp_path, lists):
    for number, points in enumerate(POINTS):
        labels = [f"{title.format(number)}-{n}" for title in lists for n in range(1, 5)]
        named = [*zip(labels, points, strict=True)]
        write_points(
            tmp_path / f"m{number}.mrk.json", dict(named[4:] + named[:4] if number % 2 else named)
        )
    model = build(tmp_path, align="none")
    assert_allclose(model.training.shapes, POINTS, atol=1e-4)
    assert not any("m0" in name for name in model.landmarks.names)


def test_one_stray_point_is_named_and_no_other_file(faults):
    with pytest.raises(InputError, match=r"^In \S*s5.mrk.json, point F_13 lies far[^\n]*$"):
        build(faults / "points" / "one-bad-point")


@pytest.mark.parametrize("culprit", [0, 5])
def test_a_point_left_at_the_origin_of_a_real_skull_is_named(data, culprit):
    skulls = np.load(data / "mouse-skull-landmarks" / "landmarks.npz")["points"][:8]
    skulls[culprit, 20] = 0
    meshes = [*map(Mesh, skulls)]
    with pytest.raises(InputError, match=rf"^In p00{culprit}, point 21 lies far[^\n]*$"):
        model_of(meshes)
    assert len(model_of(meshes, correspondence="given").training.records) == 8


def test_a_misplaced_point_is_named_in_a_warning_and_further_off_in_a_refusal(data):
    skulls = np.load(data / "mouse-skull-landmarks" / "landmarks.npz")["points"][:12]
    step = 0.2 * np.ptp(skulls[0], axis=0).max() / np.sqrt(3)
    assert not any("point" in each for each in model_of([*map(Mesh, skulls)]).warnings)
    skulls[5, 12] += step
    assert "In p005, point 13 lies unusually" in " ".join(model_of([*map(Mesh, skulls)]).warnings)
    skulls[5, 12] += step
    with pytest.raises(InputError, match="In p005, point 13 lies far"):
        model_of([*map(Mesh, skulls)])


def test_only_the_file_in_another_order_is_blamed():
    with pytest.raises(InputError, match=r"^p000 holds[^\n]*same order[^\n]*$"):
        model_of([Mesh(POINTS[0][[3, 6, 0, 7, 1, 4, 2, 5]]), *map(Mesh, POINTS[1:])])


def test_every_file_with_a_missing_point_is_named(tmp_path):
    for number, points in enumerate(POINTS):
        named = dict(zip(NAMES, points, strict=True))
        named.pop({0: "ear", 3: "lip"}.get(number), None)
        write_points(tmp_path / f"m{number}.mrk.json", named)
    with pytest.raises(InputError, match=r"(?s)m0.mrk.json.*lacks ear.*m3.mrk.json.*lacks lip"):
        build(tmp_path)


@pytest.mark.parametrize(
    ("suffix", "header", "row"),
    [
        (".csv", "", "{x},{y}"),
        (".csv", "name,X (mm),Y (mm)\n", "{name},{x},{y}"),
        (".csv", "y,x,name\n", "{y},{x},{name}"),
        (".txt", "", "{name} {x} {y}"),
        (".particles", "", "{x} {y} "),
    ],
)
def test_points_in_a_plane_stay_in_it(tmp_path, suffix, header, row):
    flat = [Mesh(points * [1, 1, 0]) for points in POINTS]
    for number, mesh in enumerate(flat):
        xy = mesh.vertices[:, :2] @ [[0.6, 0.8], [-0.8, 0.6]] if number else mesh.vertices[:, :2]
        rows = (row.format(name=n, x=x, y=y) for n, (x, y) in zip(NAMES, xy, strict=True))
        (tmp_path / f"h{number}{suffix}").write_text(header + "\n".join(rows))
    (table := tmp_path / "people.csv").write_text("id,age\nh0,1\nh1,3\nh2,2\nh3,5\nh4,4")
    model = build(tmp_path, table=table)
    assert_allclose(model.variances, model_of(flat).variances, rtol=1e-3)
    assert np.abs(model.condition({"age": 3}).sample_shapes(3)[..., 2]).max() < 1e-4


def test_one_table_of_many_shapes(tmp_path):
    rows = [(f"m{n}", *row) for n, p in enumerate(POINTS) for row in zip(NAMES, *p.T, strict=True)]
    write_table(tmp_path / "all.csv", ["id", "landmark", "x", "y", "z"], rows)
    model = build(tmp_path / "all.csv", align="none")
    assert_allclose(model.training.shapes, POINTS, atol=1e-4)


def test_images_of_bare_points_are_refused_in_the_plan():
    with pytest.raises(InputError, match="bare points"):
        Plan.of(Inputs(sources([*map(Mesh, POINTS)]), images={}))


def test_landmarks_in_text_files_count_unless_there_are_others(tmp_path):
    (tmp_path / "p1.txt").write_text("tip 1 2 3\nbase 4 5 6\n")
    assert [
        (x.shape, x.name) for x in read_landmarks(Input(tmp_path, "landmarks", "points"), ["p1"])
    ] == [
        ("p1", "tip"),
        ("p1", "base"),
    ]
    write_points(tmp_path / "p1.mrk.json", {"top": np.ones(3)})
    assert [x.name for x in read_landmarks(Input(tmp_path, "landmarks", "points"), ["p1"])] == [
        "top"
    ]
