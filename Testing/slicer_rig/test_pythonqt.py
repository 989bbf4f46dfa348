"""The proxy keeps PythonQt's rules, on whichever Qt is chosen."""

import weakref
from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest
import qt

from slicer_rig.pythonqt.binding import PACKAGES
from slicer_rig.pythonqt.proxy import unwrap

pytestmark = pytest.mark.usefixtures("panel")


def test_a_property_hides_its_getter_and_assigning_it_reaches_the_widget():
    box, seen = qt.QCheckBox("a"), []
    box.toggled.connect(seen.append)
    box.checked = np.True_
    assert (box.text, box.checked, box.isChecked(), seen) == ("a", True, True, [True])
    table = qt.QTableWidget(2, 3)
    assert (table.rowCount, table.currentRow(), qt.QListWidget().currentRow) == (2, -1, -1)


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        ("qt.QLabel().text()", TypeError),
        ("qt.QLabel().txet = 'a'", AttributeError),
        ("qt.QLabel().setText = print", AttributeError),
        ("qt.QLabel().text = 3", TypeError),
        ("qt.QSpinBox().value = 1.5", TypeError),
        ("qt.QComboBox().count = 1", AttributeError),
        ("qt.QLabel(text='a')", TypeError),
        ("qt.QComboBox().addItem('a', userData=1)", TypeError),
        ("qt.QComboBox().addItem('a', np.int64(1))", TypeError),
        ("qt.QPushButton().connect('clicked(int)', print)", ValueError),
        ("qt.QComboBox().activated[int]", TypeError),
        ("qt.QWidget().saveGeometry().decode()", AttributeError),
        ("qt.QThread", AttributeError),
        ("qt.Qt.CheckState.Checked", AttributeError),
        ("class Mine(qt.QWidget): pass", TypeError),
    ],
)
def test_mistakes_raise(mistake, error):
    with pytest.raises(error):
        exec(mistake)


@pytest.mark.skipif(not all(map(find_spec, PACKAGES.values())), reason="needs both Qt 5 and Qt 6")
@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        ("qt.QComboBox().connect('currentIndexChanged(QString)', print)", ValueError),
        ("qt.QVBoxLayout().setMargin", AttributeError),
        ("qt.QVBoxLayout().contentsMargins", AttributeError),
        ("qt.QCheckBox().checkStateChanged", AttributeError),
        ("qt.Qt.MidButton", AttributeError),
    ],
)
def test_what_differs_between_the_versions_raises(mistake, error):
    with pytest.raises(error):
        exec(mistake)


def test_slots_get_as_many_arguments_as_they_declare():
    button, seen = qt.QPushButton(), []
    button.clicked.connect(lambda: seen.append("none"))
    button.clicked.connect(lambda index=7: seen.append(index))
    button.clicked.connect(partial(lambda *all_: seen.append(all_), 1))
    button.connect("clicked()", lambda index=7: seen.append(index))
    button.click()
    assert seen == ["none", False, (1, False), 7]


def test_a_slot_is_not_called_when_blocked_or_disconnected():
    edit, seen = qt.QLineEdit(), []
    edit.connect("textChanged(const QString&)", seen.append)
    edit.text = "heard"
    edit.blockSignals(True)
    edit.text = "blocked"
    edit.blockSignals(False)
    assert edit.textChanged.disconnect(seen.append)
    edit.text = "disconnected"
    assert seen == ["heard"]


def test_enums_are_ints_and_lists_are_tuples():
    label, item = qt.QLabel(), qt.QTableWidgetItem()
    label.alignment = qt.Qt.AlignRight | qt.Qt.AlignTop
    label.textFormat = qt.Qt.PlainText
    label.setTextInteractionFlags(qt.Qt.TextSelectableByMouse)
    label.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
    item.setTextAlignment(qt.Qt.AlignRight | qt.Qt.AlignVCenter)
    item.setData(qt.Qt.UserRole, ["a", "b"])
    item.setForeground(qt.QBrush(qt.QColor("red")))
    assert (label.alignment, label.textFormat, qt.Qt.Checked) == (0x22, 0, 2)
    assert item.data(qt.Qt.UserRole) == ("a", "b")
    assert item.foreground().color() == qt.QColor(255, 0, 0)


def test_a_font_is_a_copy_until_it_is_assigned():
    label = qt.QLabel()
    font = label.font
    font.setBold(True)
    assert not label.font.bold()
    label.font = font
    assert label.font.bold()


def test_only_a_parent_keeps_an_object_alive():
    parent = qt.QWidget()
    orphan, child = (weakref.ref(unwrap(qt.QTimer(owner))) for owner in (None, parent))
    assert orphan() is None
    assert parent.children() == (parent.findChild(qt.QTimer),)
    assert unwrap(parent.children()[0]) is child()


def test_single_shot_is_the_static_function(user):
    seen = []
    qt.QTimer().singleShot(20, lambda: seen.append(1))
    user.wait(lambda: seen, seconds=5)
    assert seen == [1]


def test_file_dialogs_return_one_string_and_links_are_not_opened(user, tmp_path):
    user.answer(tmp_path)
    user.answer(None)
    assert qt.QFileDialog.getExistingDirectory(None, "Folder") == str(tmp_path)
    assert qt.QFileDialog.getSaveFileName(None, "Save", "a.ssm", "*.ssm") == ""
    qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile("/report.html"))
    assert [dialog.kind for dialog in user.dialogs] == ["folder", "save"]
    assert user.urls == ["file:///report.html"]
