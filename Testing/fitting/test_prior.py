import numpy as np
import pytest
from numpy.testing import assert_allclose

from surrogate_ssm.fitting.prior import ShapePrior
from surrogate_ssm.learning.sharing import narrowed


def covariance_in_a_fit(patient):
    prior = ShapePrior.of(patient)
    return prior.mixture.marginal(prior.latent.coordinates).covariance


@pytest.mark.parametrize("method", ["auto", "gaussian", "kde"])
@pytest.mark.parametrize("given", [{}, {"height": 170}, {"height": 150, "sex": "F"}])
def test_a_fit_starts_from_the_spread_that_condition_reports(small_femur_model, given, method):
    patient = small_femur_model.condition(given, method)
    assert_allclose(covariance_in_a_fit(patient), patient.covariance, atol=1e-6)


def test_a_conditional_model_is_not_widened_a_second_time(small_femur_model):
    patient = small_femur_model.condition({"height": 170})
    again = covariance_in_a_fit(narrowed(patient).condition())
    assert np.trace(again) == pytest.approx(patient.variances.sum())
