"""The classes of the module `ctk`."""

from slicer_rig.pythonqt.binding import Qt, QtCore, QtWidgets
from slicer_rig.pythonqt.proxy import StandIn
from slicer_rig.record import record
from slicer_rig.widgets.parts import side_by_side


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


class ctkCollapsibleGroupBox(StandIn, QtWidgets.QGroupBox):
    """Its layout and children are those of ``body``, which is hidden while it is collapsed."""

    PROPERTIES = "collapsed"

    def __init__(self):
        super().__init__()
        self.body = _Body()
        outer = QtWidgets.QVBoxLayout()
        outer.setContentsMargins(0, 0, 0, 0)
        outer.addWidget(self.body)
        QtWidgets.QWidget.setLayout(self, outer)
        self.setCheckable(True)
        self.toggled.connect(self.body.setVisible)

    collapsed = property(lambda self: not self.isChecked(), lambda self, c: self.setChecked(not c))

    def layout(self):
        return self.body.layout()


class ctkSliderWidget(StandIn, QtWidgets.QWidget):
    """It clamps a value that is assigned, but rounds it to ``decimals`` only for display."""

    PROPERTIES = "decimals singleStep pageStep minimum maximum value suffix spinBoxVisible"
    SIGNALS = "valueChanged(double)"
    pageStep = 10.0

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
            self.send("valueChanged(double)", self._value)

    def drag(self, value):
        """The handle moves in single steps, by way of the middle, and is let go."""
        start = self._value
        for position in ((start + value) / 2, value):
            self.setValue(start + round((position - start) / self._step) * self._step)

    def setDecimals(self, decimals):
        self._showing = True
        self.spin.setDecimals(decimals)
        self._show()
        self.send("valueChanged(double)", self._value)  # although it has not changed

    def setSpinBoxVisible(self, visible):
        self.spin.setVisible(visible)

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
    suffix = property(lambda s: s.spin.suffix(), lambda s, text: s.spin.setSuffix(text))
    spinBoxVisible = property(lambda s: not s.spin.isHidden(), setSpinBoxVisible)


class ctkPathLineEdit(StandIn, QtWidgets.QWidget):
    """It reports each keystroke."""

    PROPERTIES = "currentPath filters showHistoryButton"
    SIGNALS = "currentPathChanged(QString)"
    ENUMS = (("Dirs", 1), ("Files", 2), ("Readable", 0x10))
    filters, showHistoryButton = 0x1057, True

    def __init__(self, parent=None):
        super().__init__(parent)
        self.edit, self.button = QtWidgets.QLineEdit(), QtWidgets.QToolButton()
        self.button.setText("...")
        self.button.clicked.connect(self._browse)
        self.edit.textChanged.connect(self._edited)
        side_by_side(self, self.edit, self.button)

    currentPath = property(lambda s: s.edit.text(), lambda s, path: s.edit.setText(path))

    def _browse(self):
        if path := record.ask("open" if self.filters & 2 else "folder", "", self.currentPath):
            self.currentPath = str(path)

    def _edited(self, path):
        self.send("currentPathChanged(QString)", path)


CLASSES = (ctkCollapsibleGroupBox, ctkPathLineEdit, ctkSliderWidget)
