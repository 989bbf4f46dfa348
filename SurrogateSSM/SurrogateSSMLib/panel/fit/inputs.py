"""What the fit is given, besides the points that it asks for."""

from __future__ import annotations

import slicer
from slicer.i18n import tr as _

from SurrogateSSMLib.panel import dialogs, views
from SurrogateSSMLib.panel.desk import Desk
from SurrogateSSMLib.panel.fit.shape_choice import ShapeChoice
from SurrogateSSMLib.panel.part import Part
from SurrogateSSMLib.panel.widgets import Choice

_VOLUMES = ["vtkMRMLScalarVolumeNode"]


class Images(Part):
    """What nearly every fit needs."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._volume = self.add_nodes(_("Image:"), _VOLUMES, self._choose_image)
        self._side = self.add_choice(
            _("Side:"),
            Choice({None: _("From the points"), "left": _("Left"), "right": _("Right")}),
            lambda: self.logic.setFitInputs(side=self._side.value),
            _("The patient's side. With it, one landmark gives a first shape."),
        )

    def refresh(self) -> None:
        inputs = self.logic.getFitInputs()
        self._volume.setCurrentNode(inputs.volume)
        self._side.show(inputs.side)
        self.show_field(self._side.widget, bool(self.desk.model and self.desk.model.side))

    def _choose_image(self) -> None:
        volume, before = self._volume.currentNode(), self.logic.getFitInputs()
        self.logic.setFitInputs(volume=volume)
        if volume is None or volume is before.volume:
            return
        views.show_image(volume)
        question = _("Start again, without the points and the fit of the last image?")
        placed = before.volume and before.ownPoints and views.placed(before.ownPoints)
        if placed and dialogs.confirm(question):
            self.logic.clearPoints()
            self.logic.clearResults()


class MoreInputs(Part):
    """What only some fits need."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, _("More inputs"), folded=True)
        self._second = self.add_nodes(
            _("Second image:"),
            _VOLUMES,
            self._store,
            _("Another series in the same frame, such as the knee to go with a hip."),
        )
        self._points = self.add_nodes(
            _("Point list:"),
            ["vtkMRMLMarkupsFiducialNode"],
            self._store,
            _("Points that you have already, named as the model's landmarks."),
        )
        self._surface = ShapeChoice(
            self, _("Partial bone:"), _("A segment or a model of a part, to complete."), self._store
        )
        self._free_form = self.add_check(
            _("Follow details beyond the model"),
            self._store,
            _("Ends the fit with a smooth free-form step."),
        )

    def watched(self) -> list[slicer.vtkMRMLNode | None]:
        return [self.logic.getFitInputs().surface]

    def refresh(self) -> None:
        inputs = self.logic.getFitInputs()
        self._second.setCurrentNode(inputs.secondVolume)
        self._points.setCurrentNode(inputs.points)
        self._surface.show(inputs.surface, inputs.segment)
        self._free_form.checked = inputs.freeForm

    def _store(self) -> None:
        self.logic.setFitInputs(
            secondVolume=self._second.currentNode(),
            points=self._points.currentNode(),
            surface=self._surface.node,
            segment=self._surface.segment,
            freeForm=self._free_form.checked,
        )
