"""The classes that are offered, and those of their names that Qt 5 and Qt 6 agree on.

Run as a script, it prints the names of one version.
"""

import enum
import json
import os
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from slicer_rig.pythonqt.binding import PACKAGES, VERSION, QtCore, QtGui, QtWidgets

_OFFERED = {
    QtCore: """Qt QModelIndex QItemSelectionModel QObject QProcess QProcessEnvironment QSize QTimer
        QUrl""",
    QtGui: "QBrush QColor QDesktopServices QFont QFontMetrics QIcon QPalette QPixmap",
    QtWidgets: """QAbstractButton QAbstractItemView QAbstractScrollArea QAbstractSlider
        QAbstractSpinBox QApplication QBoxLayout QButtonGroup QCheckBox QComboBox QDoubleSpinBox
        QFileDialog QFormLayout QFrame QGridLayout QGroupBox QHBoxLayout QHeaderView QLabel QLayout
        QLayoutItem QLineEdit QListWidget QListWidgetItem QMessageBox QProgressBar QPushButton
        QRadioButton QScrollArea QSizePolicy QSlider QSpinBox QStackedWidget QStyle QTabWidget
        QTableWidget QTableWidgetItem QToolButton QVBoxLayout QWidget""",
}
CLASSES = {name: getattr(part, name) for part, names in _OFFERED.items() for name in names.split()}


def is_enum(value):
    """An enumerator, or a combination of flags, of either binding."""
    is_number = isinstance(value, int) or hasattr(type(value), "__int__")
    is_sips = type(value).__module__.startswith("PyQt5") and is_number
    return is_sips or isinstance(value, enum.Enum)


@cache
def enumerators(cls):
    found = {}
    for name in dir(cls):
        value = getattr(cls, name, None)
        if isinstance(value, enum.EnumMeta):
            found |= value.__members__
        elif is_enum(value):
            found[name] = value
    return found


@cache
def properties(cls):
    meta = getattr(cls, "staticMetaObject", None)
    found = {p.name(): p for p in map(meta.property, range(meta.propertyCount()))} if meta else {}
    if cls is QtCore.QTimer:
        del found["singleShot"]  # PythonQt keeps that name for the static function
    return found


@cache
def signatures(cls):
    """Of its signals, in the order of their declaration."""
    meta = getattr(cls, "staticMetaObject", None)
    methods = map(meta.method, range(meta.methodCount())) if meta else ()
    signal = QtCore.QMetaMethod.MethodType.Signal
    return [m.methodSignature().data().decode() for m in methods if m.methodType() == signal]


def _kinds(cls):
    return (
        {name: "method" for name in dir(cls) if name[0].islower()}
        | dict.fromkeys(enumerators(cls), "enum")
        | dict.fromkeys(signatures(cls), "signature")
        | {signature.partition("(")[0]: "signal" for signature in signatures(cls)}
        | dict.fromkeys(properties(cls), "property")
    )


@cache
def _other_version():
    """By a child process, since one process cannot hold both. None if it is not installed."""
    (other,) = PACKAGES.keys() - {VERSION}
    if not find_spec(PACKAGES[other]):
        return None
    settings = {"SURROGATE_SSM_QT": other, "PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-m", __name__]
    return json.loads(subprocess.check_output(command, env=os.environ | settings))


@cache
def kinds(cls):
    """By name: "property", "method", "enum", "signal" or "signature"."""
    here, other = _kinds(cls), _other_version()
    there = other[cls.__name__] if other else here
    return {name: kind for name, kind in here.items() if there.get(name) == kind}


@cache
def offered_base(cls):
    for base in cls.__mro__:
        if CLASSES.get(base.__name__) is base:
            return base
    raise TypeError(f"{cls.__name__} is not among the classes of {__name__}")


if __name__ == "__main__":
    json.dump({name: _kinds(cls) for name, cls in CLASSES.items()}, sys.stdout)
