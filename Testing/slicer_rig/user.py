"""Someone at the panel, who can do only what a person could.

A widget is named by its text, by the label or check box in its row, or by its object name.
After each act the event loop runs, and an exception in a slot or an observer is raised.
"""

import time
from functools import wraps

import slicer

from slicer_rig import desktop, i18n, mouse, seeing
from slicer_rig.pythonqt.binding import Qt, QtCore, QtGui, QtTest, is_alive, settle
from slicer_rig.pythonqt.binding import QtWidgets as W
from slicer_rig.pythonqt.proxy import unwrap, wrap
from slicer_rig.record import record
from slicer_rig.seeing import plain
from slicer_rig.widgets.ctk import ctkCollapsibleGroupBox, ctkPathLineEdit, ctkSliderWidget
from slicer_rig.widgets.parts import CaptionedComboBox
from slicer_rig.widgets.selectors import (
    qMRMLCheckableNodeComboBox,
    qMRMLNodeComboBox,
)

_CHOOSERS = (qMRMLNodeComboBox, W.QComboBox)
_FIELDS = (ctkSliderWidget, ctkPathLineEdit, W.QAbstractSpinBox, W.QLineEdit)
_CONTROLS = (W.QTableWidget, *_CHOOSERS, *_FIELDS, W.QAbstractButton, W.QSlider, W.QProgressBar)


def _settled():
    settle()
    record.raise_faults()


def _lay_out():
    """A new size passes only one layout in each turn of the event loop."""
    for _ in range(10):
        _settled()


def _act(method):
    @wraps(method)
    def act(*arguments, **options):
        _settled()
        result = method(*arguments, **options)
        _settled()
        return result

    return act


class User:
    dialogs, urls, installed = record.dialogs, record.urls, record.installed

    def __init__(self, widget):
        self._root = unwrap(widget)

    @_act
    def within(self, title):
        """The same user, looking only at one section, group box, tab or named widget."""
        section = seeing.section(self._root, title)
        seeing.reveal(getattr(section, "body", section))
        return User(section)

    @_act
    def widget(self, name, kind=None):
        """To look at, even if it is disabled. ``kind`` is a class such as `qt.QLabel`."""
        found = seeing.find(self._root, name, unwrap(kind) or _CONTROLS)
        seeing.reveal(found)
        return wrap(found)

    @_act
    def click(self, name):
        self._reach(name, W.QAbstractButton).click()

    @_act
    def check(self, name, on=True):
        button = self._reach(name, (W.QCheckBox, W.QRadioButton, W.QPushButton, W.QToolButton))
        assert button.isCheckable(), f"{name!r} cannot be checked"
        if button.isChecked() != on:
            button.click()

    @_act
    def choose(self, name, *choices):
        """An item's text, a node or None; or nodes to tick."""
        box = self._reach(name, _CHOOSERS)
        if isinstance(box, qMRMLCheckableNodeComboBox):
            nodes = [box.nodes()[_index(box.combo, choice)] for choice in choices]
            for node in box.nodes():
                box.setCheckState(node, node in nodes)
            return
        combo, (choice,) = getattr(box, "combo", box), choices
        combo.setCurrentIndex(index := _index(combo, choice))
        combo.activated.emit(index)

    @_act
    def options(self, name):
        """What a combo box offers."""
        box = seeing.find(self._root, name, W.QComboBox)
        return [i18n.unmarked(box.itemText(index)) for index in range(box.count())]

    @_act
    def type(self, name, text, meanwhile=lambda: None):
        """Over what is there, key by key, and then Enter. ``meanwhile`` follows each key."""
        field = self._reach(name, _FIELDS)
        if isinstance(field, ctkSliderWidget) and not field.spinBoxVisible:
            field = self._reach(name, W.QAbstractSpinBox)
        field = getattr(field, "spin", None) or getattr(field, "edit", field)
        assert not field.isReadOnly(), f"{name!r} is read-only"
        _type(field, text, meanwhile)

    @_act
    def browse(self, name, path):
        """With the button of a ctkPathLineEdit."""
        self.answer(path)
        self._reach(name, ctkPathLineEdit).button.click()

    @_act
    def slide(self, name, value):
        """To the step that is nearest to the value."""
        slider = self._reach(name, (ctkSliderWidget, W.QSlider))
        if isinstance(slider, ctkSliderWidget):
            slider.drag(value)
            return
        slider.setSliderDown(True)
        for position in ((slider.value() + value) // 2, value):
            slider.setSliderPosition(position)
        slider.setSliderDown(False)

    @_act
    def rows(self, name):
        """The texts of a table."""
        rows = seeing.rows(seeing.find(self._root, name, W.QTableWidget))
        return [["" if i is None else i18n.unmarked(i.text()) for i in row] for row in rows]

    @_act
    def click_row(self, name, text, *, add=False):
        """On the first cell with that text. With ``add``, Ctrl is held."""
        view = self._reach(name, W.QTableWidget)
        item, keys = _row(view, text)[1], Qt.KeyboardModifier
        view.scrollToItem(item)
        cell = view.visualItemRect(item).intersected(view.viewport().rect())
        held = keys.ControlModifier if add else keys.NoModifier
        QtTest.QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, held, cell.center())

    @_act
    def check_row(self, name, text, on=True):
        """The check box of the row that has that text."""
        row, _ = _row(self._reach(name, W.QTableWidget), text)
        boxes = [item for item in row if item.data(Qt.ItemDataRole.CheckStateRole) is not None]
        assert boxes, f"the row of {text!r} has no check box"
        _need(boxes[0], Qt.ItemFlag.ItemIsUserCheckable, "checkable")
        boxes[0].setCheckState(Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)

    def answer(self, answer):
        """For the next dialog that asks: a path, a list of them, True or False; None cancels."""
        record.answers.append(answer)

    def take_error(self):
        """The text of the oldest error dialog. One that is never taken fails the test."""
        _settled()
        assert record.untaken_errors, "no error was shown"
        return i18n.unmarked(record.untaken_errors.pop(0).text)

    @_act
    def drop(self, path):
        """A file on the window, for a scripted reader. A failure becomes an error dialog."""
        try:
            return slicer.util.loadNodeFromFile(path, None, {})
        except RuntimeError as error:
            return record.show("error", str(error))

    @_act
    def click_in_view(self, ras):
        """Place a point. Returns its node."""
        return mouse.place(ras)

    @_act
    def drag(self, node, index, ras):
        mouse.drag(node, index, ras, _settled)

    @_act
    def wait(self, until=None, seconds=120):
        """Until no child process or timer is running, or until a function returns true."""
        deadline = time.monotonic() + seconds
        while not until() if until else desktop.busy():
            assert time.monotonic() < deadline, f"still waiting, with {desktop.busy()} running"
            time.sleep(0.005)
            _settled()

    @_act
    def texts(self):
        """All that is visible now, which leaves out collapsed sections and other tabs."""
        return [*map(i18n.unmarked, seeing.texts(self._root, W.QWidget.isVisible))]

    def sees(self, fragment):
        return any(fragment in text for text in self.texts())

    @_act
    def untranslated(self):
        """Texts, tool tips and dialogs with words that `tr` did not give; users' data too."""
        texts = seeing.texts(self._root, lambda w: not isinstance(w, CaptionedComboBox))
        texts += [widget.toolTip() for widget in self._root.findChildren(W.QWidget)]
        texts += [dialog.text for dialog in record.dialogs]
        return sorted({text for text in texts if not i18n.is_translated(text)})

    @_act
    def expand(self, title, on=True):
        self._reach(title, ctkCollapsibleGroupBox).collapsed = not on

    @_act
    def dock_width(self):
        """It starts at 420, and grows with what the panel asks for."""
        _lay_out()
        return unwrap(slicer.util.mainWindow()).width()

    @_act
    def in_sight(self, name):
        """Whether all of a control shows, without any scrolling."""
        _lay_out()
        widget = seeing.find(self._root, name, _CONTROLS)
        return widget.visibleRegion().boundingRect() == widget.rect()

    @_act
    def cut_off(self):
        """What is open, but of which no scrolling up or down would show all."""
        _lay_out()
        visible = filter(W.QWidget.isVisible, self._root.findChildren(W.QWidget))
        read = [widget for widget in visible if isinstance(widget, (W.QLabel, *_CONTROLS))]
        return [seeing.name_of(widget) for widget in read if seeing.is_cut_off(widget)]

    def _reach(self, name, kinds):
        mouse.leave()
        widget = seeing.find(self._root, name, kinds)
        seeing.reveal(widget)
        _lay_out()
        seeing.scroll_to(widget)
        assert widget.isEnabled(), f"{name!r} is disabled; its tool tip is {widget.toolTip()!r}"
        return widget


def _index(combo, choice):
    texts = [plain(combo.itemText(index)) for index in range(combo.count())]
    if isinstance(choice, str):
        index = texts.index(plain(choice)) if plain(choice) in texts else -1
    else:
        index = combo.findData("" if choice is None else choice.GetID())
    assert index >= 0, f"the choice is not among {texts}"
    return index


def _row(view, text):
    """The items of the first row that has the text, and the one that has it."""
    for index, row in enumerate(seeing.rows(view)):
        items = [item for item in row if item is not None]
        for item in items:
            if plain(item.text()) == plain(text) and not view.isRowHidden(index):
                return items, item
    raise AssertionError(f"no row has {text!r}")


def _need(item, flag, quality):
    flags = wrap(item.flags())
    assert flags & wrap(Qt.ItemFlag.ItemIsEnabled), f"{item.text()!r} is disabled"
    assert flags & wrap(flag), f"{item.text()!r} is not {quality}"


def _type(field, text, meanwhile):
    field.selectAll()
    keys = [(Qt.Key.Key_unknown, letter) for letter in str(text)] or [(Qt.Key.Key_Delete, "")]
    for key, letter in [*keys, (Qt.Key.Key_Return, "")]:
        assert is_alive(field), "the field was deleted while the user was typing"
        press, no_keys = QtCore.QEvent.Type.KeyPress, Qt.KeyboardModifier.NoModifier
        W.QApplication.sendEvent(field, QtGui.QKeyEvent(press, key, no_keys, letter))
        meanwhile()
        _settled()
