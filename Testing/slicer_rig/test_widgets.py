"""The stand-ins behave as the widgets of CTK and Slicer do."""

import ctk
import pytest
import qt
import slicer

from slicer_rig.nodes import add
from slicer_rig.user import User


def heard(widget, signature):
    seen = []
    widget.connect(signature, lambda *arguments: seen.extend(arguments or [()]))
    return seen


def test_setters_that_are_not_slots_are_missing(panel):
    for widget, name in [(panel.age, "setRange"), (panel.volume, "setNodeTypes")]:
        assert not hasattr(widget, name)


def test_the_slider_clamps_but_does_not_round(panel):
    slider = ctk.ctkSliderWidget()
    seen = heard(slider, "valueChanged(double)")
    slider.value = 170
    slider.value = 1.23456
    slider.value = 1.23456
    slider.minimum = 5
    slider.decimals = 0
    assert seen == [99.99, 1.23456, 5, 5]
    with pytest.raises(ValueError, match="ignores a step"):
        slider.singleStep = 500


def test_a_slider_that_does_not_track_reports_once(panel, user):
    panel.age.tracking = False
    seen = heard(panel.age, "valueChanged(double)")
    user.slide("Age", 40.3)
    assert seen == [40]


@pytest.mark.parametrize(("kind", "typed"), [("QWidget", 25), ("ctkCollapsibleButton", 0)])
def test_showing_a_collapsibles_child_again_undoes_typing(panel, kind, typed):
    outer, box = getattr(ctk if "ctk" in kind else qt, kind)(), qt.QSpinBox()
    box.objectName, box.keyboardTracking = "Count", False
    qt.QVBoxLayout(outer).addWidget(box)
    panel.layout.addWidget(outer)
    box.visible = True
    User(outer).type("Count", 25, lambda: setattr(box, "visible", True))
    assert box.value == typed


def test_a_path_is_reported_only_if_it_matches(panel, user):
    panel.path.nameFilters = ["Models (*.ssm)"]
    seen = heard(panel.path, "currentPathChanged(QString)")
    user.type("Path", "ü.ssm")
    user.browse("Path", "b.ssm")
    user.type("Path", "")
    assert seen == ["ü.ssm", "b.ssm"]


def test_a_node_combo_box_follows_the_scene(panel, user):
    seen = heard(panel.volume, "currentNodeChanged(vtkMRMLNode*)")
    first, labels, hidden = add("ScalarVolume", "a"), add("LabelMapVolume"), add("ScalarVolume")
    hidden.SetHideFromEditors(True)
    labels.SetName("b")
    assert user.options("Volume") == ["a", "b"]
    user.choose("Volume", labels)
    slicer.mrmlScene.RemoveNode(labels)
    slicer.mrmlScene.Clear()
    assert seen == [first, labels, first, None]


def test_a_node_combo_box_with_none_selects_nothing_and_filters(panel, user):
    assert not slicer.qMRMLNodeComboBox().enabled
    panel.volume.noneEnabled = True
    panel.volume.addAttribute("vtkMRMLScalarVolumeNode", "Kind", "CT")
    add("ScalarVolume", "MR")
    add("ScalarVolume", "CT").SetAttribute("Kind", "CT")
    assert user.options("Volume") == ["None", "CT"]
    assert panel.volume.currentNode() is None


def test_nodes_are_ticked(panel, user):
    a, _, c = (add("Model", name) for name in "abc")
    user.choose("Shapes", c, "a")
    assert panel.shapes.checkedNodes() == (a, c)
    assert user.sees("a, c")
