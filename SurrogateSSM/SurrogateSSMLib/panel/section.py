"""A group of controls on a tab."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self, TypeVar

import ctk
import qt
import slicer

from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.panel import dialogs, views
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.widgets import (
    Choice,
    Note,
    Tone,
    node_box,
    set_visible,
    side_by_side,
    tip,
)

T = TypeVar("T")
Action = Callable[[], object]

_LONG_LABEL, _LABEL_LINES = 24, 11  # in letters; its greatest width, in heights of a line


def nothing() -> None:
    """The action of a control that only needs the panel brought up to date."""


@dataclass(frozen=True)
class Button:
    """A push button. While ``missing`` gives a sentence, it is disabled and says that."""

    text: str
    action: Action
    help: str
    missing: Callable[[], str] = lambda: ""
    name: str = ""  # finds it in any language
    icon: str = ""  # a file or a resource


class Section:
    """A form on a tab, which folds if it has a ``title``.

    A subclass fills it and overrides hooks.
    """

    NEEDS_MODEL: ClassVar[bool] = True

    def __init__(self, context: PanelContext, title: str = "", *, folded: bool = False) -> None:
        self.context, self.logic = context, context.logic
        self.widget = ctk.ctkCollapsibleGroupBox() if title else qt.QWidget()
        self.form = qt.QGridLayout(self.widget)  # in Qt 5 a QFormLayout's hidden rows take room
        self.form.setColumnStretch(1, 1)
        self._rows: list[tuple[qt.QWidget, qt.QWidget | None]] = []
        self._button_rows: list[tuple[dict[Button, qt.QPushButton], Note]] = []
        self.inner: list[Section] = []
        self._folds = bool(title)
        if title:
            self.widget.title = title
            self.widget.collapsed = folded
            self.form.setContentsMargins(4, 4, 4, 4)
            self.on(self.widget, "toggled(bool)")
        else:
            self.form.setContentsMargins(0, 0, 0, 0)

    def holding(self, *sections: Section) -> Self:
        """Add other sections below this one's rows."""
        for section in sections:
            self.inner.append(section)
            self.add_row(section.widget)
        return self

    def walk(self, *, unfolded: bool = False) -> Iterator[Section]:
        """Yield this section and all inside it, or only those that are ``unfolded``."""
        if not (unfolded and self._folds and self.widget.collapsed):
            yield self
            for section in self.inner:
                yield from section.walk(unfolded=unfolded)

    def open(self) -> None:
        """Unfold the section."""
        self.widget.collapsed = False

    def applies(self) -> bool:
        """Whether the section has anything to offer now. If not, it is hidden."""
        return True

    def adopt(self, model: ShapeModel | None) -> None:
        """React to the scene's having another model, a changed one, or none."""

    def enter(self) -> None:
        """React to the section's coming into sight: its tab is chosen, and it is unfolded."""

    def leave(self) -> None:
        """React to the section's going out of sight."""

    def watched(self) -> Sequence[slicer.vtkMRMLNode | None]:
        """The nodes whose changes matter here."""
        return ()

    def follow(self) -> None:
        """Pass on to the logic what the user did in the views, whether or not it is in sight."""

    def refresh(self) -> None:
        """Show the logic's state. Called only while its tab is chosen."""

    def enable_buttons(self) -> None:
        """Enable each button that has what it needs, and say what the others lack."""
        for row, note in self._button_rows:
            reasons = [button.missing() for button in row]
            for (button, widget), reason in zip(row.items(), reasons, strict=True):
                widget.enabled = not reason
                widget.toolTip = tip(reason or button.help)
            busy = self.context.runner.missing()  # the progress bar says that
            note.say(*(each for each in dict.fromkeys(reasons) if each != busy))

    def add_row(self, widget: qt.QWidget, label: qt.QWidget | None = None) -> None:
        """Add a row. Without a label the widget spans the form."""
        if label is None:
            self.form.addWidget(widget, len(self._rows), 0, 1, -1)
        else:
            self.form.addWidget(label, len(self._rows), 0)
            self.form.addWidget(widget, len(self._rows), 1)
        self._rows.append((widget, label))

    def add_buttons(self, *buttons: Button) -> qt.QWidget:
        """Add a row of buttons, and return it."""
        row = self._make_buttons(buttons)
        self.add_row(together := side_by_side(*row.values()))
        self._button_rows.append((row, self.add_note("hint")))
        return together

    def add_beside(self, field: qt.QWidget, button: Button) -> None:
        """Put a button after a field, in its row."""
        row = self._make_buttons([button])
        self.form.addWidget(row[button], [each for each, _ in self._rows].index(field), 2)
        self._button_rows.append((row, self.add_note("hint")))

    def _make_buttons(self, buttons: Sequence[Button]) -> dict[Button, qt.QPushButton]:
        row = {button: qt.QPushButton(button.text) for button in buttons}
        for button, widget in row.items():
            widget.objectName = button.name
            widget.toolTip = tip(button.help)
            widget.focusPolicy = qt.Qt.StrongFocus  # on macOS too, a click ends any typing
            if button.icon:
                widget.icon = qt.QIcon(button.icon)
            self.on(widget, "clicked()", button.action)
        return row

    def add_note(self, tone: Tone = "plain") -> Note:
        """Add a note across the form."""
        note = Note(tone)
        self.add_row(note.widget)
        return note

    def add_field(self, label: str, widget: qt.QWidget, help: str) -> qt.QWidget:
        """Add a row with a label."""
        caption = qt.QLabel(label)
        caption.textFormat, caption.wordWrap = qt.Qt.PlainText, len(label) > _LONG_LABEL
        caption.maximumWidth = _LABEL_LINES * caption.fontMetrics().height()
        widget.toolTip = caption.toolTip = tip(help)
        self.add_row(widget, caption)
        return widget

    def add_choice(
        self, label: str, choice: Choice[T], action: Action = nothing, help: str = ""
    ) -> Choice[T]:
        """Add a combo box, whose ``action`` follows the user's choices only."""
        self.add_field(label, choice.widget, help)
        self.on(choice.widget, "activated(int)", action)
        return choice

    def add_nodes(
        self, label: str, kinds: Sequence[str], action: Action = nothing, help: str = ""
    ) -> slicer.qMRMLNodeComboBox:
        """Add a box of nodes, whose ``action`` is not called when nodes merely come and go."""
        box = self.add_field(label, node_box(*kinds), help)
        self.on(box, "nodeActivated(vtkMRMLNode*)", action)
        return box

    def add_check(self, text: str, action: Action = nothing, help: str = "") -> qt.QCheckBox:
        """Add a check box across the form."""
        box = qt.QCheckBox(text)
        box.toolTip = tip(help)
        self.add_row(box)
        self.on(box, "clicked()", action)
        return box

    def may_replace_model(self) -> bool:
        """Whether a new model may be loaded. If anything would be lost, the user is asked."""
        return self.context.model is None or dialogs.may_replace_model(self.logic)

    def scroll_into_sight(self) -> None:
        """Scroll the tab just far enough to show all of this section, or else its top."""
        area = self.widget
        while not isinstance(area, qt.QScrollArea):
            area = area.parentWidget()

        def scroll() -> None:
            bar, top = area.verticalScrollBar(), self.widget.y  # the section lies on the tab's page
            bar.value = min(max(bar.value, top + self.widget.height - bar.pageStep), top)

        self.context.once_laid_out(scroll)

    def frame_shapes(self) -> None:
        """Bring the module's visible shapes into the 3D views."""
        if shapes := [node for node in self.logic.getShapes() if views.is_shown(node)]:
            views.frame(*shapes)

    def show_field(self, widget: qt.QWidget, visible: bool) -> None:
        """Show or hide a field, along with its label."""
        (label,) = (label for field, label in self._rows if field is widget and label is not None)
        set_visible(widget, visible)
        set_visible(label, visible)

    def on(self, widget: qt.QObject, signal: str, action: Action = nothing) -> None:
        """Connect a signal to an action, after which the panel is brought up to date."""
        widget.connect(signal, self.context.slot(action))
