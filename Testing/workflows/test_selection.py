"""A model holds only what belongs in it."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from patients import piece
from surrogate_ssm import InputError, build, load
from surrogate_ssm.cli.main import main
from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.geometry.affine import MIRROR, Affine
from surrogate_ssm.geometry.masks.labelmap import rasterise
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.remesh import remesh
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.files import write_volume
from surrogate_ssm.io.meshes.files import read_mesh, write_mesh
from surrogate_ssm.io.points.placed_point import PlacedPoint
from surrogate_ssm.io.stamps import Stamp
from surrogate_ssm.io.tables.files import Table
from surrogate_ssm.workflows.building.build import build_from
from surrogate_ssm.workflows.building.plan import Inputs, Plan
from surrogate_ssm.workflows.sources import shape_sources
from toy_shapes import box, model_of, motion, pebble, pebbles, shuffled, sources


def scaled(mesh, factor):
    return mesh.transformed(Affine(factor * np.eye(3)))


def left_out(meshes, ids=None, **options):
    return Plan.of(Inputs(sources(meshes, ids), **options)).selection.left_out


def ids_of(model):
    return [record.id for record in model.training.records]


@pytest.fixture(scope="module")
def femurs(data):
    """Of six people."""
    return [*map(read_mesh, sorted((data / "vsd-femur" / "femur").glob("*_R.ply"))[:6])]


@pytest.fixture(scope="module")
def hips(data):
    return [*map(read_mesh, sorted((data / "jhu-pelvis" / "hip_R").iterdir())[:3])]


class TestAnotherUnit:
    @pytest.mark.parametrize("factor", [0.1, 1 / 25.4, 10, 25.4])
    @pytest.mark.parametrize("count", [4, 9])
    def test_the_model_is_that_of_the_others(self, factor, count):
        first, *others = pebbles(count)
        model = model_of([scaled(first, factor), *others])
        assert_array_equal(model.training.shapes, model_of(others).training.shapes)
        (warning,) = model.warnings
        assert warning.startswith("p000 was left out")
        assert ("larger" if factor > 1 else "smaller") in warning
        assert "`keep='p000'`" in warning

    def test_children_and_adults_are_one_population(self):
        sizes = [0.15, 0.3, 0.6, 1, 1, 1, 1]
        assert left_out([*map(scaled, pebbles(7), sizes)]) == {}

    def test_too_few_others_are_refused_by_name(self):
        with pytest.raises(InputError, match=r"(?s)at least three.*p001 was left out"):
            left_out([*map(scaled, pebbles(3), [1, 0.1, 1])])

    def test_only_a_majority_decides_and_not_against_the_template(self):
        meshes = [*map(scaled, pebbles(7), [1, 1, 1, 0.1, 0.1, 0.1, 0.1])]
        with pytest.raises(InputError, match=r"not of one kind.*`keep='all'`"):
            left_out(meshes[:6])
        with pytest.raises(InputError, match="each of p003, p004, p005 and p006 is about"):
            left_out(meshes, template=pebble())
        with pytest.raises(InputError, match=r"times smaller than the template.*4 of 4"):
            left_out(meshes[3:], template=pebble())

    def test_its_row_and_landmarks_go_with_it_quietly(self):
        meshes = pebbles(4)
        points = [PlacedPoint("tip", meshes[i].vertices[0], f"p00{i}") for i in (0, 2)]
        table = Table("T", ("id", "age"), tuple((f"p00{i}", f"{30 + i}") for i in range(4)))
        model = model_of([scaled(meshes[0], 0.1), *meshes[1:]], points=points, table=table)
        assert len(model.warnings) == 1
        assert_array_equal(model.surrogates["age"].values, [31, 32, 33])
        assert model.locate(model.mean_shape())["tip"] == pytest.approx(model.mean_shape()[0], 1e-3)


class TestAnotherOrgan:
    def test_hip_bones_and_centimetres_among_real_femurs(self, femurs, hips):
        found = left_out([*hips[:2], scaled(femurs[0], 0.1), *femurs[1:]])
        assert [*found] == ["p000", "p001", "p002"]
        assert ["in form" in why for why in found.values()] == [True, True, False]

    def test_a_very_small_and_a_very_large_person_stay(self, femurs):
        assert left_out([scaled(femurs[0], 0.6), femurs[1], scaled(femurs[2], 1.3)]) == {}

    def test_a_deformed_femur_stays_beside_one_persons_pair(self, data):
        pair = sorted((data / "vsd-femur" / "femur").glob("z001_*"))
        files = [*pair, data / "grenoble-femur" / "L_Femur_11.ply"]
        assert Plan.of(Inputs(shape_sources(files, (), ()))).summary()["shapes"] == 3

    def test_as_many_hips_as_femurs_are_refused(self, femurs, hips):
        with pytest.raises(InputError, match="not of one kind"):
            left_out([*hips, *femurs[:3]])

    def test_it_has_no_say_in_the_template(self):
        others = [shuffled(mesh, seed) for seed, mesh in enumerate(pebbles(3))]
        model = model_of([box(30, 4, 200), *others], vertices=100)
        assert_array_equal(model.mean_shape(), model_of(others, vertices=100).mean_shape())

    def test_the_others_keep_the_mesh_that_they_share(self):
        model = model_of([box(30, 4, 200), *pebbles(4)])
        assert_array_equal(model.training.shapes, model_of(pebbles(4)).training.shapes)

    def test_a_cut_shape_that_is_to_be_kept_is_none(self, small_femurs):
        meshes = [*(each.mesh for each in small_femurs[:3]), piece(small_femurs[3], 0, 0.4)]
        assert left_out(meshes, cut="keep") == {}


class TestCopies:
    def test_each_shape_thrice(self, faults):
        folder = faults / "points" / "each-thrice"
        model, once = build(folder), build(folder.glob("*_SPHARM.particles"))
        assert model.training.people_count == 6
        assert_array_equal(model.training.shapes, once.training.shapes)
        assert "s0_SPHARM_ellalign and s0_SPHARM_procalign were left out" in model.warnings[0]

    def test_moved_mirrored_reordered_and_rounded(self):
        meshes = pebbles(3)
        moved = meshes[1].transformed(motion(1) @ MIRROR)
        twins = [shuffled(meshes[0]), moved.with_vertices(moved.vertices.round(3))]
        assert left_out(meshes + twins) == {"p003": "a copy of p000", "p004": "a copy of p001"}

    def test_in_another_format_or_as_a_moved_mask(self, tmp_path):
        grid = Volume(np.zeros((70, 50, 50)), Affine(2 * np.eye(3), np.array([-50.0, -50, -70])))
        first, second, third = pebbles(3)
        write_mesh(tmp_path / "a.ply", first)
        write_mesh(tmp_path / "a2.stl", first.transformed(motion(0)))
        write_mesh(tmp_path / "b.ply", second)
        write_volume(tmp_path / "c.nii.gz", mask := rasterise(third, grid))
        padded = Volume(np.pad(mask.voxels, (3, 1)), motion(2) @ Affine(2 * np.eye(3)))
        write_volume(tmp_path / "c2.nrrd", padded)
        plan = Plan.of(Inputs(shape_sources(tmp_path, (), ())))
        assert plan.selection.left_out == {"a2": "a copy of a", "c2": "a copy of c"}

    def test_the_copy_that_has_a_row_is_the_one_taken(self):
        meshes, ids = pebbles(3), ["b", "c", "original", "a"]
        table = Table("T", ("id", "age"), (("b", "30"), ("c", "40"), ("original", "50")))
        assert left_out([*meshes, meshes[2]], ids, table=table) == {"a": "a copy of original"}

    @pytest.mark.parametrize("options", [{"keep": ["p004"]}, {"align": "none"}])
    def test_copies_that_stay_are_one_person(self, options):
        meshes = pebbles(4)
        model = model_of([*meshes, meshes[1].transformed(motion(0))], **options)
        assert [each.person[-1] for each in model.training.records] == [*"01231"]

    def test_shapes_that_differ_by_little_are_none(self, data):
        heart = np.load(data / "heart-cycle" / "heart_cycle.npz")["epicardial_points"]
        assert left_out([*map(Mesh, heart)]) == {}
        first = pebble()
        assert left_out([first, scaled(first, 1.001), pebble(bend=0.2)]) == {}


def test_what_a_model_guessed_teaches_no_model(tmp_path):
    kinds = [("measured", True), ("fitted", True), ("predicted", True), ("fitted", False)]
    for name, mesh, kind in zip("abcdef", pebbles(6), [kinds[0], *kinds, kinds[2]], strict=True):
        write_mesh(tmp_path / f"{name}.ply", mesh, comment=Stamp(*kind, synthetic=False).comment)
    assert ids_of(build(tmp_path)) == [*"abc"]
    (warning,) = build(tmp_path / f"{name}.ply" for name in "def").warnings
    assert warning.startswith("Every shape is a model's prediction")


def test_what_a_reader_mended_is_the_shapes_note():
    *others, last = sources(meshes := pebbles(3))
    mended = replace(
        last,
        read=lambda: replace(
            meshes[2], warnings=(Diagnostic("mask_bridged", "A gap was bridged."),)
        ),
    )
    assert build_from([*others, mended]).warnings == ("p002: A gap was bridged.",)


def test_names_that_contradict_each_other_leave_the_model_without_a_side():
    model = model_of(pebbles(4), ["a_L", "b_L", "c_R", "d_R"])
    assert model.side is None
    assert "a_L and b_L are wrong, or else those of c_R and d_R" in model.warnings[0]
    assert "given for a_L and b_L" in model_of(pebbles(4), ids_of(model), side="right").warnings[0]


def test_landmarks_of_people_who_are_not_in_the_model_leave_no_id():
    meshes = pebbles(3)
    point = PlacedPoint("tip", meshes[0].vertices[0], "p000")
    (warning,) = model_of(meshes, points=[point, replace(point, shape="Jane")]).warnings
    assert "no known shape" in warning
    assert "Jane" not in warning


def test_the_command_shows_who_is_left_out_and_keeps_on_request(tmp_path, capsys):
    for name, mesh in zip("abcd", map(scaled, pebbles(4), [1, 0.1, 1, 1]), strict=True):
        write_mesh(tmp_path / f"{name}.ply", mesh)
    assert main(["build", str(tmp_path), "--dry-run", "--json"]) == 0
    plan = json.loads(capsys.readouterr().out)
    assert [each["use"] for each in plan["matches"]] == ["as it is", "left out", *["as it is"] * 2]
    assert (plan["shapes"], "smaller" in plan["matches"][1]["reason"]) == (3, True)
    command = ["build", str(tmp_path), "--out", str(tmp_path / "m.ssm"), "--keep"]
    assert main([*command, "nobody"]) == 2
    assert main([*command, "b"]) == 0
    assert ids_of(load(tmp_path / "m.ssm")) == ids_of(build(tmp_path, keep="b")) == [*"abcd"]


def test_a_surface_in_another_mesh_is_no_further_person(femurs):
    model = build_from(sources([*femurs[:3], remesh(femurs[0], 5000)]), vertices=2000)
    assert [each.person for each in model.training.records] == ["p000", "p001", "p002", "p000"]
