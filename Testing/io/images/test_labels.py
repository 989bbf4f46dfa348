import numpy as np
import pytest
from scipy import ndimage

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.images.labels import label_mask

Z, Y, X = np.indices((36, 36, 70))
LEFT, RIGHT = ((X - x) ** 2 + (Y - 17.7) ** 2 + (Z - 18.2) ** 2 < 12**2 for x in (17, 52))
SHIFT = (0.3, 0.4, 0.2)


def assert_close(mask, truth):
    assert mask.sum() == pytest.approx(truth.sum(), rel=0.03)
    assert (mask ^ truth).sum() < 0.08 * truth.sum()


BLURS = {
    "linear": lambda voxels: ndimage.shift(voxels, SHIFT, order=1),
    "across slices": lambda voxels: ndimage.uniform_filter1d(voxels, 5, axis=0),
    "spline": lambda voxels: ndimage.shift(voxels, SHIFT, order=3),
    "gaussian": lambda voxels: ndimage.gaussian_filter(voxels, 1),
}


@pytest.mark.parametrize("blur", BLURS)
@pytest.mark.parametrize(
    ("value", "kind"), [(255, np.uint8), (76, np.int16), (76, np.float32), (1, np.float32)]
)
def test_a_soft_edge_lies_at_half_the_value(blur, value, kind):
    voxels = BLURS[blur]((value * LEFT).astype(kind))
    assert_close(label_mask(voxels, ()), LEFT)
    assert_close(label_mask(voxels, [value]), LEFT)


@pytest.mark.parametrize("value", [2, 3])
def test_a_small_label_has_a_soft_edge_too(value):
    voxels = BLURS["gaussian"](value * LEFT.astype(float)).round().astype(np.uint8)
    assert label_mask(voxels, [value]).sum() == pytest.approx(LEFT.sum(), rel=0.05)
    capped = np.where(LEFT, value, ndimage.binary_dilation(LEFT) & (Z > 22))
    assert np.array_equal(label_mask(capped, [value]), LEFT)


def test_each_soft_label_has_its_own_half():
    voxels = BLURS["linear"]((20 * LEFT + 76 * RIGHT).astype(np.uint8))
    assert_close(label_mask(voxels, [20]), LEFT)
    assert_close(label_mask(voxels, [76]), RIGHT)
    with pytest.raises(InputError, match=r"`labels` from 20, 76\."):
        label_mask(voxels, ())


def test_soft_labels_that_touch_stay_apart():
    voxels = BLURS["linear"]((LEFT * np.where(X < 17, 75, 76)).astype(np.uint8))
    assert_close(label_mask(voxels, [76]), LEFT & (X >= 17))


def test_probabilities_are_cut_at_a_half():
    depth = ndimage.distance_transform_edt(LEFT) - ndimage.distance_transform_edt(~LEFT)
    assert np.array_equal(label_mask(0.002 + 0.98 / (1 + np.exp(-2 * depth)), ()), LEFT)


def test_a_thin_label_is_no_soft_edge():
    cartilage = ndimage.binary_dilation(LEFT | RIGHT) & ~LEFT & ~RIGHT
    voxels = 3 * LEFT + 4 * RIGHT + cartilage * np.where(X < 35, 1, 2)
    assert np.array_equal(label_mask(voxels, [1]), voxels == 1)
    assert np.array_equal(label_mask(voxels, [3]), LEFT)


def test_a_smooth_image_is_no_soft_label():
    texture = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=X.shape), 2)
    with pytest.raises(InputError, match="grey levels"):
        label_mask(LEFT * (100 + 30 * texture / texture.std()), ())


@pytest.mark.parametrize(("background", "organ"), [(1, 2), (255, 1), (-1024, 1), (np.nan, 1)])
def test_the_background_is_what_fills_the_border(background, organ):
    assert np.array_equal(label_mask(np.where(LEFT, organ, background), ()), LEFT)


def test_an_inverted_mask_needs_a_choice():
    with pytest.raises(InputError, match=r"border holds 255.*`labels` from 0, 255"):
        label_mask(255 * ~LEFT, ())
    assert np.array_equal(label_mask(255 * ~LEFT, [0]), LEFT)
    with pytest.raises(InputError, match="no label 0"):
        label_mask(255 * LEFT, [0])
