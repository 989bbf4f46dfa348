import numpy as np
import pytest
from scipy import ndimage

from patients import ALONG_BONE, clicks, ct_of, padded_below, voxel_positions
from surrogate_ssm.fitting.appearance.scan import Scan
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.geometry.volume import Volume


@pytest.mark.parametrize(
    ("value", "spoil"),
    [
        (np.nan, np.asarray),
        (-1024, np.asarray),
        (-3024, np.asarray),
        (-1024, lambda voxels: voxels.clip(-200, 1500)),
        (-1024, lambda voxels: ndimage.shift(voxels, (0.4, 0, 0), order=3, mode="nearest")),
    ],
    ids=["NaN", "-1024", "-3024", "clipped", "resampled by a spline"],
)
def test_a_bone_that_runs_into_padding_does_not_end_there(
    anyone, new_femur, true_measurements, value, spoil
):
    image = padded_below(ct_of(new_femur), new_femur.mesh.vertices[:, 2].min() + 15, value)
    image = Volume(spoil(image.voxels), image.index_to_lps)
    fit = fit_patient(anyone, PatientData(points=clicks(new_femur, ALONG_BONE), images=[image]))
    low, high = fit.intervals95["femur_length"]
    assert (fit.trusted, fit.status["femur_length"]) == (True, "predicted")
    assert low < true_measurements["femur_length"] < high


@pytest.mark.parametrize("value", [0, -1000, -1024, -2048, -3024])
def test_all_around_a_round_field_of_view_is_unseen(new_femur, value):
    ct = ct_of(new_femur)
    points = voxel_positions(ct)
    radii = length((points - new_femur.mesh.centre)[..., :2])
    scan = Scan([Volume(np.where(radii > 35, value, ct.voxels), ct.index_to_lps)], ct=True)
    middle = slice(100, 130)
    shown, radii = scan.shows(points[middle]), radii[middle]
    assert not shown[radii > 35].any()
    assert shown[radii < 29].all()


@pytest.mark.parametrize("floor", [-1024, -960], ids=["noisy", "clipped to one value"])
def test_real_air_is_seen(new_femur, floor):
    ct = ct_of(new_femur)
    voxels = np.where(ct.voxels <= floor, -1024, ct.voxels).astype(np.int16)
    beside_the_limb = (voxels < -900) & (voxels > 0).any(axis=2, keepdims=True)
    shown = Scan([Volume(voxels, ct.index_to_lps)], ct=True).shows(voxel_positions(ct)[100:130])
    assert shown[beside_the_limb[100:130]].mean() > 0.8


def test_a_bone_on_a_blank_background_is_seen_to_its_surface(new_femur):
    ct = ct_of(new_femur)
    bare = Volume(np.where(ct.voxels > 100, ct.voxels, -1024), ct.index_to_lps)
    assert Scan([bare], ct=True).shows(new_femur.mesh.vertices).all()


def test_values_without_a_sign_lose_their_offset(new_femur):
    ct, points = ct_of(new_femur), new_femur.mesh.vertices[:, None]
    unsigned = Volume((ct.voxels + 1024).astype(np.uint16), ct.index_to_lps)
    shifted, plain = Scan([unsigned], ct=True), Scan([ct], ct=True)
    assert shifted.sample(points) == pytest.approx(plain.sample(points), abs=0.01)
    assert "1024" in shifted.warnings[0]
    assert not plain.warnings
