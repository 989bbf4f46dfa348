"""Placing, naming and moving landmarks on the mean shape."""

from __future__ import annotations

import qt
import slicer
from slicer.i18n import tr as _

from surrogate_ssm.errors import InputError
from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.panel import icons, views
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Choice
from SurrogateSSMLib.panel.wording import with_labels


class Landmarks(Section):
    """Edits the logic's list of landmarks, as Markups can. Each edit applies at once."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, _("Landmarks"), folded=True)
        self._applied: object = None
        self._note = self.add_note("hint")
        self._name = self.add_field(
            _("New name:"), qt.QLineEdit(), _("For a new landmark, or to rename the chosen one.")
        )
        self.on(self._name, "textChanged(QString)")
        self._chosen = self.add_choice(
            _("Landmark:"), Choice[str](), help=_("The one to rename or delete.")
        )
        self.add_buttons(
            Button(
                _("Place new"),
                self._place,
                _("Then click on the mean shape."),
                self._unnamed,
                icon=icons.PLACE,
            ),
            Button(
                _("Rename"),
                self._rename,
                _("Gives the chosen landmark the new name, in all definitions too."),
                lambda: self._unnamed() or self._unchosen(),
            ),
            Button(
                _("Delete"),
                self._delete,
                _("Deletes the chosen landmark."),
                self._unchosen,
                icon=icons.DELETE,
            ),
        )

    def adopt(self, model: ShapeModel | None) -> None:
        self._chosen.offer(with_labels(model, model.landmarks.names) if model else {})

    def enter(self) -> None:
        if self.logic.getResult():  # or a click on the mean could land on the patient's surface
            self.logic.place(None)
        self.logic.editLandmarks()
        views.frame(self.logic.showMean())

    def leave(self) -> None:
        views.stop_placing()
        if node := self.logic.getLandmarksNode():
            node.SetDisplayVisibility(False)

    def watched(self) -> list[slicer.vtkMRMLNode | None]:
        return [self.logic.getLandmarksNode()]

    def follow(self) -> None:
        node = self.logic.getLandmarksNode()
        if node is None or self.context.dragging or views.placed(node) == self._applied:
            return
        try:
            self.logic.applyLandmarks()
        except InputError as error:
            self.logic.editLandmarks(reset=True)
            undone = _("{reason}\nThe change was undone.").format(reason=error)
            raise InputError(undone) from error
        finally:
            self._applied = views.placed(node)

    def refresh(self) -> None:
        node = self.logic.getLandmarksNode()
        if node and views.is_placing(node):
            self._note.say(_("Click on the mean shape."))
        else:
            self._note.say(_("Drag a landmark to move it. It stays on the surface."))

    def _unnamed(self) -> str:
        if not (name := self._name.text.strip()):
            return _("Type a name, to place a landmark or rename one.")
        if name.casefold() in map(str.casefold, self.logic.getNames("points")):
            return _("The model has a point of that name.")
        return ""

    def _unchosen(self) -> str:
        return "" if self._chosen.value else _("The model has no landmarks yet.")

    def _take_name(self) -> str:
        name, self._name.text = self._name.text.strip(), ""
        return str(name)

    def _place(self) -> None:
        views.start_placing(self.logic.askForLandmark(self._take_name()))

    def _rename(self) -> None:
        node = self.logic.editLandmarks()
        index = node.GetControlPointIndexByLabel(self._chosen.value)
        name = self._take_name()
        node.SetNthControlPointLabel(index, name)
        self.context.update()
        self._chosen.show(name)

    def _delete(self) -> None:
        node = self.logic.editLandmarks()
        node.RemoveNthControlPoint(node.GetControlPointIndexByLabel(self._chosen.value))
