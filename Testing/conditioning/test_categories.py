"""Under auto, a category's probabilities are as sure as left-out people allow."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from benchmarks.calibration import unrelated_shapes
from benchmarks.categories import goldman_new_people, loss_ratios
from surrogate_ssm.learning.sharing import narrowed, shared
from surrogate_ssm.model.surrogate import Surrogate


def with_groups(model, groups, **columns):
    levels = tuple("abc"[: int(np.nanmax(groups)) + 1])
    numbers = map(Surrogate, columns, columns.values())
    return model.with_variables([Surrogate("group", groups * 1.0, levels=levels), *numbers])


def chances(model, name="group", **given):
    return model.condition(given).summary()["surrogates"][name]["probabilities"]


def test_nineteen_people_give_no_certainty_of_sex(real_femur_model):
    for model in (real_femur_model, shared(real_femur_model)):
        light, first, second, heavy = (
            chances(model, "sex", weight=x)["F"] for x in (50, 65, 68, 85)
        )
        assert 0.99 > light > 0.8 > first > second > heavy > 0.01
        assert first - second < 0.25


@pytest.mark.parametrize("seed", range(3))
def test_thirty_skeletons_tell_the_sex_of_new_ones_or_leave_it_open(data, seed):
    ratios = loss_ratios(goldman_new_people(seed)[:100])
    assert max(ratios.values()) < 1.1
    assert ratios["LFHD"] < 0.9


@pytest.mark.parametrize("sharing", [False, True])
def test_many_people_give_the_true_probabilities(sharing):
    groups = np.arange(300) % 2
    marker = 2 * groups - 1 + np.random.default_rng(0).normal(size=300)
    model = with_groups(unrelated_shapes(300), groups, marker=marker)
    model = shared(model) if sharing else model
    for value in (-2, -0.5, 0, 1):
        assert chances(model, marker=value)["b"] == pytest.approx(expit(2 * value), abs=0.06)
    assert chances(model, marker=(1, 2))["b"] == pytest.approx(expit(2 / 5), abs=0.03)


def test_noise_leaves_three_levels_near_their_frequencies():
    groups, losses = np.arange(18) % 3, []
    for seed in range(50):
        *noise, new = np.random.default_rng(seed).normal(size=(5, 18))
        model = with_groups(unrelated_shapes(18), groups, **dict(zip("wxyz", noise, strict=True)))
        losses.append(-np.log([*chances(model, **dict(zip("wxyz", new, strict=False))).values()]))
    assert np.mean(losses) < 1.02 * np.log(3)


def test_a_persons_second_bone_adds_no_certainty():
    groups = np.arange(12) % 2
    marker = groups + np.random.default_rng(1).normal(size=12)
    one = with_groups(unrelated_shapes(12), groups, marker=marker)
    twins = unrelated_shapes(24)
    records = [replace(x, person=f"p{i // 2}") for i, x in enumerate(twins.training.records)]
    twins = replace(twins, training=replace(twins.training, records=tuple(records)))
    both = with_groups(twins, groups.repeat(2), marker=marker.repeat(2))
    assert chances(both, marker=2) == pytest.approx(chances(one, marker=2), abs=0.02)


def test_a_level_of_one_person_and_blanks_give_probabilities():
    groups = np.array([0, 0, 0, 1, 1, np.nan, 1, 2])
    model = with_groups(unrelated_shapes(8), groups, x=np.array([1, 2, np.nan, 4, 5, 6, 7, 8]))
    found = [*chances(model, x=8).values()]
    assert sum(found) == pytest.approx(1)
    assert min(found) > 0.01


def test_a_conditional_model_goes_on_from_the_same_probabilities(real_femur_model):
    model = narrowed(real_femur_model.condition({"weight": 65}))
    before = chances(real_femur_model, "sex", weight=65)["F"]
    assert chances(model, "sex")["F"] == pytest.approx(before)
    assert chances(model, "sex", anteversion=6)["F"] == pytest.approx(before, abs=0.1)
