"""A group of controls within a step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar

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


class Section:
    """A form within a step, which folds if it has a ``title``.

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
        if title:
            self.widget.title = title
            self.widget.collapsed = folded
        else:
            self.form.setContentsMargins(0, 0, 0, 0)

    def adopt(self, model: ShapeModel | None) -> None:
        """React to the scene's having another model, a changed one, or none."""

    def enter(self) -> None:
        """React to the user's opening the step."""

    def leave(self) -> None:
        """React to the user's closing the step."""

    def watched(self) -> Sequence[slicer.vtkMRMLNode | None]:
        """The nodes whose changes matter here."""
        return ()

    def follow(self) -> None:
        """Pass on to the logic what the user did in the views, whichever step is open."""

    def refresh(self) -> None:
        """Show the logic's state. Called only while the step is open."""

    def enable_buttons(self) -> None:
        """Enable each button that has what it needs, and say what the others lack."""
        for row, note in self._button_rows:
            reasons = [button.missing() for button in row]
            for (button, widget), reason in zip(row.items(), reasons, strict=True):
                widget.enabled = not reason
                widget.toolTip = tip(reason or button.help)
            note.say(*dict.fromkeys(reasons))

    def add_row(self, widget: qt.QWidget, label: qt.QWidget | None = None) -> None:
        """Add a row. Without a label the widget spans the form."""
        if label is None:
            self.form.addWidget(widget, len(self._rows), 0, 1, 2)
        else:
            self.form.addWidget(label, len(self._rows), 0)
            self.form.addWidget(widget, len(self._rows), 1)
        self._rows.append((widget, label))

    def add_buttons(self, *buttons: Button) -> None:
        """Add a row of buttons."""
        row = {button: qt.QPushButton(button.text) for button in buttons}
        for button, widget in row.items():
            widget.objectName = button.name
            self.on(widget, "clicked()", button.action)
        self.add_row(side_by_side(*row.values()))
        self._button_rows.append((row, self.add_note("hint")))

    def add_note(self, tone: Tone = "plain") -> Note:
        """Add a note across the form."""
        note = Note(tone)
        self.add_row(note.widget)
        return note

    def add_field(self, label: str, widget: qt.QWidget, help: str = "") -> qt.QWidget:
        """Add a row with a label."""
        widget.toolTip = tip(help)
        self.add_row(widget, qt.QLabel(label))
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
        """Whether a new model may be loaded. If the scene has one, the user is asked."""
        return self.context.model is None or dialogs.may_replace_model()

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
