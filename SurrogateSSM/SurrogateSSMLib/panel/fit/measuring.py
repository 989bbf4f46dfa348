"""Measuring a segment or a model, such as a fit that the user has edited."""

from __future__ import annotations

import slicer
from slicer.i18n import tr as _

from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.fit.results import Results
from SurrogateSSMLib.panel.fit.shape_choice import ShapeChoice
from SurrogateSSMLib.panel.section import Button, Section


class Measuring(Section):
    """Measures a chosen shape. The segment of each new fit takes the place of the last choice."""

    def __init__(self, context: PanelContext, results: Results) -> None:
        super().__init__(context, _("Measure a segment or model"), folded=True)
        self._shape = ShapeChoice(self, _("Shape:"), _("Whole or cut, as it is now."))
        help = _("Finds the model's landmarks on the shape, and measures it.")
        self.add_buttons(Button(_("Measure"), self._measure, help, self._missing))
        self._results = results
        self._offered: object = None, None
        context.on_new_patient.append(self._shape.clear)

    def adopt(self, model: ShapeModel | None) -> None:
        self._offered = None, None

    def watched(self) -> list[slicer.vtkMRMLNode | None]:
        return [self._shape.node]

    def refresh(self) -> None:
        fit, chosen = self.logic.getFit(), (self._shape.node, self._shape.segment)
        latest = fit.segments[0][:2] if fit and fit.segments else (None, None)
        self._shape.show(*(chosen if chosen[0] and latest == self._offered else latest))
        self._offered = latest

    def _missing(self) -> str:
        if self._shape.node is None:
            return _("Choose a segmentation or a model.")
        return self.context.runner.missing()

    def _measure(self) -> None:
        with slicer.util.WaitCursor():
            job = self.logic.measureJob(self._shape.node, segment=self._shape.segment)
        self.context.runner.start(_("Measuring"), job, self._results.look_at)
