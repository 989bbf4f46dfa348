from functools import cache

import numpy as np
import pytest

from patients import thickened
from real_data import clinical_hips, real_ct_clicks
from surrogate_ssm.fitting.appearance.balls import balls_of
from surrogate_ssm.fitting.appearance.bone_edges import BoneEdges
from surrogate_ssm.fitting.appearance.scan import Scan
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.files import read_volume


@pytest.fixture(scope="module")
def real_fit(real_femur_model, data):
    """Of a real CT from its five clicks, with so many slices averaged into each."""

    @cache
    def fitted(case, count=1):
        image = thickened(read_volume(data / "real-ct" / f"{case}.nii.gz"), count)
        return fit_patient(
            real_femur_model.condition(), PatientData(points=real_ct_clicks()[case], images=[image])
        )

    return fitted


def test_the_head_is_a_femurs_only_ball(real_femur_model):
    (ball,) = balls_of(real_femur_model)
    mean = real_femur_model.space.mean
    radii = length(mean[ball.vertices] - real_femur_model.locate(mean)["head_centre"])
    assert radii == pytest.approx(real_femur_model.measure(mean)["head_diameter"] / 2, abs=1.5)


def test_an_edge_into_spongy_bone_counts_less_than_one_into_a_joint_space():
    def score(beyond):
        line = np.array([400] * 10 + beyond, np.int16)
        image = Volume(np.tile(line, (3, 3, 1)), Affine())
        at, outward = np.array([[9.5, 1, 1]]), np.eye(3)[:1]
        return BoneEdges(Scan([image])).along(at, outward, np.arange(-1, 1.5, 0.5)).max()

    assert score([200] * 12) < score([200] * 3 + [700] * 3 + [200] * 6) / 2


def test_a_narrow_joint_space_ends_the_head(real_fit):
    fit = real_fit("hfvalid-002")
    assert (fit.trusted, fit.status["femur_length"]) == (True, "observed")
    assert fit.measurements["femur_length"] == pytest.approx(410, abs=3)


@pytest.mark.parametrize(("case", "count"), [("hfvalid-002", 2), ("hfvalid-022", 3)])
def test_thick_slices_widen_the_interval_and_leave_the_head_where_it_is(real_fit, case, count):
    thin, thick = real_fit(case), real_fit(case, count)
    assert thick.trusted
    assert length(thick.landmarks["SFH"] - thin.landmarks["SFH"]) < 2.5
    assert np.ptp(thick.intervals95["femur_length"]) > 1.2 * np.ptp(
        thin.intervals95["femur_length"]
    )
    for name, (low, high) in thick.intervals95.items():
        assert low < thin.measurements[name] < high, name


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize("hip", ["sts-020 left", "sts-044 right", "totalseg-example-ct right"])
def test_the_head_in_a_routine_ct_stays_under_the_bright_roof(real_femur_model, hip):
    file, side, centre = clinical_hips()[hip]
    image, patient = read_volume(file), real_femur_model.condition()
    fit = fit_patient(
        patient, PatientData(points={"head_centre": centre}, images=[image], side=side)
    )
    top = fit.landmarks["head_centre"] + [0, 0, fit.measurements["head_diameter"] / 2]
    heights = np.arange(-8, 8.5, 0.5)
    roof = heights[image.sample(top + np.outer(heights, [0, 0, 1])).argmax()]
    assert fit.trusted
    assert 2 <= roof <= 6
