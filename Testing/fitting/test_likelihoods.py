import numpy as np
import pytest

from patients import AT_HIP, clicks
from surrogate_ssm import InputError
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.fitting.posterior import PlaneConstraints
from surrogate_ssm.fitting.settings import FitSettings
from surrogate_ssm.fitting.solver import Likelihood
from surrogate_ssm.geometry.surfaces.anchors import BarycentricPoints


class Floor(Likelihood):
    """The bone stands on a level floor, whose height is known to half a millimetre."""

    def __init__(self, height):
        self.height = height

    def constraints(self, posterior, level):
        lowest = BarycentricPoints.at_vertices(posterior.vertices[:, 2].argmin()[None])
        up = np.array([[0, 0, 1.0]])
        return [PlaneConstraints(lowest, up, self.height * up, np.array([0.5**-2]))]

    def objections(self, patient, posterior):
        if abs(posterior.vertices[:, 2].min() - self.height) > 5:
            yield "The bone does not stand on the floor."


def test_a_new_kind_of_evidence_needs_no_change_to_the_solver(anyone, new_femur, true_measurements):
    points, floor = clicks(new_femur, AT_HIP), Floor(new_femur.mesh.vertices[:, 2].min())
    without, standing = (
        fit_patient(anyone, PatientData(points, side="left", likelihoods=more))
        for more in ([], [floor])
    )
    low, high = standing.intervals95["femur_length"]
    assert standing.trusted
    assert standing.mesh.vertices[:, 2].min() == pytest.approx(floor.height, abs=1)
    assert low < true_measurements["femur_length"] < high
    assert high - low < np.ptp(without.intervals95["femur_length"]) / 2


def test_a_likelihood_can_object(anyone, new_femur):
    lowest = new_femur.mesh.vertices[:, 2].min()
    floors = [Floor(lowest), Floor(lowest - 30)]
    fit = fit_patient(
        anyone, PatientData(clicks(new_femur, AT_HIP), side="left", likelihoods=floors)
    )
    assert "The bone does not stand on the floor." in fit.summary()["reasons"]
    assert "likelihood" in [each["code"] for each in fit.summary()["diagnostics"]]


def test_the_settings_are_checked_and_recorded(anyone, new_femur):
    data, settings = PatientData(clicks(new_femur, AT_HIP)), FitSettings(3.5, free_form=False)
    recorded = fit_patient(anyone, data, settings).summary()["settings"]
    assert (recorded["click_error"], recorded["free_form"]) == (3.5, False)
    with pytest.raises(InputError, match="click error"):
        FitSettings(click_error=0)
