import numpy as np
import pytest
from scipy import ndimage

from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.masks.morphology import cropped
from surrogate_ssm.geometry.masks.repair import mended
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.files import read_mask

GRID = Affine(np.diag([1.0, 1, 2]))
Z, Y, X = np.indices((50, 56, 110)) * np.r_[2, 1, 1][:, None, None, None]


def ball(radius=22, x=28, z=50.3):
    return (X - x) ** 2 + (Y - 28) ** 2 + (Z - z) ** 2 < radius**2


def without(voxels, index):
    voxels = voxels.copy()
    voxels[index] = False
    return voxels


def mend(voxels):
    return mended(Volume(voxels, GRID))


def assert_unchanged(mask):
    result = mended(mask)
    assert np.array_equal(result.voxels, cropped(mask).voxels)
    assert result.warnings == ()


@pytest.mark.parametrize(
    "gap",
    [np.s_[25], np.s_[16], np.s_[34], np.s_[20:23], np.s_[17:34:2], np.s_[:, 15], np.s_[..., 40]],
    ids=["middle", "bottom", "top", "three", "every other", "coronal", "sagittal"],
)
def test_skipped_slices_are_bridged(gap):
    whole, broken = ball(), without(ball(), gap)
    result = mend(broken)
    wrong = result.voxels ^ cropped(Volume(whole, GRID)).voxels
    assert wrong.sum() < 0.2 * (whole ^ broken).sum()
    assert ndimage.label(result.voxels)[1] == 1
    assert "empty slices" in result.warnings[0]


def test_a_slice_may_be_skipped_in_one_of_two_bones():
    assert ndimage.label(mend(without(ball(), 30) | ball(x=80)).voxels)[1] == 2


@pytest.mark.parametrize("skipped", range(15, 21))
def test_a_slice_may_be_skipped_where_two_condyles_merge(skipped):
    assert ndimage.label(mend(without(ball(24) | ball(24, x=66), skipped)).voxels)[1] == 1


@pytest.mark.parametrize("z", [24.2, 24.8, 25.4])
def test_a_joint_space_is_no_skipped_slice(z):
    assert_unchanged(Volume(ball(z=z) | ball(z=z + 46.5), GRID))
    assert_unchanged(Volume(ball(z=z) | (ball(15, z=z + 24.5) & (z + 24.5 < Z)), GRID))


def test_a_long_gap_and_a_speck_are_not_bridged():
    assert_unchanged(Volume(without(ball(), np.s_[20:30]), GRID))
    assert_unchanged(Volume(without(ball(), np.s_[25:]) | ball(1.5, z=54), GRID))


@pytest.mark.parametrize("kept", [np.s_[:], np.s_[:28]], ids=["whole", "cut by the image"])
def test_a_porous_shell_is_made_solid(kept):
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=X.shape), 0.6)
    result = mend((ball() & ~ball(18) & (noise > -0.8 * noise.std()))[kept])
    assert result.voxels.sum() == pytest.approx(ball()[kept].sum(), rel=0.05)
    assert "hollow" in result.warnings[0]


def test_a_socket_a_foramen_and_a_crack_stay_open():
    cup = ball() & ~ball(17) & (Z < 52)
    ring = ball() & ((X - 28) ** 2 + (Y - 28) ** 2 > 8**2)
    cracked = ball() & (np.abs(X - 28 + Z - 50) > 1)
    for voxels in (cup, ring, cracked):
        assert_unchanged(Volume(voxels, GRID))


def test_sound_real_masks_are_left_alone(data):
    for path in sorted((data / "hippocampus-msd" / "labels").iterdir())[:10]:
        assert_unchanged(read_mask(path, [1, 2]))
    assert_unchanged(read_mask(data / "totalseg-femur-labelmaps" / "s0004.nii.gz", [1, 2]))
    # A network's mask that takes in a sliver of the tibia, one slice below the condyle.
    assert_unchanged(read_mask(data / "real-ct" / "hfvalid-018-unet-prediction.nii.gz"))
