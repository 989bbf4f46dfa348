"""Predicting a model's other organs from a segment or model of one."""

from __future__ import annotations

import slicer
from slicer.i18n import tr as _

from SurrogateSSMLib.panel import views
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.fit.shape_choice import ShapeChoice
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Choice
from SurrogateSSMLib.scene.results.predicted import Predicted


class Predicting(Section):
    """Predicts the other parts from one. It is shown only for a model of several parts."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, _("One organ from another"), folded=True)
        self._part = self.add_choice(
            _("Known organ:"),
            Choice[str](),
            help=_("The part of the model that you have a shape of."),
        )
        self._shape = ShapeChoice(self, _("Its shape:"), _("Whole, in any pose, of either side."))
        help = _("Shows the other organs beside it, from its shape and the known values.")
        self.add_buttons(Button(_("Predict the others"), self._predict, help, self._missing))
        self._colour = self.add_choice(
            _("Uncertainty of:"),
            Choice({False: _("Form and place"), True: _("Form alone")}),
            lambda: self.logic.colourPredicted(form=bool(self._colour.value)),
            _("The place depends on a joint's posture, which one organ does not show."),
        )
        self._failure, self._figures = self.add_note("failure"), self.add_note()
        self._warnings = self.add_note("warning")
        context.on_new_patient.append(self._shape.clear)

    def applies(self) -> bool:
        return bool(self.context.model and len(self.context.model.parts) > 1)

    def watched(self) -> list[slicer.vtkMRMLNode | None]:
        return [self._shape.node]

    def refresh(self) -> None:
        parts = self.context.model.parts if self.context.model else {}
        self._part.offer({name: name for name in parts})
        self._shape.show(self._shape.node, self._shape.segment)
        found = self.logic.getPredicted()
        self.show_field(self._colour.widget, bool(found and found.trusted))
        self._colour.show(bool(found and found.showsForm))
        self._failure.say(_("Do not trust this prediction.") if found and not found.trusted else "")
        self._figures.say(*(_described(found) if found else ()))
        stale = bool(found) and not self.logic.isPredictedCurrent()
        self._warnings.say(
            _("The known values have changed. Predict again.") if stale else "",
            *(found.warnings if found else ()),
        )

    def _missing(self) -> str:
        if self._shape.node is None:
            return _("Choose the known organ's segmentation or model.")
        return self.context.runner.missing()

    def _predict(self) -> None:
        node = self._shape.node
        with slicer.util.WaitCursor():
            job = self.logic.predictPartsJob({str(self._part.value): (node, self._shape.segment)})
        self.context.runner.start(
            _("Predicting"), job, lambda found: views.frame(node, *found.nodes.values())
        )


def _described(found: Predicted) -> list[str]:
    texts = {
        "placed": _("{part}, as placed: {error:.1f} mm (the mean shape: {mean:.1f} mm)."),
        "aligned": _("{part}, form alone: {error:.1f} mm (the mean shape: {mean:.1f} mm)."),
    }
    title = _("Predicted from {evidence}. Left-out error, from the organ alone:")
    return [title.format(evidence=", ".join(found.evidence))] + [
        texts[how].format(part=name, error=each["error"], mean=each["mean_shape_error"])
        for name, part in found.parts.items()
        for how, each in part["left_out"].items()
    ]
