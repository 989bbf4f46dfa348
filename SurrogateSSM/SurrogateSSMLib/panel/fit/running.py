"""Fitting, correcting, and going on in Segment Editor."""

from __future__ import annotations

import slicer
from slicer.i18n import tr as _

from SurrogateSSMLib.panel import views
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.fit.findings import FindingsView
from SurrogateSSMLib.panel.fit.pointing import Pointing
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.wording import known_values, out_of_date
from SurrogateSSMLib.scene.nodes.markups import CORRECTION


class Fitting(Section):
    """Runs the fit, and lists the findings of the preview while it is shown, or else the fit's."""

    def __init__(self, context: PanelContext, pointing: Pointing) -> None:
        super().__init__(context)
        self._pointing, self._also = pointing, self.add_note()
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
        self._stale = self.add_note("warning")
        self._findings = FindingsView(self, "Results")

    def refresh(self) -> None:
        preview, fit, inputs = (
            self._pointing.preview,
            self.logic.getFit(),
            self.logic.getFitInputs(),
        )
        folded = filter(None, (inputs.secondVolume, inputs.points, inputs.surface))
        also = [*known_values(self.logic.getRows()), *(f"'{node.GetName()}'" for node in folded)]
        self._also.say(_("Also uses: {inputs}.").format(inputs=", ".join(also)) if also else "")
        self._stale.say(out_of_date(self.logic))
        if inputs.showPreview and not preview.message:
            self._findings.show(preview, _("From the points, not yet from the image."))
        elif fit:
            title = _("Fitted to {evidence}. {share:.0f} % of the surface was observed.")
            evidence = ", ".join(fit.evidence)
            self._findings.show(fit, title.format(evidence=evidence, share=100 * fit.shareSeen))
        else:
            self._findings.show(None)

    def _missing(self) -> str:
        inputs, model = self.logic.getFitInputs(), self.context.model
        learned = inputs.volumes and model and model.appearance
        if not (learned or inputs.surface or any(map(views.placed, inputs.pointLists))):
            return _("To fit, place landmarks or give a partial bone.")
        return self.context.runner.missing()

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
        self.context.runner.start(_("Fitting"), job, lambda fit: views.frame(fit.surfaceNode))

    def _edit(self) -> None:
        if fit := self.logic.getFit():
            self._pointing.leave()
            views.edit_segment(fit.segments[0])
