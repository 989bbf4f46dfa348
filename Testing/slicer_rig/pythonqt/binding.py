"""Qt 5.15 by PyQt5, or Qt 6 by PySide6 if SURROGATE_SSM_QT is 6 or PyQt5 is absent."""

import os
from functools import cache
from importlib import import_module
from importlib.util import find_spec

PACKAGES = {"5": "PyQt5", "6": "PySide6"}
VERSION = os.environ.get("SURROGATE_SSM_QT", "5" if find_spec("PyQt5") else "6")

QtCore, QtGui, QtTest, QtWidgets = (
    import_module(f"{PACKAGES[VERSION]}.Qt{part}") for part in ("Core", "Gui", "Test", "Widgets")
)
Qt = QtCore.Qt


@cache
def application():
    started = QtWidgets.QApplication(["Slicer", "-platform", "offscreen", "-style", "Fusion"])
    started.setFont(QtGui.QFont("DejaVu Sans", 9))
    QtCore.QLocale.setDefault(QtCore.QLocale.c())
    return started


def settle():
    """Return to the event loop for a moment, which is when `deleteLater` takes effect."""
    for _ in range(2):
        application().processEvents()
        application().sendPostedEvents(None, QtCore.QEvent.Type.DeferredDelete)


def is_alive(raw):
    """Whether the C++ side of a QObject still exists."""
    try:
        raw.objectName()
    except RuntimeError:
        return False
    return True
