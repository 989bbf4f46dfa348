"""Entering what is known."""

from dataclasses import replace

import numpy as np
import pytest
import slicer

from slicer_rig.nodes import add, flip, put_under, ras_mesh
from SurrogateSSMLib.scene.patient.state import State


@pytest.fixture
def step(opened, user):
    user.within("More known values")
    return user.within("Patient")


def mean_node():
    return slicer.util.getNode("SSM mean")


def test_the_shape_follows_a_slider_and_the_colour_scale_stays(opened, step):
    scale, before = mean_node().GetDisplayNode().GetScalarRange(), step.texts()
    assert "100 %" in before
    step.slide("femur_length", 480)
    shown = opened.getModel().measure(flip(ras_mesh(mean_node()).vertices))
    assert shown["femur_length"] == pytest.approx(480, abs=1)
    assert opened.getDistribution().given == {"femur_length": 480}
    assert step.widget("femur_length").text == "480"
    assert mean_node().GetDisplayNode().GetScalarRange() == scale
    assert f"{100 * opened.getDistribution().remaining_variability:.0f} %" in step.texts()
    height = opened.getRows()["height"]
    assert step.sees(f"predicted {height.scale.text(height.predicted)} cm (95 %:")
    assert step.widget("height").text == ""
    step.type("femur_length", "")
    assert step.texts() == before


def test_typing_choosing_and_forgetting(opened, step):
    step.type("Height (cm)", "181,5 cm")
    step.choose("sex", "F")
    step.choose("Method", "Kernel density")
    patient = opened.getDistribution()
    assert (patient.given, patient.method) == ({"height": 181.5, "sex": "F"}, "kde")
    step.click("Forget all values")
    patient = opened.getDistribution()
    assert (patient.given, patient.method) == ({}, "kde")


@pytest.mark.parametrize(
    ("name", "value"), [("weight", 140), ("height", 105), ("anteversion", -55), ("age", 47.5)]
)
def test_a_typed_value_is_kept_even_beyond_the_slider(opened, step, name, value):
    step.type(name, value)
    assert opened.getDistribution().given == {name: value}


def test_updates_between_the_keys_change_nothing_that_is_typed(panel, opened, user):
    user.within("Model").type("Mode 1", -1.5)
    assert opened.getModeWeights()[0] == -1.5
    step = user.within("Patient")
    for name, number in {
        "weight": 72.5,
        "Error": 2.25,
        "Remaining mode": 3,
        "Samples": 12,
    }.items():
        step.type(name, number, meanwhile=panel.enter)
    assert str(opened.getDistribution().given["weight"]) == "72.5±2.25"
    assert (opened.getShown().mode, opened.getShown().samples) == (2, 12)


@pytest.mark.parametrize(("name", "value"), [("height", 1.72), ("femur_length", -450)])
def test_an_impossible_value_is_refused_and_the_box_put_back(opened, user, step, name, value):
    step.type("height", 150)
    before = step.texts()
    step.type(name, value)
    assert user.take_error().startswith(f"{opened.getModel().label(name)} cannot be {value}")
    assert (opened.getDistribution().given, step.texts()) == ({"height": 150}, before)


def test_no_slider_reaches_an_impossible_value(opened):
    model = opened.getModel()
    skewed = replace(model.surrogates["age"], values=np.r_[np.linspace(20, 30, 11), 115])
    opened.setModel(model.with_variables([skewed]))
    for name, row in opened.getRows().items():
        for end in (row.scale.minimum, row.scale.maximum):
            assert opened.condition({name: end}).given == {name: end}


def test_a_line_of_impossible_length_counts_as_unknown(opened, step):
    step.choose("Value", "Femur length")
    step.click("Draw it")
    step.click_in_view([0, 0, 0])
    line = step.click_in_view([0, 0, 20])
    assert step.sees("gives no possible value")
    assert not opened.getDistribution().given
    step.drag(line, 1, [0, 0, 430])
    assert opened.getDistribution().given == {"femur_length": 430}


def test_a_saved_value_that_is_impossible_is_named_and_left_out(opened, user):
    State(given={"height": 1.72, "sex": "F"}).write(opened.getParameterNode())
    assert user.sees("height cannot be 1.72, so it counts as unknown")
    assert opened.getDistribution().given == {"sex": "F"}


def test_an_unusual_combination_gets_a_warning(opened, step):
    rows = opened.getRows()
    step.slide("femur_length", rows["femur_length"].scale.high - 2)
    assert not step.sees("extrapolation")
    step.slide("height", rows["height"].scale.low + 1)
    assert step.sees("No training shape comes near this combination")


def test_the_panel_follows_the_console_and_changes_nothing(opened, step):
    opened.condition({"height": 230.123, "sex": "M"})
    assert step.widget("height").text == "230.123"
    assert step.sees("Height = 230.123 lies outside the training data")
    assert opened.getDistribution().given == {"height": 230.123, "sex": "M"}


def test_a_value_follows_a_line_until_it_is_set_by_hand(opened, step):
    step.choose("Value", "Femur length")
    step.click("Draw it")
    step.click_in_view([0, 0, 0])
    assert not opened.getDistribution().given
    line = step.click_in_view([0, 0, 450])
    assert opened.getDistribution().given == {"femur_length": 450}
    step.drag(line, 1, [0, 0, 430])
    assert step.widget("femur_length").text == "430"
    put_under(line, np.diag([1, 1, 1.1, 1]))
    assert step.widget("femur_length").text == "473"
    step.slide("femur_length", 460)
    step.drag(line, 1, [0, 0, 400])
    assert opened.getDistribution().given == {"femur_length": pytest.approx(460)}


def test_a_signed_angle_follows_the_users_own_angle(opened, user, step):
    angle = add("MarkupsAngle", "mine")
    for point in ([1, 0, 0], [0, 0, 0], [np.cos(0.1), np.sin(0.1), 0]):
        angle.AddControlPoint(point)
    step.choose("Value", "Femur length")
    step.choose("Follows", angle)
    assert "line" in user.take_error()
    step.choose("Value", "Anteversion")
    step.choose("Follows", angle)
    step.choose("Sign", "Negative")
    assert opened.getDistribution().given == {"anteversion": pytest.approx(-np.degrees(0.1))}
    slicer.mrmlScene.RemoveNode(angle)
    assert not step.sees("follows")


def test_samples_and_modes_reuse_their_nodes(opened, step, scene):
    step.click("Draw samples")
    step.type("Remaining mode", 2)
    first, count = ras_mesh(slicer.util.getNode("SSM sample 1")).vertices, scene.GetNumberOfNodes()
    step.click("Draw samples")
    step.type("Remaining mode", 1)
    assert not np.allclose(ras_mesh(slicer.util.getNode("SSM sample 1")).vertices, first)
    assert scene.GetNumberOfNodes() == count
    assert {"SSM mode 1 at -2 SD", "SSM mode 1 at +2 SD"} <= {
        n.GetName() for n in opened.getShapes()
    }
    step.type("Samples", 0)
    step.type("Remaining mode", 0)
    assert opened.getShapes() == [mean_node()]
