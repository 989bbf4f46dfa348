"""What a check of a build's inputs found."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.section import Section
from SurrogateSSMLib.panel.widgets import Table


class Matches(Section):
    """Each shape's person, side and row. It is shown only while the inputs are those checked."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self._inputs: object = None
        self._table = Table(
            "Matches",
            [_("Shape"), _("Person"), _("Side"), _("Row"), _("Use")],
            _("Whose each shape is, and its row of the table."),
        )
        self.add_row(self._table.widget)
        self._files: dict[str | None, str] = {}
        self._file, self._about = self.add_note("hint"), self.add_note()
        self._warnings = self.add_note("warning")
        self.on(self._table.widget, "itemSelectionChanged()", self._name_file)
        self.widget.visible = False

    def show(self, inputs: object, plan: Mapping[str, Any]) -> None:
        """Show the result of `checkJob` on these inputs."""
        sides = {"left": _("Left"), "right": _("Right"), None: ""}
        uses = {"left out": _("left out"), "trimmed": _("trimmed"), "as it is": ""}
        self._table.show(
            [
                [x["id"], x["person"], sides[x["side"]], x["row"] or "", uses[x["use"]]]
                for x in plan["matches"]
            ]
        )
        self._files = {each["id"]: each["file"] for each in plan["matches"]}
        self._name_file()
        about = _("{shapes} shapes of {people} people. Variables: {names}.")
        self._about.say(about.format(names=", ".join(plan["surrogates"]) or _("none"), **plan))
        self._warnings.say(*plan["warnings"])
        self._inputs, self.widget.visible = inputs, True

    def hide_unless(self, inputs: object) -> None:
        """Hide the match unless it was made from these inputs."""
        self.widget.visible = inputs == self._inputs

    def _name_file(self) -> None:
        file = self._files.get(self._table.selected)
        self._file.say(
            str(Path(*Path(file).parts[-3:])) if file else _("Click a row for its file.")
        )
