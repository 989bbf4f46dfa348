import numpy as np
import pytest
from scipy.stats import multivariate_normal

from surrogate_ssm.stats import bandwidth
from surrogate_ssm.stats.bandwidth import choose_bandwidth, choose_bandwidths


def normal(count, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(count, columns))


def one_each(rows):
    return choose_bandwidth(rows, np.arange(len(rows)))


def test_it_maximises_the_likelihood_of_left_out_rows():
    rows = normal(30, 3) ** 3

    def likelihood(factor):
        kernel = multivariate_normal(cov=factor * np.cov(rows.T))
        return sum(np.log(kernel.pdf(np.delete(rows, i, 0) - rows[i]).sum()) for i in range(30))

    best = max(np.geomspace(0.1, 2, 100), key=likelihood)
    assert one_each(rows) == pytest.approx(best, rel=0.05)


def test_nine_surrogates_of_170_people_give_about_the_papers_factor():
    chosen = [one_each(normal(170, 9, seed)) for seed in range(5)]
    assert np.mean(chosen) == pytest.approx(0.63, abs=0.04)


def test_twins_are_left_out_together():
    people = normal(40, 4)
    twins = np.vstack([people, people + 0.01 * normal(40, 4, seed=1)])
    assert choose_bandwidth(twins, np.arange(80) % 40) == pytest.approx(one_each(people), rel=0.06)
    assert one_each(twins) < one_each(people) / 3


def test_ties_stop_at_the_floor():
    assert one_each(np.arange(60.0)[:, None] % 2) == pytest.approx(0.1)


def test_units_constants_and_copies_change_nothing():
    rows = normal(50, 3)
    padded = np.column_stack([rows * [1e-3, 1, 1e5], np.full(50, 0.1), rows[:, 0] - rows[:, 1]])
    assert one_each(padded) == one_each(rows)


def test_with_nothing_to_go_by_it_is_one():
    assert one_each(np.ones((10, 2))) == 1
    assert choose_bandwidth(normal(10, 2), np.zeros(10, int)) == 1


@pytest.mark.parametrize("freedom", [3, 100], ids=["heavy tails", "light tails"])
def test_some_of_many_rows_give_about_the_factor_that_all_give(monkeypatch, freedom):
    rows = np.random.default_rng(0).standard_t(freedom, (900, 3))
    from_some = one_each(rows)
    monkeypatch.setattr(bandwidth, "_MOST_HELD_OUT", len(rows))
    assert from_some == pytest.approx(one_each(rows), rel=0.11)


@pytest.mark.parametrize("decimals", [0, 6])
def test_the_order_of_many_rows_changes_nothing(decimals):
    rows, groups = np.round(normal(500, 2) ** 3, decimals), np.arange(500) // 2
    order = np.random.default_rng(0).permutation(500)
    shuffled = rows[order], 249 - groups[order]
    assert choose_bandwidth(*shuffled) == choose_bandwidth(rows, groups)
    assert [*choose_bandwidths(*shuffled, 0.5)] == [*choose_bandwidths(rows, groups, 0.5)]


def test_many_rows_with_nothing_to_go_by():
    people = np.arange(400)
    assert choose_bandwidth(np.ones((400, 2)), people) == 1
    assert not choose_bandwidths(np.empty((400, 0)), people, 1.0).size
