"""The classes of the module `ctk`."""

import re
from fnmatch import fnmatchcase

from slicer_rig.pythonqt.binding import Qt, QtCore, QtGui, QtWidgets
from slicer_rig.pythonqt.proxy import StandIn
from slicer_rig.record import record
from slicer_rig.widgets.parts import side_by_side

_HEADER = 24


class _Body(QtWidgets.QWidget):
    """Like CTK's ``setChildVisibility``, it forgets that a child was shown explicitly.

    So Qt takes each further ``visible = True`` for a change, and sends a show event to all that
    is inside the child. A spin box answers that by writing its text anew.
    """

    def childEvent(self, event):
        if event.added() and event.child().isWidgetType():
            event.child().installEventFilter(self)

    def eventFilter(self, child, event):
        if event.type() == QtCore.QEvent.Type.ShowToParent:
            child.setAttribute(Qt.WidgetAttribute.WA_WState_ExplicitShowHide, False)
        return False


class Collapsible(StandIn):
    """Its layout and children are those of ``body``, which is hidden while it is collapsed."""

    PROPERTIES = "collapsed"

    def add_body(self, top):
        self.body = _Body()
        outer = QtWidgets.QVBoxLayout()
        outer.setContentsMargins(0, top, 0, 0)
        outer.addWidget(self.body)
        QtWidgets.QWidget.setLayout(self, outer)
        self.setCheckable(True)
        self.setChecked(True)
        self.toggled.connect(self.body.setVisible)

    collapsed = property(lambda self: not self.isChecked(), lambda self, c: self.setChecked(not c))

    def layout(self):
        return self.body.layout()

    def setLayout(self, layout):
        self.body.setLayout(layout)

    def draw_arrow(self, painter, rectangle):
        option, element = QtWidgets.QStyleOption(), QtWidgets.QStyle.PrimitiveElement
        option.initFrom(self)
        option.rect = rectangle
        arrow = element.PE_IndicatorArrowRight if self.collapsed else element.PE_IndicatorArrowDown
        self.style().drawPrimitive(arrow, option, painter, self)


class ctkCollapsibleButton(Collapsible, QtWidgets.QAbstractButton):
    PROPERTIES = "flat"
    SIGNALS = "contentsCollapsed(bool)"
    flat = False

    def __init__(self, parent=None):
        super().__init__(parent)
        self.add_body(_HEADER)
        self.toggled.connect(self._announce)

    def _announce(self, expanded):
        self.send("contentsCollapsed(bool)", not expanded)

    def paintEvent(self, _event):
        painter, option = QtGui.QPainter(self), QtWidgets.QStyleOptionButton()
        option.initFrom(self)
        option.rect = header = QtCore.QRect(0, 0, self.width(), _HEADER)
        if not self.flat:
            bevel = QtWidgets.QStyle.ControlElement.CE_PushButtonBevel
            self.style().drawControl(bevel, option, painter, self)
        self.draw_arrow(painter, QtCore.QRect(6, 6, 12, 12))
        flags = int(Qt.AlignmentFlag.AlignVCenter) | int(Qt.TextFlag.TextShowMnemonic)
        painter.drawText(header.adjusted(24, 0, 0, 0), flags, self.text())
        painter.end()


class ctkCollapsibleGroupBox(Collapsible, QtWidgets.QGroupBox):
    def __init__(self, *title_and_parent):
        super().__init__(*title_and_parent)
        self.add_body(0)
        self.toggled.connect(lambda expanded: self.setMaximumHeight(2**24 - 1 if expanded else 22))

    def paintEvent(self, event):
        super().paintEvent(event)
        painter, box = QtGui.QPainter(self), QtCore.QRect(0, 0, 17, 17)
        painter.fillRect(box, self.palette().window())
        self.draw_arrow(painter, box.adjusted(2, 3, -3, -2))
        painter.end()


class ctkSliderWidget(StandIn, QtWidgets.QWidget):
    """It clamps a value that is assigned, but rounds it to ``decimals`` only for display."""

    PROPERTIES = """decimals singleStep pageStep minimum maximum value prefix suffix tracking
        spinBoxVisible"""
    METHODS = "reset setValue setDecimals setSpinBoxVisible"
    SIGNALS = "valueChanged(double) valueIsChanging(double)"
    pageStep, tracking = 10.0, True

    def __init__(self, parent=None):
        super().__init__(parent)
        self._value, self._range, self._step, self._showing = 0.0, (0.0, 99.99), 1.0, False
        self.slider = QtWidgets.QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(1000)
        self.spin = QtWidgets.QDoubleSpinBox()
        self.spin.valueChanged.connect(self._typed)
        side_by_side(self, self.slider, self.spin)

    def setValue(self, value):
        old, self._value = self._value, self._clamped(value)
        self._show()
        if self._value != old:
            if not self.tracking:
                self.send("valueIsChanging(double)", self._value)
            self.send("valueChanged(double)", self._value)

    def drag(self, value):
        """The handle moves in single steps, by way of the middle, and is let go."""
        start = self._value
        for position in ((start + value) / 2, value):
            position = self._clamped(start + round((position - start) / self._step) * self._step)
            if self.tracking:
                self.setValue(position)
            else:
                self.send("valueIsChanging(double)", position)
        if not self.tracking:
            self.setValue(position)

    def setDecimals(self, decimals):
        self._showing = True
        self.spin.setDecimals(decimals)
        self._show()
        self.send("valueChanged(double)", self._value)  # although it has not changed

    def setSpinBoxVisible(self, visible):
        self.spin.setVisible(visible)

    def reset(self):
        self.setValue(0.0)

    def _set_range(self, low, high):
        self._range = low, high
        self.setValue(self._value)

    def _set_step(self, step):
        low, high = self._range
        if low != high and not 0 < step <= high - low:
            raise ValueError(f"CTK ignores a step of {step} in the range {low} to {high}")
        self._step = step

    def _clamped(self, value):
        return float(min(max(value, self._range[0]), self._range[1]))

    def _typed(self, value):
        if not self._showing:
            self.setValue(value)

    def _show(self):
        (low, high), self._showing = self._range, True
        if (self.spin.minimum(), self.spin.maximum()) != self._rounded(low, high):
            self.spin.setRange(low, high)
        if (self.spin.value(),) != self._rounded(self._value):  # else it would disturb typing
            self.spin.setValue(self._value)
        self.slider.setValue(round(1000 * (self._value - low) / (high - low or 1)))
        self._showing = False

    def _rounded(self, *values):
        return tuple(round(value, self.decimals) for value in values)

    value = property(lambda s: s._value, setValue)
    minimum = property(lambda s: s._range[0], lambda s, v: s._set_range(v, max(v, s.maximum)))
    maximum = property(lambda s: s._range[1], lambda s, v: s._set_range(min(v, s.minimum), v))
    singleStep = property(lambda s: s._step, _set_step)
    decimals = property(lambda s: s.spin.decimals(), setDecimals)
    prefix = property(lambda s: s.spin.prefix(), lambda s, text: s.spin.setPrefix(text))
    suffix = property(lambda s: s.spin.suffix(), lambda s, text: s.spin.setSuffix(text))
    spinBoxVisible = property(lambda s: not s.spin.isHidden(), setSpinBoxVisible)


class ctkPathLineEdit(StandIn, QtWidgets.QWidget):
    """It reports each keystroke, but only while the text matches its ``nameFilters``."""

    PROPERTIES = "currentPath filters nameFilters settingKey showHistoryButton"
    METHODS = "setCurrentPath browse addCurrentPathToHistory"
    SIGNALS = "currentPathChanged(QString) validInputChanged(bool)"
    ENUMS = (("Dirs", 1), ("Files", 2), ("Readable", 0x10), ("Writable", 0x20))
    filters, settingKey, showHistoryButton = 0x1057, "", True

    def __init__(self, parent=None):
        super().__init__(parent)
        self.nameFilters, self._valid = [], False
        self.edit, self.button = QtWidgets.QLineEdit(), QtWidgets.QToolButton()
        self.button.setText("...")
        self.button.clicked.connect(self.browse)
        self.edit.textChanged.connect(self._edited)
        side_by_side(self, self.edit, self.button)

    def setCurrentPath(self, path):
        self.edit.setText(path)

    currentPath = property(lambda self: self.edit.text(), setCurrentPath)

    def browse(self):
        kind = ("save" if self.filters & 0x20 else "open") if self.filters & 2 else "folder"
        if path := record.ask(kind, "", f"{self.currentPath}\n{';;'.join(self.nameFilters)}"):
            self.setCurrentPath(str(path))

    def addCurrentPathToHistory(self):
        """The history is not shown."""

    def _edited(self, path):
        patterns = re.findall(r"\*[^\s()]*", " ".join(self.nameFilters)) or ["*"]
        was_valid, self._valid = self._valid, any(fnmatchcase(path, each) for each in patterns)
        if self._valid:
            self.send("currentPathChanged(QString)", path)
        if self._valid != was_valid:
            self.send("validInputChanged(bool)", self._valid)


CLASSES = (ctkCollapsibleButton, ctkCollapsibleGroupBox, ctkPathLineEdit, ctkSliderWidget)
