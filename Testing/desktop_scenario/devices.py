"""A mouse and a keyboard.

Their events go to a window, as the system's do, and Qt finds the widget under the pointer or with
the focus. So a control that is covered, disabled or scrolled away gets none.
"""

import time

import qt
import slicer

_NONE, _LEFT = qt.Qt.NoButton, qt.Qt.LeftButton


def pause(seconds=0.05):
    """Let the application run."""
    end = time.monotonic() + seconds
    while True:
        slicer.app.processEvents()
        if time.monotonic() > end:
            return
        time.sleep(0.02)


def move(widget, point):
    _mouse(qt.QEvent.MouseMove, widget, point, _NONE, _NONE)
    pause()


def click(widget, point):
    drag(widget, point)


def drag(widget, start, *way):
    """Press at the first of the widget's points, and let go at the last."""
    move(widget, start)
    _mouse(qt.QEvent.MouseButtonPress, widget, start, _LEFT, _LEFT)
    for point in way:
        pause()
        _mouse(qt.QEvent.MouseMove, widget, point, _NONE, _LEFT)
    _mouse(qt.QEvent.MouseButtonRelease, widget, (start, *way)[-1], _LEFT, _NONE)
    pause()


def press(widget, key, text="", modifiers=qt.Qt.NoModifier):
    """A key, for whatever has the focus in the widget's window."""
    window = widget.window().windowHandle()
    for kind in (qt.QEvent.KeyPress, qt.QEvent.KeyRelease):
        qt.QCoreApplication.sendEvent(window, qt.QKeyEvent(kind, key, modifiers, text))


def write(widget, text, between_keys=0.0):
    """Type over what the focused field holds."""
    press(widget, qt.Qt.Key_A, modifiers=qt.Qt.ControlModifier)
    press(widget, qt.Qt.Key_Delete)
    for letter in str(text):
        press(widget, qt.Qt.Key_unknown, letter)
        pause(between_keys)


def _mouse(kind, widget, point, button, held):
    window = widget.window()
    local, on_screen = (
        qt.QPointF(widget.mapTo(window, point)),
        qt.QPointF(widget.mapToGlobal(point)),
    )
    event = qt.QMouseEvent(kind, local, local, on_screen, button, held, qt.Qt.NoModifier)
    qt.QCoreApplication.sendEvent(window.windowHandle(), event)
