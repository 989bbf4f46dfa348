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


@pytest.mark.parametrize(("kind", "typed"), [("QWidget", 25), ("ctkCollapsibleGroupBox", 0)])
def test_showing_a_collapsibles_child_again_undoes_typing(panel, kind, typed):
    outer, box = getattr(ctk if "ctk" in kind else qt, kind)(), qt.QSpinBox()
    box.objectName, box.keyboardTracking = "Count", False
    qt.QVBoxLayout(outer).addWidget(box)
    panel.layout.addWidget(outer)
    box.visible = True
    User(outer).type("Count", 25, lambda: setattr(box, "visible", True))
    assert box.value == typed


def test_a_path_is_reported_key_by_key(panel, user):
    seen = heard(panel.path, "currentPathChanged(QString)")
    user.type("Path", "ü.")
    user.browse("Path", "b.ssm")
    assert seen == ["ü", "ü.", "b.ssm"]


def test_a_node_combo_box_follows_the_scene(panel, user):
    first, labels, hidden = add("ScalarVolume", "a"), add("LabelMapVolume"), add("ScalarVolume")
    hidden.SetHideFromEditors(True)
    labels.SetName("b")
    assert (user.options("Volume"), panel.volume.currentNode()) == (["a", "b"], first)
    user.choose("Volume", labels)
    slicer.mrmlScene.RemoveNode(labels)
    assert panel.volume.currentNode() is first


def test_a_node_combo_box_with_none_selects_nothing(panel, user):
    assert not slicer.qMRMLNodeComboBox().enabled
    panel.volume.noneEnabled = True
    add("ScalarVolume", "CT")
    assert (user.options("Volume"), panel.volume.currentNode()) == (["None", "CT"], None)


def test_nodes_are_ticked(panel, user):
    a, _, c = (add("Model", name) for name in "abc")
    user.choose("Shapes", c, "a")
    assert panel.shapes.checkedNodes() == (a, c)
    assert user.sees("a, c")
