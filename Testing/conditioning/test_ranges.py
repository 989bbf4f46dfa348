"""An impossible value is refused, and an unusual patient is not."""

import numpy as np
import pytest

from benchmarks.calibration import unrelated_shapes
from surrogate_ssm import InputError
from surrogate_ssm.anatomy.definitions import Definition, Definitions
from surrogate_ssm.learning.revision import without
from surrogate_ssm.learning.sharing import narrowed, shared
from surrogate_ssm.model.quantities import quantity_of
from surrogate_ssm.model.surrogate import Surrogate

IMPOSSIBLE = {
    "height": (1.72, 17.2, 68, 1720, 0, -172, 320, "1.72±0.02"),
    "weight": (0, -70, 999, 70_000),
    "age": (-1, -99, 200, 999),
    "femur_length": (-450, 0, 0.45, 17.7, 45, 4500),
    "head_diameter": (4.6, 460),
    "neck_shaft_angle": (2.2, -125, 235),
    "anteversion": (170, -150),
    "bone_volume": (440, -440_000),
}
UNUSUAL = {
    "height": (120, 150, 215),
    "weight": (30, 220),
    "age": (0, 12, 104),
    "femur_length": (300, 600),
    "head_diameter": (32, 64),
    "neck_shaft_angle": (85, 160),
    "anteversion": (-35, 65, 365),
}


@pytest.fixture(scope="module", params=["built", "three tallest", "shared", "conditional"])
def model(request, small_femur_model):
    model = small_femur_model.with_definitions(Definitions({"bone_volume": Definition("volume")}))
    shortest = np.argsort(model.surrogates["height"].values)[:-3]
    return {
        "built": lambda: model,
        "three tallest": lambda: without(model, [model.training.records[i].id for i in shortest]),
        "shared": lambda: shared(model),
        "conditional": lambda: narrowed(model.condition({"femur_length": 480})),
    }[request.param]()


@pytest.mark.parametrize("method", ["auto", "gaussian"])
def test_an_impossible_value_is_refused_at_once(model, method):
    for name, values in IMPOSSIBLE.items():
        for value in values:
            with pytest.raises(InputError, match=f"^{name} cannot be .* Check the value and its"):
                model.condition({name: value}, method)


def test_an_unusual_patient_gets_a_shape(model):
    for name, values in UNUSUAL.items():
        for value in values:
            assert np.isfinite(model.condition({name: value}).mean_shape()).all()


def table(name, values, unit=""):
    variable = Surrogate(name, np.array(values, float), unit)
    return unrelated_shapes(len(values)).with_variables([variable])


@pytest.mark.parametrize(
    ("name", "unit", "values", "possible", "impossible"),
    [
        ("height", "m", [1.80, 1.81, 1.82], 1.5, 150),
        ("weight", "g", [22, 25, 24, 28], 60, 0.025),
        ("age", "days", [56, 70, 84, 90], 300, 9999),
        ("height", "z", [-1.2, 0.1, 0.4, 1.5], -4, 172),
        ("leg", "cm", [88, 91, 95, 84, 90], 60, 0.9),
        ("varus", "deg", [1, 3, 4, 6, 8], -9, 999),
        ("psa", "", [0.6, 3.1, 4.2, 5.9, 7.7, 8.7, 11.9, 82], 2000, -1),
    ],
)
def test_other_variables_and_units(name, unit, values, possible, impossible):
    model = table(name, values, unit)
    assert model.condition({name: possible}).given == {name: possible}
    with pytest.raises(InputError, match="cannot be"):
        model.condition({name: impossible})


def test_a_sweep_of_a_shared_model_stays_possible():
    model = shared(table("weight", [10, 20, 40, 60, 90]))
    assert model.surrogates["weight"].range[0] == 0
    assert min(model.condition().sweep("weight")) > 0


@pytest.mark.parametrize(
    ("name", "unit", "quantity"),
    [
        ("PatientSex", "", "sex"),
        ("height_cm", "", "height"),
        ("Body mass", "kg", "weight"),
        ("BMI", "kg/m²", "bmi"),
        ("Age at death", "years", "age"),
        ("age", "days", None),
        ("age_group", "", None),
        ("disc height", "mm", None),
        ("height loss", "cm", None),
    ],
)
def test_a_title_names_its_quantity(name, unit, quantity):
    assert quantity_of(name, unit) == quantity


@pytest.mark.parametrize(
    ("name", "mean", "unit"), [("height", 175, "cm"), ("Stature", 1.7, "m"), ("time_in", 175, "")]
)
def test_a_height_that_states_no_unit_shows_it_by_its_values(name, mean, unit):
    assert Surrogate(name, mean * np.array([0.95, 1, 1.05])).evident_unit == unit
