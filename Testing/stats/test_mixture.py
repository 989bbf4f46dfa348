import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from paper import equation_3, equations_6_and_7
from surrogate_ssm.stats.mixture import Mixture

B, X = [0, 1, 2, 3, 4], [5, 6, 7]
DESIGN = np.eye(8)[X]
BANDWIDTH = 0.59


@pytest.fixture(params=[40, 6], ids=["full rank", "singular"])
def rows(request):
    rng = np.random.default_rng(0)
    return rng.gamma(3, size=(request.param, 8)) @ rng.normal(size=(8, 8))


def gaussian(rows):
    return Mixture.gaussian(rows.mean(0), (rows - rows.mean(0)).T / np.sqrt(len(rows) - 1))


def kernel_density(rows):
    return Mixture.kernel_density(rows, gaussian(rows).factor, BANDWIDTH)


def typical(rows):
    return rows[:2, X].mean(axis=0) + 0.3


either = pytest.mark.parametrize("density", [gaussian, kernel_density])


def test_one_component_is_equation_3(rows):
    mean, covariance = equation_3(rows.mean(0), np.cov(rows.T), B, X, typical(rows))
    result = gaussian(rows).observe(DESIGN, typical(rows)).marginal(B)
    assert_allclose(result.mean, mean, atol=1e-9)
    assert_allclose(result.covariance, covariance, atol=1e-9)


def test_a_component_per_row_is_equations_5_to_7(rows):
    kernel = BANDWIDTH * np.cov(rows.T)
    mean, covariance, weights = equations_6_and_7(rows, kernel, B, X, typical(rows))
    result = kernel_density(rows).observe(DESIGN, typical(rows)).marginal(B)
    assert_allclose(result.weights, weights, atol=1e-12)
    assert_allclose(result.mean, mean, atol=1e-9)
    assert_allclose(result.covariance, covariance, atol=1e-9)
    assert result.effective_components == pytest.approx(1 / np.sum(weights**2))


def test_a_kernel_density_is_wider_than_its_data_by_the_kernel(rows):
    expected = np.cov(rows.T, ddof=0) + BANDWIDTH * np.cov(rows.T)
    assert_allclose(kernel_density(rows).covariance, expected, atol=1e-9)


def test_a_noisy_linear_observation_is_equation_3_on_a_longer_vector(rows):
    design, noise = np.random.default_rng(1).normal(size=(2, 8)), np.array([0.5, 3.0])
    longer = np.vstack([np.eye(8), design])
    sigma = longer @ np.cov(rows.T) @ longer.T + np.diag(np.r_[np.zeros(8), noise**2])
    values = design @ rows[0]
    mean, covariance = equation_3(longer @ rows.mean(0), sigma, [*range(8)], [8, 9], values)
    result = gaussian(rows).observe(design, values, noise)
    assert_allclose(result.mean, mean, atol=1e-9)
    assert_allclose(result.covariance, covariance, atol=1e-9)


@either
@pytest.mark.parametrize("noise", [0.0, 0.7])
def test_two_steps_equal_one(rows, density, noise):
    values = typical(rows)
    once = density(rows).observe(DESIGN, values, noise)
    twice = density(rows).observe(DESIGN[2:], values[2:], noise)
    twice = twice.observe(DESIGN[:2], values[:2], noise)
    assert_allclose(twice.weights, once.weights, atol=1e-12)
    assert_allclose(twice.centres, once.centres, atol=1e-9)
    assert_allclose(twice.covariance, once.covariance, atol=1e-9)


@either
def test_samples_match_their_moments_and_keep_what_was_observed(rows, density):
    result = density(rows).observe(DESIGN, typical(rows))
    samples = result.sample(100_000, seed=0)
    spread = np.sqrt(result.variances.max())
    assert_allclose(samples.mean(axis=0), result.mean, atol=0.015 * spread)
    assert_allclose(np.cov(samples.T), result.covariance, atol=0.02 * spread**2)
    assert np.abs(samples[:, X] - typical(rows)).max() < 1e-9


def test_more_samples_keep_the_first_and_another_seed_gives_others(rows):
    density = kernel_density(rows)
    assert_allclose(density.sample(50, seed=3)[:5], density.sample(5, seed=3), atol=1e-12)
    assert np.abs(density.sample(5, seed=4) - density.sample(5, seed=3)).min() > 0


def test_far_from_the_data_all_weight_goes_to_the_nearest_row(rows):
    result = kernel_density(rows).observe(DESIGN[:1], np.array([1e6]))
    assert_array_equal(result.weights, rows[:, X[0]] == rows[:, X[0]].max())
    assert result.mean[X[0]] == pytest.approx(1e6)


@either
def test_units_do_not_matter(rows, density):
    units = np.array([1, 1, 1, 1, 1, 1e-6, 1, 1e6])
    plain = density(rows).observe(DESIGN, typical(rows)).marginal(B)
    scaled = density(rows * units).observe(DESIGN, typical(rows) * units[X]).marginal(B)
    assert_allclose(scaled.mean, plain.mean, atol=1e-9)
    assert_allclose(scaled.covariance, plain.covariance, atol=1e-9)
