"""Adding an organ to the model, and predicting it for a patient."""

import pytest

from slicer_rig.nodes import flip, model_node, ras_mesh
from surrogate_ssm import InputError, save
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.vectors import rms
from surrogate_ssm.io.meshes.files import read_mesh_header
from toy_organs import organ_models, person

LEFT = person(101)


@pytest.fixture(scope="module")
def models():
    return organ_models(8)


@pytest.mark.usefixtures("marked")
@pytest.mark.usefixtures("_no_child")
def test_adding_an_organ_and_predicting_it(panel, user, models, tmp_path):
    panel.logic.setModel(models["upper"])
    save(models["lower"], tmp_path / "lower.ssm")
    assert not user.within("More tools").sees("One organ from another")
    adding = user.within("Add another organ")
    assert not adding.widget("Add its model").enabled
    adding.type("This organ", "upper")
    adding.answer(tmp_path / "lower.ssm")
    adding.answer(True)
    adding.click("Add its model")
    adding.wait()
    assert adding.sees("Parts: upper, lower.")

    step = user.within("Patient").within("One organ from another")
    step.choose("Its shape", model_node(LEFT["upper"], "scan"))
    step.click("Predict the others")
    step.wait()
    node = panel.logic.getPredicted().nodes["lower"]
    assert rms(flip(ras_mesh(node).vertices) - LEFT["lower"].vertices) < 0.3
    assert step.sees("lower, form alone")
    assert set(step.untranslated()) <= {"upper", "lower", "scan"}
    assert node.GetDisplayNode().GetActiveScalarName() == "uncertainty_mm"
    step.choose("Uncertainty of", "Form alone")
    assert node.GetDisplayNode().GetActiveScalarName() == "form_uncertainty_mm"


def test_a_prediction_is_saved_with_the_scene_and_goes_with_the_patient(
    panel, models, reopen, tmp_path
):
    logic = panel.logic
    logic.setModel(models["upper"])
    logic.addPart(models["lower"], "lower", ownName="upper")
    giant = model_node(LEFT["upper"].transformed(Affine(3 * Affine().linear)), "giant")
    doubtful = logic.predictParts({"upper": giant})
    assert doubtful.nodes["lower"].GetName().startswith("NOT TRUSTED")
    doubtful.nodes["lower"].SetName("renamed")
    logic.exportShape(doubtful.nodes["lower"], tmp_path / "lower.ply")
    assert "not trusted" in read_mesh_header(tmp_path / "lower.ply")
    assert "giant" in " ".join(doubtful.warnings)

    found = logic.predictParts({"upper": model_node(LEFT["upper"], "scan")})
    assert (found.trusted, found.side) == (True, "left")
    assert logic.getShapes()[0] is found.nodes["lower"]
    with pytest.raises(InputError, match="own result is no evidence"):
        logic.predictParts({"lower": found.nodes["lower"]})
    reopen()
    assert logic.getPredicted().parts == found.parts
    assert logic.isPredictedCurrent()
    logic.newPatient()
    assert logic.getPredicted() is None
