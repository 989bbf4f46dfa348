"""Values with errors, values that are met exactly, and phases of a cycle."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from benchmarks.cycle import PHASES, cycle_model, heart
from patients import AT_HIP, clicks
from surrogate_ssm import InputError
from surrogate_ssm.anatomy.definitions import Definition, Definitions
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.learning.sharing import shared
from surrogate_ssm.model.surrogate import Surrogate
from toy_shapes import model_of, pebble

METHODS = pytest.mark.parametrize("method", ["auto", "gaussian", "kde"])
GIVEN = {"femur_length": 455.0, "anteversion": 22.0, "neck_length": 50.0}


@pytest.fixture
def model(small_femur_model):
    return small_femur_model


@pytest.mark.parametrize("typed", ["441±3", "441+-3", "441 +/- 3 mm", "441,0 mm ± 3", (441, 3)])
def test_an_error_is_read_as_people_type_it(model, typed):
    patient = model.condition({"femur_length": typed})
    assert str(patient.given["femur_length"]) == "441.0±3.0"
    assert patient.given != model.condition({"femur_length": 441}).given
    assert model.condition(patient.given).summary()["surrogates"]["femur_length"]["error"] == 3


@pytest.mark.parametrize("typed", ["441±", "441±-3", "±3", "441±3±1", "441±inf"])
def test_a_malformed_error_is_refused(model, typed):
    with pytest.raises(InputError, match="one with its error"):
        model.condition({"femur_length": typed})


def test_a_value_with_an_error_is_weighed_against_the_population(model):
    statistics = model.surrogates["femur_length"].statistics
    weight = statistics.sd**2 / (statistics.sd**2 + 15**2)
    soft = model.condition({"femur_length": "500±15"}, "gaussian")
    entry = soft.summary()["surrogates"]["femur_length"]
    assert entry["mean"] == pytest.approx(statistics.mean + weight * (500 - statistics.mean))
    assert entry["sd"] == pytest.approx(15 * np.sqrt(weight))
    hard = model.condition({"femur_length": entry["mean"]}, "gaussian")
    assert_allclose(soft.mean_shape(), hard.mean_shape(), atol=1e-6)


@METHODS
def test_the_larger_the_error_the_more_remains(model, method):
    patients = [model.condition({"femur_length": (450, x)}, method) for x in (0, 3, 10, 1e4)]
    left = [each.remaining_variability for each in patients]
    assert left == sorted(left)
    assert left[-1] == pytest.approx(1, abs=0.01)
    assert patients[1].sample_measurements(2000)["femur_length"].std() == pytest.approx(3, rel=0.25)


def test_a_fit_keeps_a_values_error(model, new_femur):
    patients = (model.condition({"femur_length": given}) for given in (450, "450±8"))
    fits = (
        fit_patient(patient, PatientData(points=clicks(new_femur, AT_HIP))) for patient in patients
    )
    hard, soft = (np.ptp(fit.intervals95["femur_length"]) / (2 * 1.96) for fit in fits)
    assert np.sqrt(soft**2 - hard**2) == pytest.approx(8, rel=0.2)


@METHODS
def test_exact_shapes_have_the_given_measurements(model, method):
    patient = model.condition(GIVEN | {"height": 175, "head_diameter": "47±2"}, method, exact=True)
    shapes = [patient.mean_shape(), patient.mode_shape(0, 2), *patient.sample_shapes(10)]
    for measured in map(model.measure, shapes):
        assert {name: measured[name] for name in GIVEN} == pytest.approx(GIVEN, abs=0.01)
    assert np.std([model.measure(shape)["head_diameter"] for shape in shapes]) > 0.2


def test_an_exact_sample_is_the_nearest_in_the_models_metric(model):
    sd = np.sqrt(model.variances)
    start, moved = (
        model.condition(GIVEN, "gaussian", exact=exact).sample_vectors(1, 3)[0] / sd
        for exact in (False, True)
    )

    def misses(z):
        measured = model.measure(model.shape(z * sd))
        return [measured[name] - value for name, value in GIVEN.items()]

    best = minimize(
        lambda z: np.sum((z - start) ** 2),
        start,
        constraints={"type": "eq", "fun": misses},
        tol=1e-12,
    )
    assert np.linalg.norm(moved - start) > 0.01
    assert_allclose(moved, best.x, atol=1e-3)


def test_what_no_shape_has_is_refused(model):
    sides = {"a": ("SFH", "LEC"), "b": ("LEC", "MEC"), "c": ("SFH", "MEC")}
    triangle = model.with_definitions(
        Definitions({k: Definition("distance", v) for k, v in sides.items()})
    )
    for given in ({"a": 400, "b": 80, "c": 490}, {"b": 80, "epicondylar_width": 85}):
        with pytest.raises(InputError, match="No shape of this model meets"):
            triangle.condition(given, exact=True).summary()


@pytest.fixture(scope="module")
def breathing():
    """A pebble that stretches and bends out of step, so that every phase has its own shape."""
    phases = np.arange(0, 100, 5.0)
    meshes = [pebble(height=50 + 5 * np.cos(x), bend=4 * np.sin(x)) for x in phases * np.pi / 50]
    model = model_of(meshes, align="none").with_variables([Surrogate("phase", phases, period=100)])
    model = model.with_landmarks(dict(zip("abc", model.space.mean[[0, -1, 60]], strict=True)))
    spans = {
        "long": Definition("distance", ("a", "b")),
        "bent": Definition("angle", ("a", "c", "b")),
    }
    return model.with_definitions(Definitions(spans))


@METHODS
def test_the_end_of_a_period_meets_its_start(breathing, method):
    truth = pebble(height=50 + 5 * np.cos(0.04 * np.pi), bend=-4 * np.sin(0.04 * np.pi)).vertices
    for phase in (98, -2, 198):
        patient = breathing.condition({"phase": phase}, method)
        assert_allclose(patient.mean_shape(), truth, atol=0.01)
        assert not any("outside" in each for each in patient.warnings)


def test_a_phase_is_predicted_round_the_circle(breathing):
    given = breathing.measure(breathing.training.shapes[0])
    soft = {"long": (given["long"], 0.5), "bent": (given["bent"], 0.5)}
    entry = breathing.condition(soft, "gaussian").summary()["surrogates"]["phase"]
    assert min(entry["mean"], 100 - entry["mean"]) < 2
    assert 0 < np.ptp(entry["interval95"]) < 25


def test_a_sweep_goes_once_round_also_without_the_rows(breathing):
    swept = shared(breathing).condition({}, "gaussian").sweep("Phase", 4)
    assert [*swept] == [0, 25, 50, 75]
    assert_allclose(swept[25].mean_shape(), breathing.training.shapes[5], atol=0.01)


def test_left_out_phases_of_a_real_heart(data):
    meshes, errors = heart("lv_endocardial"), []
    meshes = [
        replace(mesh, vertices=mesh.vertices[::6], triangles=mesh.triangles[:0]) for mesh in meshes
    ]
    for phase in PHASES:
        model = cycle_model(meshes, np.delete(PHASES, phase))
        shapes = model.condition({"phase": phase}).mean_shape(), model.mean_shape()
        errors.append([np.sum((shape - meshes[phase].vertices) ** 2) for shape in shapes])
    predicted, mean = np.sqrt(np.sum(errors, axis=0))
    assert predicted < 0.38 * mean
