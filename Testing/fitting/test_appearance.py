from dataclasses import fields
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from patients import apart, mri_of
from surrogate_ssm import InputError, load, save
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.volume import Volume
from toy_shapes import model_of, pebble, pebbles

ORGAN = pebble(22, 27, 55, 2, vertices=300)


@pytest.fixture(scope="module")
def model():
    shapes = pebbles(8, vertices=300)
    images = {f"p{seed:03}": partial(mri_of, mesh, seed) for seed, mesh in enumerate(shapes)}
    return model_of(shapes, images=images)


@pytest.fixture(scope="module")
def image():
    return mri_of(ORGAN, seed=100)


@pytest.fixture(scope="module")
def found(model, image):
    return fit_patient(model.condition(), PatientData(images=[image]))


def test_a_crop_needs_no_clicks(found):
    assert found.trusted
    assert apart(found.mesh, ORGAN) < 0.4


@pytest.mark.parametrize(("gain", "offset"), [(1e4, 0), (1e-6, 0), (1, -5000)])
def test_the_intensity_scale_does_not_matter(model, image, found, gain, offset):
    rescaled = Volume(gain * image.voxels + offset, image.index_to_lps)
    fit = fit_patient(model.condition(), PatientData(images=[rescaled]))
    assert fit.trusted
    assert_allclose(fit.mesh.vertices, found.mesh.vertices, atol=0.05)


def test_the_fit_moves_with_the_crop(model, image, found):
    shift = Affine(translation=np.array([300, -200, 1000]))
    fit = fit_patient(
        model.condition(), PatientData(images=[Volume(image.voxels, shift @ image.index_to_lps)])
    )
    assert_allclose(fit.mesh.vertices, shift(found.mesh.vertices), atol=0.05)


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(np.zeros_like, id="empty"),
        pytest.param(lambda x: np.random.default_rng(0).normal(size=x.shape), id="noise"),
        pytest.param(lambda x: np.random.default_rng(0).permuted(x), id="shuffled voxels"),
        pytest.param(np.negative, id="the opposite contrast"),
    ],
)
def test_an_image_unlike_those_learned_from_is_not_trusted(model, image, spoil):
    spoiled = Volume(spoil(image.voxels), image.index_to_lps)
    assert not fit_patient(model.condition(), PatientData(images=[spoiled])).trusted


def test_an_image_that_is_no_crop_needs_a_point(model, image):
    wide = Volume(np.pad(image.voxels, 80, "edge"), image.index_to_lps)
    with pytest.raises(InputError, match="`points`"):
        fit_patient(model.condition(), PatientData(images=[wide]))


def test_an_image_of_no_shape_is_refused(image):
    images = dict.fromkeys(["p000", "p001", "p002", "stranger"], lambda: image)
    with pytest.raises(InputError, match="image for stranger, but no such shape"):
        model_of(pebbles(3, vertices=300), images=images)


def test_the_model_file_keeps_the_appearance(model, image, found, tmp_path):
    save(model, tmp_path / "model.ssm")
    again = load(tmp_path / "model.ssm")
    for field in fields(model.appearance):
        assert_array_equal(*(getattr(each.appearance, field.name) for each in (again, model)))
    fit = fit_patient(again.condition(), PatientData(images=[image]))
    assert_allclose(fit.mesh.vertices, found.mesh.vertices, atol=1e-3)
