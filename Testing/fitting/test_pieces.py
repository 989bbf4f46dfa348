import numpy as np
import pytest
from numpy.testing import assert_allclose

from patients import ALONG_BONE, apart, clicks, hip_series, piece, way_down
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.geometry.affine import MIRROR
from surrogate_ssm.geometry.masks.labelmap import rasterise, surface_of
from surrogate_ssm.geometry.mesh import Mesh, joined
from surrogate_ssm.geometry.surfaces.locator import Locator
from surrogate_ssm.geometry.vectors import length, rms
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.samples.femurs import synthetic_femur
from toy_shapes import model_of, motion, pebble, pebbles, sphere


@pytest.fixture(scope="module")
def top(new_femur):
    return piece(new_femur, 0, 1 / 3)


@pytest.fixture(scope="module")
def completed(anyone, top):
    return fit_patient(anyone, PatientData(surface=top))


def test_a_piece_becomes_a_whole_bone_that_follows_it(completed, top, true_measurements):
    assert (completed.trusted, completed.side) == (True, "left")
    assert Locator(completed.mesh).closest(top.vertices[::10]).distances.mean() < 0.5
    assert completed.measurements["femur_length"] == pytest.approx(
        true_measurements["femur_length"], rel=0.06
    )


def test_uncertainty_grows_away_from_the_known_part(completed, new_femur):
    down = way_down(new_femur, completed.mesh.vertices)
    bands = np.digitize(down, [0.3, 0.45, 0.6, 0.8])
    means = [completed.uncertainty()[bands == band].mean() for band in range(5)]
    assert (np.diff(means) > 0).all()
    assert means[-1] > 10 * means[0]
    assert completed.seen[down < 0.3].mean() > 0.95
    assert not completed.seen[down > 0.4].any()


def test_with_no_knee_anteversion_is_predicted(completed, true_measurements):
    assert {"anteversion", "femur_length", "epicondylar_width"} <= set(completed.predicted)
    assert [completed.status[name] for name in ("head_diameter", "LT", "LEC")] == [
        "observed",
        "observed",
        "predicted",
    ]
    for name, value in true_measurements.items():
        low, high = completed.intervals95[name]
        assert low < value < high, name


def test_a_piece_needs_no_pose_or_side(anyone, completed, top):
    move = motion(2) @ MIRROR
    moved = fit_patient(anyone, PatientData(surface=top.transformed(move)))
    assert (moved.trusted, moved.side) == (True, "right")
    misses = length(moved.mesh.vertices - move(completed.mesh.vertices))
    assert (misses < completed.uncertainty() / 2).mean() > 0.95


def test_both_ends_fix_what_lies_between(anyone, completed, new_femur):
    ends = joined([piece(new_femur, 0, 0.2), piece(new_femur, 0.8, 1)])
    fit = fit_patient(anyone, PatientData(surface=ends))
    assert apart(fit.mesh, new_femur.mesh) < 0.8
    assert fit.status["anteversion"] == fit.status["femur_length"] == "observed"
    assert np.ptp(fit.intervals95["anteversion"]) < np.ptp(completed.intervals95["anteversion"]) / 3


def test_height_narrows_the_missing_part(anyone, completed, top, new_femur):
    fit = fit_patient(
        anyone.model.condition({"height": new_femur.height}), PatientData(surface=top)
    )
    assert rms(fit.deviations) < rms(completed.deviations)


def test_height_brings_the_missing_part_closer_on_average(anyone):
    """Not for everyone: some people's femurs are long or short for their height."""
    errors = [
        [
            apart(
                fit_patient(patient, PatientData(surface=piece(femur, 0, 1 / 3))).mesh, femur.mesh
            )
            for patient in (anyone, anyone.condition({"height": femur.height}))
        ]
        for femur in map(synthetic_femur, range(12, 20))
    ]
    without, with_height = np.mean(errors, axis=0)
    assert with_height < without


def test_points_beyond_a_piece_add_to_it(anyone, top, new_femur):
    fit = fit_patient(anyone, PatientData(surface=top, points=clicks(new_femur, ALONG_BONE[2:])))
    assert fit.trusted
    assert apart(fit.mesh, new_femur.mesh) < 1


def test_bare_points_serve_as_a_piece(anyone, top):
    fit = fit_patient(anyone, PatientData(surface=Mesh(top.vertices[::10])))
    assert (fit.trusted, fit.side) == (True, "left")
    assert Locator(fit.mesh).closest(top.vertices[5::10]).distances.mean() < 0.5


def test_the_face_that_a_field_of_view_cuts_is_not_anatomy(anyone, new_femur):
    mask = rasterise(new_femur.mesh, hip_series(new_femur))
    cut = surface_of(Volume(mask.voxels > 0, mask.index_to_lps))
    fit = fit_patient(anyone, PatientData(surface=cut))
    assert fit.trusted
    assert fit.measurements["femur_length"] > 450
    near = np.abs(fit.mesh.vertices[:, 2] - cut.vertices[:, 2].min()) < 10
    assert Locator(new_femur.mesh).closest(fit.mesh.vertices[near]).distances.max() < 2


def test_uncertainty_does_not_shrink_with_a_finer_mesh():
    whole = pebble(21, 28, 53, 1, vertices=3000)
    half = whole.subset(whole.triangle_centres[:, 2] > -10)
    fits = [
        fit_patient(model_of(pebbles(12, vertices=count)).condition(), PatientData(surface=half))
        for count in (400, 3200)
    ]
    coarse, fine = (fit.uncertainty()[fit.seen].mean() for fit in fits)
    assert_allclose(fine, coarse, rtol=0.3)


def test_a_piece_of_the_other_side_than_given_is_not_trusted(anyone, top):
    assert not fit_patient(anyone, PatientData(surface=top, side="right")).trusted


def test_a_piece_of_shaft_could_be_anywhere(anyone, new_femur):
    fit = fit_patient(anyone, PatientData(surface=piece(new_femur, 0.4, 0.6)))
    assert not fit.trusted
    assert set(fit.predicted) == fit.measurements.keys()


def test_something_else_is_not_trusted(anyone):
    assert not fit_patient(anyone, PatientData(surface=sphere(60))).trusted
