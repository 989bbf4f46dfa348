"""What several stand-ins are made of."""

import weakref

from slicer_rig.pythonqt.binding import QtWidgets, is_alive

_observations = []


def side_by_side(owner, *widgets):
    layout = QtWidgets.QHBoxLayout(owner)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)


def setting(name, default):
    """A property after whose change the widget does its `refresh`."""

    def change(self, value):
        vars(self)[f"_{name}"] = value
        self.refresh()

    return property(lambda self: vars(self).get(f"_{name}", default), change)


def observe(subject, events, method, priority=0.0, call_data=None):
    """Like a connection in C++, it does not keep the widget alive. `stop_observing` ends it."""
    reference = weakref.WeakMethod(method)

    def observer(_subject, _event, *data):
        if (alive := reference()) and is_alive(alive.__self__):
            alive(*data)

    if call_data:
        observer.CallDataType = call_data
    _observations.extend((subject, subject.AddObserver(e, observer, priority)) for e in events)


def stop_observing():
    while _observations:
        subject, tag = _observations.pop()
        subject.RemoveObserver(tag)


class CaptionedComboBox(QtWidgets.QComboBox):
    """Shows ``caption`` while no item is current. It asks for the width of its longest item."""

    caption = ""

    def __init__(self):
        super().__init__()
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToContents)

    def shown(self):
        return self.currentText() if self.currentIndex() >= 0 else self.caption
