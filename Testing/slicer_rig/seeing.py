"""Reading a panel, and finding a widget in it by what stands on it or beside it."""

import re
from itertools import pairwise

from slicer_rig.i18n import unmarked
from slicer_rig.pythonqt.binding import QtWidgets as W
from slicer_rig.widgets.ctk import ctkCollapsibleGroupBox
from slicer_rig.widgets.parts import CaptionedComboBox


def plain(text):
    """Without translation marks, the & of a shortcut, and a colon or dots at the end."""
    return re.sub("&(&?)", r"\1", unmarked(text)).strip().rstrip(":.…")


def lineage(widget):
    while widget is not None:
        yield widget
        widget = widget.parentWidget()


def reachable(widget):
    """Visible, or hidden only by a collapsed section or another tab."""
    *inner, window = lineage(widget)
    return window.isVisible() and all(not w.isHidden() or _opener(w) for w in inner)


def reveal(widget):
    for each in reversed([*lineage(widget)]):
        if each.isHidden() and (opener := _opener(each)):
            assert each.parentWidget().isEnabled(), "it is in a closed section that is disabled"
            opener()


def scroll_to(widget):
    for area in lineage(widget):
        if isinstance(area, W.QScrollArea):
            area.ensureWidgetVisible(widget, 0, 0)


def is_cut_off(widget):
    """Lower than its wrapped text, or beyond the edge of a parent that does not scroll there."""
    if isinstance(widget, W.QLabel) and widget.heightForWidth(widget.width()) > widget.height():
        return True
    for inner, outer in pairwise(lineage(widget)):
        scrolls = isinstance(outer.parentWidget(), W.QAbstractScrollArea)
        box = inner.geometry()
        if box.right() >= outer.width() or (box.bottom() >= outer.height() and not scrolls):
            return True
    return False


def name_of(widget):
    return next(filter(None, _names(widget)), type(widget).__name__)


def find(root, name, kinds):
    """The one widget of those kinds that has this name, or else the first that follows it."""
    everything = [root, *root.findChildren(W.QWidget)]
    named = [w for w in everything if plain(name) in map(plain, filter(None, _names(w)))]
    groups = [[w] for w in named if isinstance(w, kinds)]
    if not any(reachable(w) for (w,) in groups):
        groups += [[w, *_beside(w)] for w in named]
    found, hidden = [], False
    for group in groups:
        inside = [w for each in group for w in (each, *each.findChildren(W.QWidget))]
        fitting = [w for w in inside if isinstance(w, kinds)]
        hidden |= bool(fitting)
        found += [w for w in [*filter(reachable, fitting)][:1] if w not in found]
    assert found or not hidden, f"{name!r} is hidden"
    assert found, f"nothing of that kind is called {name!r} among {texts(root)}"
    assert len(found) == 1, f"{len(found)} widgets are called {name!r}; use within()"
    return found[0]


def section(root, title):
    tabs = root.findChildren(W.QTabWidget)
    pages = [t.widget(i) for t in tabs for i in range(t.count()) if plain(t.tabText(i)) == title]
    if pages:
        return pages[0]
    named = root.findChildren(W.QWidget, title)
    return named[0] if named else find(root, title, W.QGroupBox)


def texts(root, shown=reachable):
    widgets = filter(shown, root.findChildren(W.QWidget))
    return [text for widget in widgets for text in _texts(widget) if text]


def rows(view):
    """The items of a table, row by row. An empty cell is None."""
    return [[view.item(r, c) for c in range(view.columnCount())] for r in range(view.rowCount())]


def _opener(widget):
    parent = widget.parentWidget()
    if isinstance(parent, ctkCollapsibleGroupBox) and widget is parent.body:
        return lambda: parent.setChecked(True)
    if isinstance(parent, W.QStackedWidget) and isinstance(tabs := parent.parent(), W.QTabWidget):
        return lambda: tabs.setCurrentWidget(widget)
    return None


def _names(widget):
    own = _texts(widget) if isinstance(widget, (W.QLabel, W.QAbstractButton, W.QGroupBox)) else []
    return [*own, widget.objectName(), widget.accessibleName()]


def _texts(widget):
    if isinstance(widget, W.QGroupBox):
        return [widget.title()]
    if isinstance(widget, W.QTabWidget):
        return [widget.tabText(index) for index in range(widget.count())]
    if isinstance(widget, W.QComboBox):
        return [widget.shown() if isinstance(widget, CaptionedComboBox) else widget.currentText()]
    if isinstance(widget, W.QLineEdit):
        return [widget.text() or widget.placeholderText()]
    if isinstance(widget, (W.QLabel, W.QAbstractButton, W.QProgressBar)):
        return [widget.text()]
    if isinstance(widget, W.QTableWidget):
        items = [item for row in rows(widget) for item in row]
        items[:0] = map(widget.horizontalHeaderItem, range(widget.columnCount()))
        return [item.text() for item in items if item is not None]
    return []


def _beside(widget):
    """What follows a widget in its row of a form, a grid or a box."""
    if isinstance(widget, W.QLabel) and widget.buddy():
        return [widget.buddy()]
    parent = widget.parentWidget()
    if parent is None:
        return []
    for layout in parent.findChildren(W.QLayout):
        if (index := layout.indexOf(widget)) >= 0:
            later = [i for i in range(layout.count()) if i != index and _follows(layout, index, i)]
            return [w for i in later for w in _widgets(layout.itemAt(i))]
    return []


def _follows(layout, index, other):
    if isinstance(layout, (W.QGridLayout, W.QFormLayout)):
        return layout.getItemPosition(index)[0] == layout.getItemPosition(other)[0]
    return other > index if isinstance(layout, W.QHBoxLayout) else other == index + 1


def _widgets(item):
    if (layout := item.layout()) is not None:
        return [w for index in range(layout.count()) for w in _widgets(layout.itemAt(index))]
    return [item.widget()] if item.widget() else []
