from itertools import combinations

import numpy as np
import pytest

from surrogate_ssm.stats.permutation import permutation_test

SECOND = np.arange(8) >= 4


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, 10, 3))


def test_p_is_that_of_trying_every_split():
    shapes = noise(8) + 0.3 * SECOND[:, None, None]

    def distance(group):
        chosen = np.isin(np.arange(8), group)
        return np.linalg.norm(shapes[chosen].mean(axis=0) - shapes[~chosen].mean(axis=0))

    distances = np.array([distance(group) for group in combinations(range(8), 4)])
    found = permutation_test(shapes, SECOND, np.arange(8), 9999, 0)
    assert found.p == pytest.approx(np.mean(distances >= distances[-1] - 1e-9), abs=0.015)
    assert found.distance == pytest.approx(distances[-1] / np.sqrt(10))


def test_copies_of_a_person_are_no_further_evidence():
    shapes, copies = noise(8), np.repeat(np.arange(8), [1, 2, 3, 4, 5, 4, 3, 2])
    once = permutation_test(shapes, SECOND, np.arange(8), 199, 0)
    again = permutation_test(shapes[copies], SECOND[copies], copies, 199, 0)
    assert (again.p, again.distance) == pytest.approx((once.p, once.distance))


def test_people_in_both_groups_are_compared_with_themselves():
    before = 10 * noise(10)
    shapes, after = np.vstack([before, before + 1]), np.arange(20) >= 10
    assert permutation_test(shapes, after, np.arange(20) % 10, 999, 0).p < 0.01
    assert permutation_test(shapes, after, np.arange(20), 999, 0).p > 0.9


def test_only_the_vertex_that_differs_is_significant():
    shapes, second = noise(30), np.arange(30) >= 15
    shapes[second, 4] += 2
    found = permutation_test(shapes, second, np.arange(30), 499, 0)
    assert np.flatnonzero(found.vertex_p <= 0.05).tolist() == [4]


def test_false_alarms_are_as_rare_as_promised():
    tests = [
        permutation_test(noise(12, n), np.arange(12) < 5, np.arange(12), 99, n) for n in range(300)
    ]
    assert 0.02 < np.mean([each.p <= 0.05 for each in tests]) < 0.08
    assert 0.02 < np.mean([each.vertex_p.min() <= 0.05 for each in tests]) < 0.08


def test_a_small_group_with_a_wide_spread_is_no_different_one():
    second = np.arange(40) < 10
    spread = np.where(second, 2, 1)[:, None, None]
    tests = [
        permutation_test(spread * noise(40, n), second, np.arange(40), 99, n) for n in range(300)
    ]
    assert np.mean([each.p <= 0.05 for each in tests]) < 0.08
    assert np.mean([each.vertex_p.min() <= 0.05 for each in tests]) < 0.12
