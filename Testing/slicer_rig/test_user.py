"""The user can do what a person can and no more, and nothing goes wrong unnoticed."""

import pytest
import qt
import slicer

from slicer_rig import desktop, i18n, mouse
from slicer_rig.nodes import add
from slicer_rig.user import User


def test_widgets_are_found_by_what_stands_beside_them(panel, user):
    assert user.texts() == ["Inputs", "Results"]
    user.check("Age")
    user.type("Age", 42.5)
    user.slide("Mode", 30)
    user.type("Mode", 12)
    user.type("Name", "Fémur")
    user.choose("Side", "Right")
    assert (panel.known.checked, panel.age.value) == (True, 42.5)
    assert (panel.mode.value, panel.count.value) == (30, 12)
    assert {"Fémur", "Right", "42.50 y"} <= {*user.texts()}


def test_what_is_disabled_hidden_or_ambiguous_is_refused(panel, user):
    panel.button.enabled = False
    panel.name.hide()
    with pytest.raises(AssertionError, match="disabled"):
        user.click("Run")
    with pytest.raises(AssertionError, match="hidden"):
        user.type("Name", "a")
    with pytest.raises(AssertionError, match="2 widgets"):
        user.click("Reset")
    assert user.within("Results").widget("Reset").enabled


def test_tables(panel, user):
    clicked = []
    panel.table.connect("cellClicked(int,int)", lambda row: clicked.append(row))
    user.click_row("Quality", "b")
    user.check_row("Quality", "a", False)
    assert (clicked, panel.table.currentRow()) == ([1], 1)
    assert panel.table.item(0, 0).checkState() == qt.Qt.Unchecked
    assert user.rows("Quality") == [["a", ""], ["b", ""]]


def test_waiting_for_a_child_process(panel, user):
    user.click("Run")
    user.wait()
    assert panel.events[-1] == (0, qt.QProcess.NormalExit, b"done")


def test_an_exception_in_a_slot_is_raised(panel, user):
    panel.known.toggled.connect(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        user.check("Age")


def broken_observer():
    node = add("Model")
    node.AddObserver("ModifiedEvent", lambda *_: {}["key"])
    node.Modified()
    node.RemoveAllObservers()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (broken_observer, "key"),
        (lambda: slicer.util.errorDisplay("Oh"), "did not take"),
        (lambda: slicer.util.confirmYesNoDisplay("Sure?"), "no answer"),
        (lambda: slicer.app.setOverrideCursor(qt.Qt.WaitCursor), "cursor"),
        (lambda: qt.QTimer().start(-1), "Qt warned"),
    ],
)
def test_an_unseen_fault_fails_at_the_end(toy, fault, message):
    with pytest.raises((AssertionError, KeyError), match=message), desktop.running(toy):
        fault()


def test_dialogs(user):
    user.answer(True)
    user.answer(False)
    with slicer.util.WaitCursor():
        assert slicer.util.confirmOkCancelDisplay("Go?")
        assert not slicer.util.confirmYesNoDisplay("Sure?")
    slicer.util.warningDisplay("Mind")
    slicer.util.errorDisplay("Oh", detailedText="why")
    assert [dialog.kind for dialog in user.dialogs] == ["question", "question", "warning", "error"]
    assert user.take_error() == "Oh"


def test_a_line_is_previewed_placed_and_dragged(user):
    line, events = add("MarkupsLine"), []
    for name in ("Added", "PositionDefined", "StartInteraction", "EndInteraction"):
        line.AddObserver(getattr(line, f"Point{name}Event"), lambda *_, n=name: events.append(n))
    slicer.modules.markups.logic().SetActiveList(line)
    slicer.app.applicationLogic().GetInteractionNode().SwitchToSinglePlaceMode()
    mouse.hover((5, 5, 5))
    assert (line.GetNumberOfControlPoints(), line.GetNumberOfDefinedControlPoints()) == (1, 0)
    user.click_in_view((0, 0, 0))
    user.click_in_view((3, 0, 0))
    user.drag(line, 1, (3, 4, 0))
    assert line.GetLineLengthWorld() == 5
    assert events == ["Added", "PositionDefined"] * 2 + ["StartInteraction", "EndInteraction"]
    with pytest.raises(AssertionError, match="not in place mode"):
        user.click_in_view((0, 0, 0))
    line.SetLocked(True)
    with pytest.raises(AssertionError, match="locked"):
        user.drag(line, 0, (1, 1, 1))


def test_the_life_of_a_module(toy):
    with desktop.running(toy) as panel:
        slicer.selfTests["Toy"]()
        slicer.util.selectModule("SegmentEditor")
        assert slicer.util.getModuleWidget("SegmentEditor").editor.segmentationNode()
        assert not panel.parent.isEntered
    assert panel.events == ["enter", "tested", "exit", "cleanup"]


def test_a_dropped_file_goes_to_its_reader(user):
    assert user.drop("a.toy").GetName() == "a.toy"
    user.drop("a.other")
    assert "a.other" in user.take_error()


def test_a_chart_changes_the_layout(panel):
    chart, before = add("PlotChart"), slicer.app.layoutManager().layout
    slicer.modules.plots.logic().ShowChartInLayout(chart)
    assert slicer.app.layoutManager().layout != before
    assert slicer.app.applicationLogic().GetSelectionNode().GetActivePlotChartID() == chart.GetID()


def test_untranslated_text_is_found(toy):
    with i18n.marking(), desktop.running(toy) as panel:
        user = User(panel.parent)
        user.choose("Side", "Right")
        assert user.untranslated() == ["Forgotten"]


def test_a_long_name_widens_the_dock_for_good(user):
    user.expand("Inputs")
    assert (user.dock_width(), user.cut_off()) == (420, [])
    node = add("Model", "a long name " * 8)
    assert (wide := user.dock_width()) > 600
    slicer.mrmlScene.RemoveNode(node)
    assert user.dock_width() == wide


def test_what_is_scrolled_away_is_out_of_sight_and_what_is_too_low_is_cut_off(panel, user):
    top, bottom, note = qt.QPushButton("Top"), qt.QPushButton("Bottom"), qt.QLabel("word " * 1500)
    note.objectName, note.wordWrap = "note", True
    for widget in (top, note, bottom):
        panel.layout.addWidget(widget)
    user.click("Bottom")
    assert (user.in_sight("Top"), user.in_sight("Bottom"), user.cut_off()) == (False, True, [])
    note.setFixedHeight(20)
    assert (user.in_sight("Top"), user.cut_off()) == (True, [note.text])
