"""What the fit is given, besides the points that it asks for."""

from __future__ import annotations

import slicer
from slicer.i18n import tr as _

from SurrogateSSMLib.panel import dialogs, views
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.fit.shape_choice import ShapeChoice
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Choice

_VOLUMES = ["vtkMRMLScalarVolumeNode"]


class Images(Section):
    """Chooses the inputs that nearly every fit needs."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.add_buttons(
            Button(
                _("New patient"),
                lambda: self._offer_to_forget(_("Go on to another patient?")),
                _("Forgets all that was entered for this one. Their segments stay, hidden."),
            )
        )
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
        self.show_field(self._side.widget, bool(self.context.model and self.context.model.side))

    def _choose_image(self) -> None:
        """The first image of a patient may follow their values, but not a result."""
        volume, before = self._volume.currentNode(), self.logic.getFitInputs()
        entered = self.logic.getDistribution().given or before.side or before.surface
        earlier = self.logic.getResult() or any(map(views.placed, before.pointLists))
        if volume not in (None, before.volume) and (earlier or (before.volume and entered)):
            self._offer_to_forget(_("Is this image of another patient?"))
        self.logic.setFitInputs(volume=volume)
        if volume:
            views.show_image(volume)

    def _offer_to_forget(self, question: str) -> None:
        effect = _("Yes forgets the known values, the points, the other inputs and the fit.")
        if dialogs.confirm(f"{question} {effect}"):
            views.stop_placing()
            self.logic.newPatient()


class MoreInputs(Section):
    """Chooses the inputs that only some fits need."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, _("More inputs"), folded=True)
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
