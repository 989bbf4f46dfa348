"""Errors on values, sweeps, and series of frames."""

import pytest
import slicer
from numpy.testing import assert_allclose

from cycles import breathing_model, frames
from patients import apart
from slicer_rig import desktop
from slicer_rig.nodes import add, model_node
from surrogate_ssm import save
from surrogate_ssm.cli.main import main
from SurrogateSSMLib.scene.nodes.surfaces import read_surface


def shown_frame(logic):
    browser = logic.getBrowser()
    return read_surface(browser.GetProxyNode(browser.GetMasterSequenceNode()))


def test_a_value_keeps_its_error_until_it_is_forgotten(opened, user):
    step = user.within("More known values")
    assert step.sees("Most worth measuring next: Femur length")
    opened.setValue("femur_length", 450)
    user.wait()
    step.type("Error", 4)
    assert str(opened.setValue("femur_length", 460).given["femur_length"]) == "460.0±4.0"
    user.wait()
    assert step.sees("known to within ±4")
    assert not step.sees("next: Femur length")
    opened.setValue("femur_length", None)
    assert opened.setValue("femur_length", 460).given == {"femur_length": 460}
    assert opened.condition({"height": "170+-2"}).given["height"].error == 2


def test_the_mean_can_meet_the_measurements_exactly(opened, user):
    opened.setValue("anteversion", 30)
    step = user.within("Patient")
    step.choose("Method", "Kernels, a bandwidth for each value")

    def miss():
        return abs(
            opened.getModel().measure(read_surface(opened.showMean()).vertices)["anteversion"] - 30
        )

    assert miss() > 0.01
    step.check("Meet the measurements exactly")
    assert miss() < 0.01


def test_a_sweep_is_a_sequence_to_step_through(opened, user, visible):
    step = user.within("Patient")
    step.choose("Sweep", "Femur length")
    before = visible()
    step.click("Make a sequence")
    assert before
    assert not before & visible()
    assert slicer.modules.sequences.toolBarVisible
    assert slicer.modules.sequences.toolBar().activeBrowserNode() is opened.getBrowser()
    step.slide("Frame", 19)
    longest = opened.getModel().surrogates["femur_length"].range[1]
    expected = opened.getModel().condition({"femur_length": longest}).mean_shape()
    assert_allclose(shown_frame(opened).vertices, expected, atol=1e-3)
    assert step.sees(f"Femur length = {longest:.7g} mm")
    step.click("Remove the sequence")
    assert not slicer.util.getNodesByClass("vtkMRMLSequenceNode")
    assert visible() == before
    assert not slicer.modules.sequences.toolBarVisible


@pytest.mark.parametrize(("name", "values"), [("height", 3), ("sex", 2)])
def test_slicer_reads_the_commands_sweep(small_femur_model, tmp_path, name, values):
    save(small_femur_model, path := tmp_path / "m.ssm")
    assert main(["condition", str(path), f"--sweep={name}", "--steps=3", f"--out={tmp_path}"]) == 0
    sequence, storage = add("Sequence"), add("SequenceStorage")
    storage.SetFileName(str(tmp_path / "sweep.seq.mrb"))
    assert storage.ReadData(sequence)
    assert (sequence.GetIndexName(), sequence.GetNumberOfDataNodes()) == (name, values)
    last = small_femur_model.condition({name: sequence.GetNthIndexValue(values - 1)}).mean_shape()
    assert_allclose(read_surface(sequence.GetNthDataNode(values - 1)).vertices, last, atol=1e-2)


@pytest.mark.usefixtures("_no_child")
def test_a_sequence_of_models_is_fitted(panel, user):
    panel.logic.setModel(breathing_model())
    sequence = add("Sequence")
    for number, mesh in enumerate(series := frames(3)):
        sequence.SetDataNodeAtValue(model_node(mesh, "frame"), str(number))
    step = user.within("Patient")
    step.choose("Sequence", sequence)
    step.type("Phase of the first", 5)
    step.click("Fit the frames")
    user.wait(lambda: not desktop.busy())
    assert step.sees("3 frames took")
    step.slide("Frame", 2)
    assert apart(shown_frame(panel.logic), series[2]) < 0.1
    assert step.sees("Phase = 71.66667 %")
