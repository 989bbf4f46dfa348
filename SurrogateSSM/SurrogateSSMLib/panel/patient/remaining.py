"""The method, and shapes drawn from those that remain possible."""

from __future__ import annotations

import qt
from slicer.i18n import tr as _

from surrogate_ssm.conditioning.distribution import Method
from surrogate_ssm.conditioning.posterior import Bandwidth
from SurrogateSSMLib.logic.patient import MOST_SAMPLES
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Choice, assign

_SAMPLES = 5


class Remaining(Section):
    """Shows samples and a remaining mode, which follow the values as the mean does."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, _("Other shapes that the values allow"), folded=True)
        methods: dict[tuple[Method, Bandwidth], str] = {
            ("auto", None): _("Automatic"),
            ("gaussian", None): _("Gaussian"),
            ("kde", None): _("Kernel density"),
            ("kde", "each"): _("Kernels, a bandwidth for each value"),
        }
        self._method = self.add_choice(
            _("Method:"),
            Choice(methods),
            self._set_method,
            _("How the shape is predicted from the known values. Automatic suits most models."),
        )
        self._exact = self.add_check(
            _("Meet the measurements exactly"),
            lambda: self.logic.setExact(self._exact.checked),
            _("Moves each shape to the nearest one that has the known lengths and angles."),
        )
        self._mode = self._add_count(
            _("Remaining mode:"), _("Shows the shapes at −2σ and +2σ along this mode.")
        )
        self._samples = self._add_count(_("Samples:"), _("Random shapes that remain possible."))
        self._samples.maximum = MOST_SAMPLES
        self.on(self._mode, "valueChanged(int)", self._show_mode)
        self.on(self._samples, "valueChanged(int)", self._show_samples)
        self.add_buttons(Button(_("Draw samples"), self._draw, _("Draws new random shapes.")))

    def enter(self) -> None:
        self.logic.showMean()
        self.frame_shapes()

    def leave(self) -> None:
        self.logic.showFit()

    def refresh(self) -> None:
        patient, shown = self.logic.getDistribution(), self.logic.getShown()
        self._method.show((patient.method, "each" if patient.bandwidth == "each" else None))
        self._exact.checked = patient.exact
        mode = 0 if shown.mode is None else shown.mode + 1
        assign(self._mode, maximum=len(patient.variances), value=mode)
        assign(self._samples, value=shown.samples)

    def _add_count(self, label: str, help: str) -> qt.QSpinBox:
        box = self.add_field(label, qt.QSpinBox(), help)
        box.specialValueText, box.keyboardTracking = _("None"), False
        return box

    def _set_method(self) -> None:
        method, bandwidth = self._method.value or ("auto", None)
        self.logic.setMethod(method, bandwidth=bandwidth)

    def _show_mode(self) -> None:
        self.logic.showMode(self._mode.value - 1 if self._mode.value else None)

    def _show_samples(self) -> None:
        self.logic.showSamples(self._samples.value, seed=self.logic.getShown().seed)

    def _draw(self) -> None:
        shown = self.logic.getShown()
        self.logic.showSamples(shown.samples or _SAMPLES, seed=shown.seed + 1)
