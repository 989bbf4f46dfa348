"""The main window, whose dock holds the panel of the selected module."""

import slicer

from slicer_rig.pythonqt.binding import Qt, QtCore, QtWidgets
from slicer_rig.pythonqt.proxy import StandIn

WIDTH, HEIGHT = 420, 800
_Policy = QtWidgets.QSizePolicy.Policy


class ModulePanel(QtWidgets.QScrollArea):
    """Like `qSlicerModulePanel`, it scrolls only up and down, and takes size hints as minimums.

    So whatever asks for more width pushes the dock open, and nothing pulls it back.
    """

    def __init__(self):
        super().__init__()
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFrameShape(self.Shape.NoFrame)
        self.setWidget(QtWidgets.QWidget())
        self._column = QtWidgets.QVBoxLayout(self.widget())
        self._column.setContentsMargins(0, 0, 0, 0)

    def add(self, panel):
        panel.layout().setContentsMargins(0, 0, 0, 0)
        self._column.addWidget(panel, 1)
        panel.setSizePolicy(_Policy.Minimum, panel.sizePolicy().verticalPolicy())
        panel.show()

    def remove(self, panel):
        panel.hide()
        panel.setParent(None)

    def eventFilter(self, watched, event):
        if event.type() == QtCore.QEvent.Type.Resize:
            self.updateGeometry()
        return super().eventFilter(watched, event)

    def minimumSizeHint(self):
        needed = self.widget().minimumSizeHint().width()
        return QtCore.QSize(needed + self.verticalScrollBar().sizeHint().width(), 0)


class MainWindow(StandIn, QtWidgets.QWidget):
    """All of it is the dock."""

    METHODS = "moduleSelector"

    def __init__(self):
        super().__init__()
        self.setObjectName("qSlicerMainWindow")
        self.panel = ModulePanel()
        layout = QtWidgets.QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.panel)
        self.resize(WIDTH, HEIGHT)

    def moduleSelector(self):
        return slicer.app.moduleManager()
