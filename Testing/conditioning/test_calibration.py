"""The method auto: its intervals hold new people, and it ignores what does not help."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.calibration import trial, unrelated_shapes
from benchmarks.kernels import two_clusters
from benchmarks.prediction import SETS, scores
from cycles import breath, breathing_model
from surrogate_ssm import InputError
from surrogate_ssm.learning.revision import without
from surrogate_ssm.learning.sharing import narrowed, shared
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.stats.cross_validation import CrossValidation, Estimator, Moments
from toy_shapes import model_of, pebbles


def with_table(model, **columns):
    return model.with_variables([*map(Surrogate, columns, columns.values())])


def height_of(meshes, seed):
    lengths = np.array([np.ptp(mesh.vertices[:, 2]) for mesh in meshes])
    return 70 + lengths + np.random.default_rng(seed).normal(0, 4, len(meshes))


def test_a_trial_is_ridge_regression_on_the_others():
    rows = np.random.default_rng(0).normal(size=(20, 4)) @ np.triu(np.ones((4, 4)))
    out, others, spread = rows[:2].copy(), rows[2:], rows.var(axis=0, ddof=1)
    out[1, 3] = np.nan
    whole, fold = (Moments(x.mean(axis=0), np.cov(x.T), len(x)) for x in (rows, others))
    trial = CrossValidation(
        whole, spread, [2, 3], np.zeros(2), [[0, 1]], [Estimator(np.array([0.5, 2]))]
    )
    for row, inputs, found in zip(
        out, ([2, 3], [2]), trial.left_out(fold, out, others)[0][0], strict=True
    ):
        noisy = (np.cov(others.T) + np.diag(spread * [0, 0, 0.5, 2]))[np.ix_(inputs, inputs)]
        slopes = np.linalg.solve(noisy, np.cov(others.T)[inputs, :2])
        predicted = fold.mean[:2] + (row - fold.mean)[inputs] @ slopes
        assert found == pytest.approx(np.sum((row[:2] - predicted) ** 2), rel=1e-6)


@pytest.mark.parametrize(("variance", "sharing"), [(1, False), (0.5, False), (1, True)])
def test_ten_people_give_intervals_that_hold_new_ones(variance, sharing):
    held = {"auto": [], "gaussian": []}
    for seed in range(40):
        meshes = pebbles(16, seed, vertices=12)
        height, noise = (
            height_of(meshes, seed),
            np.random.default_rng([seed, 1]).normal(size=(2, 16)),
        )
        table = {"height": height, "a": noise[0], "b": noise[1]}
        model = model_of(meshes[:10], align="none", variance=variance)
        model = with_table(model, **{name: values[:10] for name, values in table.items()})
        model = shared(model) if sharing else model
        for new, method in ((new, method) for new in range(10, 16) for method in held):
            patient = model.condition({name: x[new] for name, x in table.items()}, method)
            misses = np.abs(meshes[new].vertices - patient.mean_shape())[1:-1]
            held[method].append(np.mean(misses <= 1.96 * patient.deviations[1:-1]))
    assert 0.92 < np.mean(held["auto"]) < 0.98
    assert np.mean(held["gaussian"]) < 0.86


def test_three_people_give_a_variable_an_interval_that_holds():
    held = []
    for seed in range(200):
        (known, given), (truths, inputs) = np.random.default_rng(seed).normal(size=(2, 2, 3))
        model = with_table(unrelated_shapes(3), a=given, b=known)
        found = model.condition({"a": inputs[0]}).summary()["surrogates"]["b"]
        if known.min() < 0:  # else its interval stops at zero
            held += [found["interval95"][0] <= each <= found["interval95"][1] for each in truths]
    assert 0.92 < np.mean(held) < 0.98


def test_samples_spread_as_the_deviations_say_beyond_the_modes_too():
    model = model_of(pebbles(40, vertices=12), align="none", variance=0.5)
    patient = model.condition()
    assert_allclose(patient.sample_shapes(4000).std(axis=0), patient.deviations, 0.06, 1e-5)
    assert np.sum(patient.deviations**2) == pytest.approx(model.space.pca.total_variance, rel=0.2)


def test_on_real_femurs_more_inputs_do_not_hurt_and_the_intervals_hold(real_femur_model):
    model, cases = real_femur_model, []
    for person in range(model.training.people_count):
        own = np.flatnonzero(model.training.people == person)
        others = without(model, [model.training.records[index].id for index in own])
        for index in own:
            shape = model.training.shapes[index].astype(float)
            row = {v.name: v.values[index] for v in model.variables if v.values[index] >= 0}
            row["sex"] = model.surrogates["sex"].levels[int(row["sex"])]
            cases.append((others, shape, model.measure(shape), row))
    found = {name: scores(cases, inputs, "auto") for name, inputs in SETS.items()}
    assert found["all ten"][0] < 1.05 * found["six measurements"][0]
    assert all(92 < coordinates < 98 for _, coordinates, _ in found.values())
    assert 92 < found["length"][2] < 98


@pytest.mark.parametrize("table", ["prostate", "goldman"])
def test_real_tables_with_blanks_beat_their_complete_rows(data, table):
    (error, held, negative), (dropped, *_) = (
        np.mean([trial(table, 30, "auto", blanks, seed) for seed in range(12)], axis=0)
        for blanks in ("some", "dropped")
    )
    assert error < dropped
    assert 92 < held < 98
    assert not negative


def test_a_skewed_variable_has_a_skewed_interval():
    psa = np.random.default_rng(0).lognormal(2, 0.9, 300)
    model = with_table(unrelated_shapes(300), psa=psa)
    auto, paper = (
        model.condition({}, m).summary()["surrogates"]["psa"] for m in ("auto", "gaussian")
    )
    assert paper["interval95"][0] < 0
    assert auto["interval95"] == pytest.approx(np.exp([2 - 1.76, 2 + 1.76]), rel=0.15)
    assert auto["mean"] == pytest.approx(psa.mean(), rel=0.05)
    for value in (0, 1000):
        json.dumps(model.condition({"psa": value}).summary(), allow_nan=False)


def test_two_clusters_get_a_kernel_density_and_one_a_normal():
    meshes, table = two_clusters(100, 0)
    clustered = with_table(model_of(meshes, align="none"), **table)
    normal = with_table(model_of(meshes := pebbles(100, vertices=12)), height=height_of(meshes, 0))
    assert clustered.condition({"marker": 1}).summary()["chosen"]["method"] == "kde"
    assert normal.condition({"height": 170}).summary()["chosen"]["method"] == "gaussian"


def test_each_surrogate_can_have_its_own_bandwidth():
    meshes, table = two_clusters(100, 0)
    model = with_table(model_of(meshes, align="none"), **table)
    one, each = (model.condition({"marker": 0.5}, "kde", bandwidth=h) for h in (None, "each"))
    own = each.summary()["bandwidths"]
    assert own["marker"] < one.bandwidth < own["age"]
    truth = model.training.shapes[table["marker"] > 0].mean(axis=0)
    assert np.abs(each.mean_shape() - truth).max() < np.abs(one.mean_shape() - truth).max()


def test_an_exported_distribution_is_not_widened_twice(small_femur_model):
    patient = small_femur_model.condition({"height": 175})
    assert_allclose(narrowed(patient).condition().variances, patient.variances, rtol=1e-6)


@pytest.fixture(scope="module")
def choices():
    height = height_of(meshes := pebbles(30, vertices=12), 0)
    luck = np.random.default_rng(5).normal(size=30)
    return with_table(model_of(meshes), luck=luck, height=height, inches=height / 2.54)


def test_for_a_normal_the_next_measurement_removes_what_it_promised(choices):
    patient = choices.condition({"luck": 0}, "gaussian")
    after = patient.condition({"height": 170}).remaining_variability
    removed = patient.next_measurements()["height"]
    assert removed == pytest.approx(1 - after / patient.remaining_variability)


def test_chance_and_copies_are_not_worth_measuring(choices):
    ranked = choices.condition().next_measurements()
    assert [*ranked][-1] == "luck"
    assert ranked["luck"] < ranked["height"] / 10
    assert choices.condition({"height": 170}).next_measurements()["inches"] == 0


def test_a_skewed_value_with_an_error_is_weighed_on_its_own_scale():
    psa = np.random.default_rng(0).lognormal(2, 0.9, 300)
    model = with_table(unrelated_shapes(300), psa=psa)
    for reading, error in ((0.5, 2), (2, 2), (8, 2), (30, 0.1), (8, 1e4)):
        found = model.condition({"psa": (reading, error)}).summary()["surrogates"]["psa"]
        values = np.geomspace(0.05, 400, 20_000)
        logs = (np.log(values) - np.log(psa).mean()) / np.log(psa).std()
        weights = np.exp(-(logs**2 + ((values - reading) / error) ** 2) / 2)
        assert found["mean"] == pytest.approx(np.average(values, weights=weights), rel=0.05)
    assert shared(model).condition().summary()["surrogates"]["psa"]["interval95"][0] == 0
    with pytest.raises(InputError, match="psa cannot be -1"):
        model.condition({"psa": -1}).summary()


def test_intervals_hold_when_a_phase_has_the_error_that_is_stated():
    model, random, held = breathing_model(), np.random.default_rng(0), []
    for phase in random.uniform(0, 100, 200):
        patient = model.condition({"phase": (phase + random.normal(0, 10), 10)})
        misses = np.abs(model.space.aligned(breath(phase).vertices) - patient.mean_shape())
        held.append(np.mean(misses <= 1.96 * patient.deviations))
    assert 0.92 < np.mean(held) < 0.99


def test_a_model_of_few_modes_says_that_it_misses_a_value(small_femur_model):
    patient = small_femur_model.reduced(1).condition({"anteversion": 12})
    assert "too few modes to meet anteversion = 12" in patient.warnings[0]
