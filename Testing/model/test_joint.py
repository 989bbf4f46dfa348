"""Blanks, categories, and surrogates that add nothing."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from surrogate_ssm import InputError
from surrogate_ssm.model.surrogate import Surrogate
from toy_shapes import model_of, pebbles

MESHES = pebbles(60)
LENGTHS = np.array([np.ptp(mesh.vertices[:, 2]) for mesh in MESHES])
HEIGHTS = 70 + LENGTHS + np.random.default_rng(1).normal(0, 2, 60)
SIZES = np.searchsorted(np.quantile(LENGTHS, [1 / 3, 2 / 3]), LENGTHS).astype(float)
both = pytest.mark.parametrize("method", ["gaussian", "kde"])


@pytest.fixture(scope="module")
def model():
    return model_of(MESHES).with_variables(
        [
            Surrogate("height", HEIGHTS),
            Surrogate("inches", HEIGHTS / 2.54),
            Surrogate("year", np.full(60, 2020.1)),
            Surrogate("site", np.zeros(60), levels=("Bern",)),
            Surrogate("size", SIZES, levels=("S", "M", "L")),
        ]
    )


def test_a_category_gives_the_mean_of_its_members(model):
    for index, level in enumerate("SML"):
        members = model.training.shapes[index == SIZES].mean(axis=0)
        found = model.condition({"size": level}, "gaussian").mean_shape()
        assert_allclose(found, model.shape(model.project(members)), atol=0.01)


@both
def test_a_free_category_has_probabilities(model, method):
    def probabilities(given):
        return model.condition(given, method).summary()["surrogates"]["size"]["probabilities"]

    assert probabilities({}) == pytest.approx(dict.fromkeys("SML", 1 / 3))
    assert probabilities({"size": "m"}) == {"S": 0, "M": 1, "L": 0}
    assert probabilities({"height": HEIGHTS.max()})["L"] > 0.95
    assert probabilities({"height": HEIGHTS.min()})["S"] > 0.95


def test_an_unknown_level_lists_the_known_ones(model):
    with pytest.raises(InputError, match=r"no 'XL'.*S, M and L"):
        model.condition({"size": "XL"})


@both
@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("inches", 60, "follows from"), ("year", 1999, "constant"), ("site", "Bern", "constant")],
)
def test_a_constant_or_collinear_surrogate_is_ignored(model, method, name, value, cause):
    patient = model.condition({name: value, "height": 172}, method)
    assert_allclose(patient.mean_shape(), model.condition({"height": 172}, method).mean_shape())
    assert [warning.split(":")[0] for warning in patient.warnings] == [f"{name} was ignored"]
    assert cause in patient.warnings[0]
    entry = patient.summary()["surrogates"][name]
    assert (entry["given"], entry.get("sd", 0)) == (False, 0)
    json.dumps(patient.summary(), allow_nan=False)


def test_a_collinear_surrogate_works_alone(model):
    inches, metric = model.condition({"inches": 70}), model.condition({"height": 177.8})
    assert_allclose(inches.mean_shape(), metric.mean_shape())


@both
def test_blanks_change_the_result_little(model, method):
    gappy = np.where(np.arange(60) % 4, HEIGHTS, np.nan)
    full, partial = (
        model.with_variables([Surrogate("height", values)]).condition({"height": 178}, method)
        for values in (HEIGHTS, gappy)
    )
    effect = np.abs(full.mean_shape() - model.mean_shape()).max()
    assert np.abs(partial.mean_shape() - full.mean_shape()).max() < 0.15 * effect
    assert partial.remaining_variability == pytest.approx(full.remaining_variability, abs=0.05)
    assert partial.model.summary()["surrogates"]["height"]["known"] == 45


def test_the_bandwidth_ignores_categories_and_a_persons_second_bone():
    height, size = Surrogate("height", HEIGHTS), Surrogate("size", SIZES, levels=("S", "M", "L"))
    single = model_of(MESHES).with_variables([height])
    ids = [f"p{index:02}_{side}" for index in range(60) for side in "LR"]
    paired = model_of([mesh for mesh in MESHES for _ in "LR"], ids, keep=["all"])
    paired = paired.with_variables([Surrogate("height", HEIGHTS.repeat(2))])
    chosen = single.condition(method="kde").bandwidth
    assert chosen > 0.15
    assert single.with_variables([height, size]).condition(method="kde").bandwidth == chosen
    assert paired.condition(method="kde").bandwidth == pytest.approx(chosen, rel=0.06)


@both
def test_more_values_than_the_shapes_can_bear_are_warned_of(method):
    values = np.random.default_rng(0).normal(size=(4, 3))
    model = model_of(MESHES[:3]).with_variables([*map(Surrogate, "abcd", values)])
    summary = model.condition(dict(zip("abcd", values[:, 0], strict=True)), method).summary(5)
    assert summary["remaining_variability"] == pytest.approx(0, abs=1e-9)
    assert "leave no variability" in summary["warnings"][-1]
    assert [entry["given"] for entry in summary["surrogates"].values()] == [
        True,
        True,
        False,
        False,
    ]
    assert (
        summary["warnings"][0] == "c was ignored: the model has too few shapes for so many values."
    )


def test_a_constant_has_no_spread(model):
    assert model.summary()["surrogates"]["year"]["sd"] == 0


def test_a_variable_known_for_a_handful_is_warned_of(model):
    rare = Surrogate("height", np.where(np.arange(60) < 2, HEIGHTS, np.nan))
    (warning,) = model.with_variables([rare]).condition({"height": rare.known.mean()}).warnings
    assert "height is known for only 2 of the 60 people" in warning
