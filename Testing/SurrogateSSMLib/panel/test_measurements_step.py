"""Landmarks and definitions."""

import json

import numpy as np
import pytest

from slicer_rig.nodes import flip
from surrogate_ssm.model.values import spelling


@pytest.fixture
def step(opened, user):
    user.within("Landmarks")
    return user.within("Model")


def on_mean(logic, name):
    model = logic.getModel()
    return flip(model.locate(model.space.mean)[name])


def choose(step, field, name):
    (text,) = (x for x in step.options(field) if f"({name})" in x or spelling(x) == spelling(name))
    step.choose(field, text)


def test_a_new_landmark_gives_a_measurement_that_is_a_surrogate_at_once(opened, user, step):
    spot = flip(opened.getModel().space.mean[700])
    assert not step.widget("Place new").enabled
    step.type("New name", "spot")
    step.click("Place new")
    step.click_in_view(spot + 0.1)
    assert on_mean(opened, "spot") == pytest.approx(spot, abs=0.2)

    step.type("Name", "reach")
    step.type("Label", "Reach of the spot")
    step.choose("Point 1", "Spot")
    assert step.sees("Choose a different landmark for each point.")
    step.choose("Point 2", "Head centre")
    step.click("Add")
    value = next(row[1] for row in step.rows("Measurements") if row[0] == "Reach of the spot")
    distance = np.linalg.norm(spot - on_mean(opened, "head_centre"))
    assert float(value.removesuffix(" mm")) == pytest.approx(distance, abs=1)
    assert opened.getShown().measurements == ("reach",)

    user.within("Patient").type("Reach of the spot (mm)", round(distance))
    assert [*opened.getDistribution().given] == ["reach"]
    assert not opened.getLandmarksNode().GetDisplayVisibility()


@pytest.mark.parametrize(
    ("kind", "choices", "like"),
    [
        ("Distance", {"Point 1": "MEC", "Point 2": "LEC"}, "epicondylar_width"),
        (
            "Diameter of a sphere",
            {f"Point {n}": f"{x}FH" for n, x in enumerate("SALPMI", 1)},
            "head_diameter",
        ),
    ],
)
def test_a_definition_by_hand_equals_the_femur_sets(opened, step, kind, choices, like):
    step.type("Name", "mine")
    step.choose("Type", kind)
    for field, name in choices.items():
        choose(step, field, name)
    step.click("Add")
    surrogates = opened.getModel().surrogates
    assert surrogates["mine"].values == pytest.approx(surrogates[like].values)


def test_every_type_can_be_defined(opened, step):
    fields = {"Point 1": "SFH", "Point 2": "LEC", "Point 3": "LT", "Point 4": "PMC"}
    axes = opened.getNames("axes")
    fields |= {"Axis 1": axes[0], "Axis 2": axes[2], "About": axes[1]}
    for number, kind in enumerate(step.options("Type")):
        step.type("Name", f"new{number}")
        step.choose("Type", kind)
        for field in (each for each in fields if step.sees(f"{each}:")):
            choose(step, field, fields[field])
        step.click("Add")
    named = opened.getModel().definitions.named
    made = {each.type for name, each in named.items() if name.startswith("new")}
    assert made == opened.getKinds().keys() - {"landmark"}


def test_a_drag_applies_when_it_ends_and_one_off_the_shape_is_undone(opened, user, step):
    node, lengths = opened.getLandmarksNode(), opened.getModel().surrogates["femur_length"].values
    index, models = node.GetControlPointIndexByLabel("LEC"), set()
    node.AddObserver(node.PointModifiedEvent, lambda *_: models.add(id(opened.getModel())))
    step.drag(node, index, target := on_mean(opened, "PLC"))
    assert on_mean(opened, "LEC") == pytest.approx(target, abs=0.01)
    assert len(models) <= 2
    assert opened.getModel().surrogates["femur_length"].values == pytest.approx(lengths)
    step.drag(node, index, target + 200)
    assert "undone" in user.take_error()
    assert node.GetNthControlPointPositionWorld(index) == pytest.approx(target, abs=0.01)


def test_renaming_carries_through_and_a_landmark_in_use_stays(opened, user, step):
    step.choose("Landmark", "Lateral epicondyle (LEC)")
    step.type("New name", "mec")
    assert step.sees("The model has a point of that name.")
    step.type("New name", "outer")
    step.click("Rename")
    assert "outer" in opened.getModel().definitions.named["epicondylar_width"].points
    step.click("Delete")
    assert "epicondylar_width" in user.take_error()
    assert "Outer" in step.options("Landmark")
    choose(step, "Landmark", "PITC")
    step.click("Delete")
    assert "PITC" not in opened.getNames("points")


def test_ticked_rows_are_drawn(opened, step):
    step.check_row("Measurements", "Anteversion")
    step.check_row("Measurements", "Neck axis")
    step.check_row("Measurements", "Anteversion", False)
    assert opened.getShown().measurements == ("neck_axis",)


def test_definitions_go_to_a_file_and_come_back(opened, step, tmp_path):
    step.answer(tmp_path / "mine")
    step.click("Save")
    assert "anteversion" in json.loads((tmp_path / "mine.json").read_text())["measurements"]
    for restore in ("Load", "Femur set"):
        step.click_row("Measurements", "Anteversion")
        step.click("Remove")
        assert "anteversion" not in opened.getRows()
        if restore == "Load":
            step.answer(tmp_path / "mine.json")
        step.click(restore)
        assert "anteversion" in opened.getShown().measurements
