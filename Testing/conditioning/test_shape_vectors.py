import numpy as np
import pytest
from numpy.testing import assert_allclose


@pytest.mark.parametrize("method", ["auto", "gaussian", "kde"])
def test_deviations_are_the_covariances_whatever_was_asked_before(small_femur_model, method):
    model, basis = small_femur_model, small_femur_model.space.basis
    length, angle = (model.surrogates[n].values for n in ("femur_length", "anteversion"))
    for given in (
        {},
        {"femur_length": length[0]},
        {"femur_length": length[1]},
        {"femur_length": f"{length[1]}±8"},
        {"anteversion": angle[2]},
        {"anteversion": angle[3]},
    ):
        patient = model.condition(given, method)
        expected = np.einsum("avi,ab,bvi->vi", basis, patient.covariance, basis)
        expected += np.sum(patient.vectors.residual_modes**2, axis=0)
        assert_allclose(patient.deviations, np.sqrt(expected), rtol=1e-5)
