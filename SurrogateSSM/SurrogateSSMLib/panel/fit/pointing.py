"""Asking for landmarks one at a time, with the shape that they give so far."""

from __future__ import annotations

from typing import NamedTuple

import slicer
from slicer.i18n import tr as _

from surrogate_ssm.shape_model import ShapeDistribution, ShapeModel
from SurrogateSSMLib.panel import views
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Choice
from SurrogateSSMLib.scene.nodes.markups import CORRECTION
from SurrogateSSMLib.scene.patient.fit_inputs import Question
from SurrogateSSMLib.scene.patient.preview import Preview


class _Basis(NamedTuple):
    points: object
    side: str | None
    shown: bool
    patient: ShapeDistribution


class Pointing(Section):
    """Asks for points one after another until there is a shape, and then lets them be dragged."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, _("Landmarks on the patient"))
        self.preview = Preview()
        self._seen: _Basis | None = None
        self._previewed: _Basis | None = None
        self._awaited: str | None = None
        self._point = self.add_choice(
            _("Point:"),
            Choice[str | None](),
            lambda: self.ask(self._point.value),
            _("Choose any other landmark to place it instead, or to place it again."),
        )
        self._where = self.add_note()
        self.add_buttons(
            Button(
                _("Place"), self._place, _("Then click in a view."), self._no_landmarks, "place"
            ),
            Button(_("Skip"), self._skip, _("Asks for another landmark."), self._none_asked),
            Button(
                _("Clear points"),
                self._clear,
                _("Removes the points placed here and every result, but no segment."),
                self._untouched,
            ),
        )
        self._show = self.add_check(
            _("Show the shape that the points give"),
            lambda: self.logic.setFitInputs(showPreview=self._show.checked),
            _("The thin outlines lie two standard deviations inside and outside it."),
        )

    def ask(self, name: str | None) -> None:
        """Ask for this point, or else for the most useful one."""
        self._await(self.logic.askForPoint(name))

    def leave(self) -> None:
        if self.logic.getAskedPoint():
            self.logic.stopAsking()
        self._awaited = None
        views.stop_placing()

    def adopt(self, model: ShapeModel | None) -> None:
        self.preview = Preview()
        self._seen = self._previewed = self._awaited = None

    def enter(self) -> None:
        self.logic.showFit()
        self.frame_shapes()

    def watched(self) -> list[slicer.vtkMRMLNode]:
        return self.logic.getFitInputs().pointLists

    def follow(self) -> None:
        inputs = self.logic.getFitInputs()
        points = [views.placed(node) for node in inputs.pointLists]
        now = _Basis(points, inputs.side, inputs.showPreview, self.logic.getDistribution())
        if self.context.dragging and self._seen and points != self._seen.points:
            self.logic.dragPreview()
        if any(points) and self._seen and now.patient is not self._seen.patient:
            self.context.update_after_a_pause()
        if now != self._previewed and not (self.context.dragging or self.context.pausing):
            self._previewed, self.preview = now, self.logic.preview()
        self._seen = now
        if self._awaited and self.logic.getAskedPoint() is None:
            answered, self._awaited = self._awaited, None
            if answered != CORRECTION and any(points):
                self._await(self.logic.askForPoint(), click=bool(self.preview.message))

    def refresh(self) -> None:
        question, inputs = self.logic.getAskedPoint(), self.logic.getFitInputs()
        placed = {name for node in inputs.pointLists for name, _at in views.placed(node)}
        choices: dict[str | None, str] = {None: _("The most useful one")}
        for name in self.logic.getPointChoices():
            choices[name] = f"{name} ✓" if name in placed - {CORRECTION} else name
        self._point.offer(choices)
        self._point.show(question.name if question else None)
        self._where.say(
            *_instructions(question), "" if self._no_landmarks() else self.preview.message
        )
        self._show.checked = inputs.showPreview

    def _no_landmarks(self) -> str:
        if self.context.model and self.context.model.landmarks.names:
            return ""
        return _("The model has no landmarks. Place some in step 2.")

    def _none_asked(self) -> str:
        if self.logic.getAskedPoint():
            return ""
        return self._no_landmarks() or _("Press Place to be asked for a point.")

    def _untouched(self) -> str:
        own = self.logic.getFitInputs().ownPoints
        begun = (own and views.placed(own)) or self.logic.getResult()
        return "" if begun else self._no_landmarks() or _("No point was placed here yet.")

    def _place(self) -> None:
        self._await(self.logic.getAskedPoint() or self.logic.askForPoint())

    def _skip(self) -> None:
        self._await(self.logic.skipPoint())

    def _clear(self) -> None:
        self.leave()
        self.logic.clearPoints()
        self.logic.clearResults()

    def _await(self, question: Question | None, *, click: bool = True) -> None:
        self._awaited = question.name if question else None
        if question and click:
            views.start_placing(question.pointsNode)
        else:
            views.stop_placing()
        self.frame_shapes()


def _instructions(question: Question | None) -> list[str]:
    if question is None:
        return []
    if views.is_placing(question.pointsNode):
        action = _("Click {name} in a slice view.")
    else:
        action = _("{name} would help most. Place it, drag a point, or fit.")
    where = f"{question.description}." if question.description else ""
    return [action.format(name=question.name), where]
