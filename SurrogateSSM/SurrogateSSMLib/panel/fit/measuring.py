"""Measuring a segment or a model, such as a fit that the user has edited."""

from __future__ import annotations

import slicer
from slicer.i18n import tr as _

from SurrogateSSMLib.panel import views
from SurrogateSSMLib.panel.desk import Desk
from SurrogateSSMLib.panel.fit.findings import FindingsView
from SurrogateSSMLib.panel.fit.shape_choice import ShapeChoice
from SurrogateSSMLib.panel.part import Button, Part


class Measuring(Part):
    """Until the user chooses a shape, it offers the segment of the last fit."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, _("Measure a segment or model"), folded=True)
        self._shape = ShapeChoice(self, _("Shape:"), _("Whole or cut, as it is now."))
        help = _("Finds the model's landmarks on the shape, and measures it.")
        self.add_buttons(Button(_("Measure"), self._measure, help, self._missing))
        self._findings = FindingsView(self, "Measured")

    def watched(self) -> list[slicer.vtkMRMLNode | None]:
        return [self._shape.node]

    def refresh(self) -> None:
        node, segment = self._shape.node, self._shape.segment
        if node is None and (fit := self.logic.getFit()) and fit.segments:
            node, segment, _volume = fit.segments[0]
        self._shape.show(node, segment)
        measured = self.logic.getMeasured()
        title = _("Of {shape}.").format(shape=measured.evidence[0]) if measured else ""
        self._findings.show(measured, title)

    def _missing(self) -> str:
        if self._shape.node is None:
            return _("Choose a segmentation or a model.")
        return self.desk.runner.missing()

    def _measure(self) -> None:
        with slicer.util.WaitCursor():
            job = self.logic.measureJob(self._shape.node, segment=self._shape.segment)
        self.desk.runner.start(_("Measuring"), job, lambda found: views.frame(found.surfaceNode))
