"""What the window shows: its controls, their texts, and the pixels of its views."""

import re

import numpy as np
import qt
import slicer
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkRenderingCore import vtkWindowToImageFilter

FIELDS = ("QLineEdit", "QAbstractSpinBox", "QComboBox", "QAbstractSlider")
CONTROLS = (*FIELDS, "QAbstractButton", "QTableView", "QProgressBar")


def plain(text):
    """Without the & of a shortcut, and a colon or dots at the end."""
    return re.sub("&(&?)", r"\1", text).strip().rstrip(":.…")


def visible(root, *kinds):
    """The widgets of these Qt classes that no folded box or other tab hides."""
    widgets = root.findChildren(qt.QWidget)
    shown = [each for each in widgets if each.visible and any(map(each.inherits, kinds))]
    return [each for each in shown if not any(map(_is_folded, lineage(each.parentWidget())))]


def caption(widget):
    if widget.inherits("QGroupBox"):
        return widget.title
    has_text = widget.inherits("QLabel") or widget.inherits("QAbstractButton")
    return widget.text.replace("\N{ZERO WIDTH SPACE}", "") if has_text else ""


def find(root, name, *kinds):
    """The one widget with this caption or object name, or else the first after such a label."""
    named = [w for w in visible(root, "QWidget") if name in (plain(caption(w)), w.objectName)]
    found = [each for each in named if any(map(each.inherits, kinds))]
    found = found or [each for label in named for each in _after(label, kinds)[:1]]
    assert len(found) == 1, f"{len(found)} of {kinds} are called {name!r}, among {texts(root)}"
    return found[0]


def texts(root):
    return [*filter(None, map(caption, visible(root, "QLabel", "QAbstractButton", "QGroupBox")))]


def rows(table):
    cells = [[table.item(r, c) for c in range(table.columnCount)] for r in range(table.rowCount)]
    return [[item.text() if item else "" for item in row] for row in cells]


def in_sight(widget):
    """Whether all of it shows, without any scrolling."""
    return widget.visibleRegion().boundingRect() == widget.rect


def cut_off(root):
    """The open labels and controls of which no scrolling up or down would show all."""
    shown = visible(root, "QLabel", *CONTROLS)
    return [caption(each) or each.objectName or each.className() for each in filter(_cut, shown)]


def lineage(widget):
    while widget is not None:
        yield widget
        widget = widget.parentWidget()


def slice_view(name):
    return slicer.app.layoutManager().sliceWidget(name).sliceView()


def three_d_view():
    return slicer.app.layoutManager().threeDWidget(0).threeDView()


def pixels(view):
    """RGB, (rows, columns, 3), with the bottom row first."""
    view.forceRender()
    capture = vtkWindowToImageFilter()
    capture.SetInput(view.renderWindow())
    capture.Update()
    image = capture.GetOutput()
    values = vtk_to_numpy(image.GetPointData().GetScalars())
    return values.reshape(*image.GetDimensions()[1::-1], 3).astype(int)


def drawn_on_slice(name):
    """Where in LPS, (n, 3), a slice view shows any colour over its grey image."""
    view = slice_view(name)
    y, x = np.nonzero(np.ptp(pixels(view), axis=-1) > 40)
    to_ras = slicer.util.arrayFromVTKMatrix(view.mrmlSliceNode().GetXYToRAS())
    return np.column_stack([x, y, 0 * x, 1 + 0 * x]) @ to_ras[:3].T * [-1, -1, 1]


def _is_folded(widget):
    return widget.inherits("ctkCollapsibleGroupBox") and widget.collapsed


def _after(label, kinds):
    """The widgets at a label's height, from the nearest on."""
    parent, at = label.parentWidget(), label.geometry.center()
    boxes = [(w, w.mapTo(parent, qt.QPoint(0, 0))) for w in visible(parent, *kinds)]
    row = [(w, c) for w, c in boxes if c.x() > at.x() and c.y() <= at.y() < c.y() + w.height]
    return [widget for widget, corner in sorted(row, key=lambda box: box[1].x())]


def _cut(widget):
    if widget.inherits("QLabel") and widget.heightForWidth(widget.width) > widget.height:
        return True
    for inner in lineage(widget):
        if inner.inherits("QDockWidget"):
            return False
        outer, box = inner.parentWidget(), inner.geometry
        scrolls = outer.parentWidget().inherits("QAbstractScrollArea")
        if box.right() >= outer.width or (box.bottom() >= outer.height and not scrolls):
            return True
    return False
