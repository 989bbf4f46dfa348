"""Browsing other kinds of modes, and keeping fewer."""

import json

import pytest
import slicer
from numpy.testing import assert_allclose

from slicer_rig import desktop
from slicer_rig.nodes import flip, ras_mesh
from surrogate_ssm import InputError
from surrogate_ssm.learning.sharing import shared


def test_the_sliders_follow_the_kind_which_is_saved_with_the_scene(opened, user, reopen):
    model = opened.getModel()
    mode = model.modes(min(8, len(model.variances)), "varimax")[1]
    user.choose("Kind of modes", "Local (varimax)")
    user.slide("Mode 2", -2)
    explored = ras_mesh(slicer.util.getNode("SSM explored shape")).vertices
    assert_allclose(flip(explored), model.space.mean - 2 * mode, atol=1e-3)
    assert (
        f"{(mode**2).sum() / model.space.pca.total_variance:.1%}" in user.widget("Mode 2").toolTip
    )
    reopen()
    user.wait()
    assert (user.widget("Kind of modes").currentText, user.widget("Mode 2").value) == (
        "Local (varimax)",
        -2,
    )
    first = {"version": 1, "shape": None, "with_mean": False, "deviations": [1]}
    opened.getParameterNode().SetParameter("Exploration", json.dumps(first))
    user.wait()
    assert user.widget("Kind of modes").currentText == "Principal (PCA)"


def test_ica_asks_before_it_installs(opened, user, monkeypatch):
    monkeypatch.setattr("SurrogateSSMLib.panel.dialogs.find_spec", lambda name: name != "sklearn")
    for agreed, kind in ((False, "Principal (PCA)"), (True, "Independent (ICA)")):
        user.answer(agreed)
        user.choose("Kind of modes", "Independent (ICA)")
        assert user.installed == ["scikit-learn"] * agreed
        assert user.widget("Kind of modes").currentText == kind


@pytest.mark.usefixtures("_no_child")
def test_reducing_keeps_the_patient(opened, user):
    opened.condition({"height": 180})
    user.choose("Kind of modes", "Keeping the measurements")
    user.type("Modes to keep", "3")
    user.click("Reduce the model")
    assert user.sees("Modes kept: 3. Their kind: Keeping the measurements.")
    patient = opened.getDistribution()
    assert (patient.given, len(patient.variances)) == ({"height": 180}, 3)


def test_a_shared_model_offers_less_and_asks_first(opened, user):
    opened.setModel(shared(opened.getModel()))
    assert user.options("Kind of modes") == ["Principal (PCA)", "Local (varimax)"]
    user.answer(False)
    user.click("Reduce the model")
    assert desktop.busy() == []
    late = opened.reduceJob(4)
    assert len(opened.reduceJob(2, "varimax").run_here().variances) == 2
    with pytest.raises(InputError, match="model changed"):
        late.run_here()
