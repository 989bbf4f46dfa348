"""Fitting, correcting, and going on in Segment Editor."""

from __future__ import annotations

import slicer
from slicer.i18n import tr as _

from SurrogateSSMLib.panel import views
from SurrogateSSMLib.panel.desk import Desk
from SurrogateSSMLib.panel.fit.findings import FindingsView
from SurrogateSSMLib.panel.fit.pointing import Pointing
from SurrogateSSMLib.panel.part import Button, Part
from SurrogateSSMLib.scene.evidence import CORRECTION


class Fitting(Part):
    """The table is of the shape in the views: the preview while that is shown, and else the fit."""

    def __init__(self, desk: Desk, pointing: Pointing) -> None:
        super().__init__(desk)
        self._pointing = pointing
        self.add_buttons(
            Button(
                _("Fit"), self._fit, _("Fits to all inputs and known values."), self._missing, "fit"
            ),
            Button(
                _("Correct"),
                lambda: pointing.ask(CORRECTION),
                _("Click the true surface where the fit misses it, and fit again."),
                self._unfitted,
            ),
            Button(
                _("Open in Segment Editor"),
                self._edit,
                _("A segment that you edit is never overwritten."),
                self._no_segment,
            ),
        )
        self._findings = FindingsView(self, "Results")

    def refresh(self) -> None:
        preview, fit = self._pointing.preview, self.logic.getFit()
        if self.logic.getFitInputs().showPreview and not preview.message:
            self._findings.show(preview, _("From the points alone."))
        elif fit:
            title = _("The fit saw {share:.0f} % of the surface.")
            self._findings.show(fit, title.format(share=100 * fit.shareSeen))
        else:
            self._findings.show(None)

    def _missing(self) -> str:
        inputs, model = self.logic.getFitInputs(), self.desk.model
        learned = inputs.volumes and model and model.appearance
        if not (learned or inputs.surface or any(map(views.placed, inputs.pointLists))):
            return _("To fit, place landmarks or give a partial bone.")
        return self.desk.runner.missing()

    def _unfitted(self) -> str:
        return "" if self.logic.getFit() else _("There is no fit yet.")

    def _no_segment(self) -> str:
        fit = self.logic.getFit()
        return (
            _("Only a fit to an image has a segment.")
            if fit and not fit.segments
            else self._unfitted()
        )

    def _fit(self) -> None:
        self._pointing.leave()
        with slicer.util.WaitCursor():
            job = self.logic.fitJob(**self.logic.getFitInputs().arguments)
        self.desk.runner.start(_("Fitting"), job, lambda fit: views.frame(fit.surfaceNode))

    def _edit(self) -> None:
        if fit := self.logic.getFit():
            self._pointing.leave()
            views.edit_segment(fit.segments[0])
