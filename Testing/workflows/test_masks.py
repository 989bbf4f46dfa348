"""Masks as other tools leave them give the surface of the bone itself."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

import surrogate_ssm
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.masks.labelmap import rasterise, surface_of
from surrogate_ssm.geometry.surfaces.repair import pieces
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.files import read_mask
from surrogate_ssm.io.meshes.files import write_mesh
from surrogate_ssm.io.shapes import read_shape
from surrogate_ssm.workflows.sources import one_source, shape_sources


@pytest.fixture(scope="module")
def whole(faults):
    return read_shape(faults / "masks" / "whole.nii.gz")


def distances(mesh, to):
    """From each vertex to the tangent plane at the nearest of another mesh's."""
    nearest = KDTree(to.vertices).query(mesh.vertices)[1]
    return np.abs(np.sum((mesh.vertices - to.vertices[nearest]) * to.vertex_normals[nearest], 1))


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("empty-slice-head", "empty slices"),
        ("empty-slice-knee", "empty slices"),
        ("sheared-sform", "the sform was used"),
    ],
)
def test_the_surface_is_the_undamaged_one(faults, whole, name, warning):
    mesh = read_shape(faults / "masks" / f"{name}.nii.gz")
    assert distances(whole, pieces(mesh)[0]).max() < 1.5
    assert warning in mesh.warnings[0]


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("resampled-255.nii.gz", ()),
        ("resampled-76.nii.gz", ()),
        ("resampled-76.nii.gz", [76]),
        ("bone1_cartilage2.nii.gz", [1]),
        ("microns.nrrd", ()),
    ],
)
def test_the_mask_has_the_bones_volume(faults, whole, name, labels):
    mask = read_mask(faults / "masks" / name, labels)
    assert mask.voxels.sum() * mask.spacing.prod() == pytest.approx(whole.volume, rel=0.005)


def test_bone_and_cartilage_need_a_choice(faults):
    with pytest.raises(InputError, match="`labels` from 1, 2"):
        read_shape(faults / "masks" / "bone1_cartilage2.nii.gz")


def test_a_background_of_one_is_no_organ(faults):
    for path in (faults / "masks" / "background1").iterdir():
        assert np.array_equal(read_mask(path).voxels, read_mask(path, [2]).voxels)


def test_thresholded_bone_gives_its_outer_surface(faults, data):
    mesh = read_shape(faults / "masks" / "hollow.nii.gz")
    solid = read_mask(data / "real-ct" / "hfvalid-006-unet-prediction.nii.gz")
    inside = rasterise(mesh, solid).voxels > 0
    assert 2 * (inside & solid.voxels).sum() / (inside.sum() + solid.voxels.sum()) > 0.96
    assert "hollow" in mesh.warnings[-1]


def test_a_folder_for_each_person_says_how_to_choose_the_organ(faults):
    with pytest.raises(InputError, match="pattern such as") as refusal:
        surrogate_ssm.build(faults / "masks" / "folder-per-person")
    sources = shape_sources(str(refusal.value).split("'")[1], (), ())
    assert [each.id for each in sources] == ["p0_R", "p1_R", "p2_R"]


@pytest.mark.parametrize(
    ("factor", "unit"), [(0.1, "centimetres"), (1 / 25.4, "inches"), (1000, "micrometres")]
)
def test_a_unit_that_no_file_states_is_named(tmp_path, small_femur_model, new_femur, factor, unit):
    write_mesh(tmp_path / "a.ply", new_femur.mesh.transformed(Affine(factor * np.eye(3))))
    assert unit in one_source(tmp_path / "a.ply", (), (), small_femur_model).read().warnings[0]


def test_a_short_piece_is_in_no_other_unit(tmp_path, small_femur_model, new_femur):
    mesh = new_femur.mesh
    along = np.linalg.svd(mesh.vertices - mesh.centre, full_matrices=False)[2][0]
    write_mesh(
        tmp_path / "a.ply", mesh.subset(abs((mesh.triangle_centres - mesh.centre) @ along) < 22)
    )
    assert one_source(tmp_path / "a.ply", (), (), small_femur_model).read().warnings == ()


def test_a_porous_surface_is_named(tmp_path, small_femur_model):
    sponge = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(30, 30, 30)), 1.5) > 0
    write_mesh(tmp_path / "a.stl", surface_of(Volume(sponge, Affine(5 * np.eye(3)))))
    assert "porous" in one_source(tmp_path / "a.stl", (), (), small_femur_model).read().warnings[0]


def test_what_was_mended_reaches_the_measurements(faults, small_femur_model):
    (shape,) = surrogate_ssm.measure(
        small_femur_model, faults / "masks" / "empty-slice-head.nii.gz"
    )
    assert shape.measurements["femur_length"] == pytest.approx(455, rel=0.02)
    assert "empty slices" in shape.warnings[0]


def test_a_surface_in_metres_is_measured_in_millimetres(faults, small_femur_model):
    (shape,) = surrogate_ssm.measure(small_femur_model, faults / "masks" / "metres.stl")
    assert shape.measurements["femur_length"] == pytest.approx(455, rel=0.02)
    assert "read as metres" in shape.warnings[0]
