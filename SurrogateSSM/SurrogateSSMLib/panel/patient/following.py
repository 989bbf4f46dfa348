"""A value that follows a line or an angle drawn on the image."""

from __future__ import annotations

import slicer
from slicer.i18n import tr as _

from SurrogateSSMLib.panel import icons, views
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Choice
from SurrogateSSMLib.scene.patient.rows import Row


class Following(Section):
    """Lets a value follow a markup. The markup is the user's, even one that is drawn from here."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, _("Take a value from the image"), folded=True)
        self._name = self.add_choice(
            _("Value:"), Choice[str](), help=_("The length or angle that you measure on the image.")
        )
        self._markup = self.add_nodes(
            _("Follows:"),
            ["vtkMRMLMarkupsLineNode", "vtkMRMLMarkupsAngleNode"],
            self._follow,
            _("A Markups line for a length, or an angle."),
        )
        self._sign = self.add_choice(
            _("Sign:"),
            Choice({1: _("Positive"), -1: _("Negative")}),
            self._follow,
            _("A Markups angle has no sign of its own."),
        )
        help = _("Click the two ends of a length, or the three points of an angle.")
        self.add_buttons(Button(_("Draw it"), self._draw, help, self._missing, icon=icons.LINE))

    def watched(self) -> list[slicer.vtkMRMLNode | None]:
        return [row.followed for row in self.logic.getRows().values()]

    def follow(self) -> None:
        self.logic.updateFollowed()

    def refresh(self) -> None:
        self._name.offer(
            {n: row.label for n, row in self.logic.getRows().items() if row.markupsClass}
        )
        row = self._row()
        self._markup.enabled = row is not None
        self._markup.setCurrentNode(row and row.followed)
        self._sign.show(row.sign if row else None)
        self.show_field(self._sign.widget, bool(row and row.sign and row.followed))

    def _row(self) -> Row | None:
        return self.logic.getRows().get(self._name.value or "")

    def _missing(self) -> str:
        return "" if self._name.value else _("The model has no length or angle.")

    def _follow(self) -> None:
        if row := self._row():
            sign = self._sign.value if row.sign else None
            self.logic.follow(row.name, self._markup.currentNode(), sign=sign)

    def _draw(self) -> None:
        if row := self._row():
            node = row.followed
            if node is None or node.GetNumberOfDefinedControlPoints():
                name = slicer.mrmlScene.GenerateUniqueName(row.name)
                node = slicer.modules.markups.logic().AddNewMarkupsNode(row.markupsClass, name)
            self.logic.follow(row.name, node, sign=row.sign)
            views.start_placing(node)
