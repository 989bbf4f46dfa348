"""Shapes that a scan has cut, and files that hold both sides."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from damage import shaved
from patients import piece
from surrogate_ssm import InputError, build
from surrogate_ssm.correspondence.shape_set import ShapeSet
from surrogate_ssm.correspondence.triage import Triage
from surrogate_ssm.geometry.affine import MIRROR, Affine
from surrogate_ssm.geometry.cuts.faces import Plane
from surrogate_ssm.geometry.cuts.stumps import severed, stumps
from surrogate_ssm.geometry.masks.labelmap import rasterise, surface_of
from surrogate_ssm.geometry.mesh import joined
from surrogate_ssm.geometry.surfaces.repair import repaired
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.shapes import read_shape
from surrogate_ssm.progress import silent
from surrogate_ssm.workflows.building.plan import Inputs, Plan
from surrogate_ssm.workflows.measure import measure_from
from toy_shapes import box, model_of, motion, pebbles, sources

DOWN = np.array([0, 0, -1.0])


def upper(femur, share):
    """That share of its length from the top, closed by a flat face."""
    heights = femur.mesh.vertices[:, 2]
    level = np.array([0, 0, heights.max() - share * np.ptp(heights)])
    return repaired(severed(femur.mesh, [Plane(level, DOWN)]))


def mask(mesh, margin, thickness=3):
    low, spacing = mesh.vertices.min(axis=0) - margin, np.array([1.5, 1.5, thickness])
    size = ((np.ptp(mesh.vertices, axis=0) + 2 * margin) / spacing).astype(int) + 1
    return rasterise(mesh, Volume(np.zeros(size[::-1]), Affine(np.diag(spacing), low)))


def triage(meshes, policy="auto"):
    return Triage.of(ShapeSet(sources(meshes), silent), policy, None, silent)


def test_a_tightly_cropped_whole_bone_is_not_cut(new_femur):
    tight = mask(new_femur.mesh, -1)
    assert all(tight.voxels.take(end, axis).any() for axis in range(3) for end in (0, -1))
    assert stumps(repaired(surface_of(tight))) == []


@pytest.mark.parametrize("thickness", [3, 5])
def test_a_bone_that_ends_in_the_middle_of_its_scan_is_cut(new_femur, thickness):
    part = upper(new_femur, 0.4)
    (stump,) = stumps(repaired(surface_of(mask(part, 12, thickness))))
    assert stump.plane.normal @ DOWN > 0.99
    assert stump.plane.point[2] == pytest.approx(part.vertices[:, 2].min(), abs=1.5 * thickness)


@pytest.mark.parametrize("thickness", [5, 8])
def test_a_cut_through_the_trochanters_shows_in_thick_slices(data, thickness):
    bone = read_shape(data / "vsd-femur" / "femur" / "z001_L.ply")
    scan = mask(bone, 5, thickness)
    scan.voxels[: round(0.86 * len(scan.voxels))] = 0
    (stump,) = stumps(repaired(surface_of(scan)))
    assert stump.plane.normal @ DOWN > 0.99


def test_an_open_end_is_a_stump_and_a_hole_is_none(new_femur):
    (stump,) = stumps(repaired(piece(new_femur, 0, 0.5)).transformed(motion(1)))
    assert stump.is_open
    mesh = new_femur.mesh
    for centre in mesh.vertices[[0, mesh.vertices[:, 2].argmax()]]:
        holed = mesh.subset(np.linalg.norm(mesh.triangle_centres - centre, axis=1) > 8)
        assert stumps(repaired(holed)) == []


def test_blocks_are_not_cut_shapes():
    assert not triage([box(30, 40, 50 + n) for n in range(4)]).cut


def test_stubby_open_pieces_are_cut_if_a_whole_template_says_so(small_femurs):
    shapes = ShapeSet(sources([piece(femur, 0, 0.17) for femur in small_femurs[:3]]), silent)
    assert "`cut='trim'`" in Triage.of(shapes, "auto", None, silent).warnings[0]
    assert Triage.of(shapes, "auto", small_femurs[3].mesh, silent).trims


def test_what_becomes_of_cut_shapes_depends_on_how_many_are_whole(small_femurs):
    whole, cut = [f.mesh for f in small_femurs[:3]], [upper(f, 0.5) for f in small_femurs[3:7]]
    found = [triage(whole + cut), triage(whole[:2] + cut), triage(whole + cut[:1], "trim")]
    assert [(len(each.cut), each.trims) for each in found] == [(4, False), (4, True), (1, True)]
    assert not triage(cut, "keep").cut


def test_a_cut_bone_teaches_the_model_nothing(small_femurs, small_femur_model):
    whole = [femur.mesh for femur in small_femurs[:3]]
    clean = model_of(whole, template=small_femur_model)
    mixed = model_of([*whole, upper(small_femurs[3], 0.7)], template=small_femur_model)
    assert_array_equal(mixed.training.shapes, clean.training.shapes)
    assert mixed.warnings[0].startswith("Shapes that are cut were left out: p003.")


def test_a_slanted_break_with_no_stump_is_left_out_too(small_femurs, small_femur_model):
    mesh = small_femurs[6].mesh
    x, _, z = (mesh.triangle_centres - mesh.centre).T
    broken = repaired(mesh.subset(z > z.min() + 35 + 20 * np.sin(x / 6)))
    assert stumps(broken) == []
    model = model_of([*(f.mesh for f in small_femurs[:6]), broken], template=small_femur_model)
    assert len(model.training.records) == 6
    assert model.warnings[0].startswith("Shapes that are cut were left out: p006.")


def test_a_bone_with_a_shaved_head_is_left_out(small_femurs, small_femur_model):
    meshes = [*(f.mesh for f in small_femurs[:6]), shaved(small_femurs[6].mesh, -DOWN, 6)]
    assert stumps(meshes[-1]) == []
    model = model_of(meshes, template=small_femur_model)
    assert model.warnings[0].startswith("Shapes that are cut were left out: p006.")


@pytest.fixture(scope="module")
def hips(small_femurs, small_femur_model):
    """Of four femurs, and the first again, cut at very different levels; and a knee."""
    shares = zip([*small_femurs[:4], small_femurs[0]], (0.3, 0.5, 0.8, 0.4, 0.7), strict=True)
    knee = piece(small_femurs[5], 0.5, 1)
    return model_of([*(upper(*each) for each in shares), knee], template=small_femur_model)


def test_where_a_scan_ended_is_no_mode(hips):
    assert np.abs(hips.training.shapes[0] - hips.training.shapes[4]).max() < 2
    lengths = np.ptp(hips.training.shapes[..., 2], axis=1)
    assert 100 < lengths.min() < lengths.max() < 150
    stated = float(hips.warnings[0].split("anatomical level, ")[1].split()[0])
    assert stated == pytest.approx(lengths.mean(), abs=15)
    assert "left out: p005. They do not hold the part" in hips.warnings[2]


def test_the_shared_part_keeps_the_measurements_that_lie_on_it(hips, small_femur_model):
    assert {"femur_length", "LEC"}.isdisjoint({*hips.surrogates, *hips.landmarks.names})
    assert "femur_length" in hips.warnings[1]
    heads = (model.surrogates["head_diameter"].values[:4] for model in (hips, small_femur_model))
    assert_allclose(*heads, atol=1)


def test_a_model_of_a_part_measures_a_whole_bone_there(hips, new_femur):
    (shape,) = measure_from(hips, sources([new_femur.mesh]))
    assert shape.surface_error < 0.3
    assert shape.measurements["head_diameter"] == pytest.approx(
        new_femur.design.head_diameter, 0.04
    )


def test_real_label_maps_of_both_cut_femurs(data):
    files = sorted((data / "totalseg-femur-labelmaps").glob("*.nii.gz"))[1:3]
    model = build(files, labels=[1, 2], vertices=500)
    assert [x.id[-1] for x in model.training.records] == [*"LRLR"]
    assert all(x.mirrored == (x.stated_side != model.side) for x in model.training.records)
    assert (model.is_part, model.training.people_count) == (True, 2)
    assert np.ptp(model.training.sizes) < 0.15 * model.training.sizes.mean()


class TestBothSides:
    @pytest.fixture
    def pair(self, small_femurs):
        right = small_femurs[0].mesh.transformed(Affine(translation=np.array([-120.0, 0, 0])))
        return right, right.transformed(MIRROR)

    def test_they_become_two_shapes_of_one_person(self, pair):
        unequal = joined([pair[0], pair[1].transformed(Affine(1.01 * np.eye(3)))])
        both = [unequal, unequal.transformed(Affine(1.05 * np.eye(3)))]
        inputs = Inputs(sources(both, ["a", "b_R"]), correspondence="surface")
        plan = Plan.of(inputs)
        assert (plan.cohort.ids, plan.cohort.people) == (["a_L", "a_R", "b_R"], ["a", "a", "b"])
        assert [plan.shapes.as_given(i).centre[0] > 0 for i in range(3)] == [True, False, False]

    def test_two_of_one_side_are_not_twins(self, pair):
        twice = joined([pair[0], pair[0].transformed(Affine(translation=np.array([200.0, 0, 0])))])
        with pytest.raises(InputError, match="there are 2"):
            Plan.of(Inputs(sources([twice] * 2), correspondence="surface"))


def test_shapes_that_share_the_mesh_of_a_part_make_a_model_of_a_part():
    whole = model_of(pebbles(3))
    assert model_of(pebbles(3, seed=1), template=replace(whole, is_part=True)).is_part
    assert not model_of(pebbles(3, seed=1), template=whole).is_part
