"""The model's own modes of variation, and keeping fewer of them."""

from __future__ import annotations

from contextlib import suppress

import ctk
import qt
from slicer.i18n import tr as _

from surrogate_ssm.errors import InputError
from surrogate_ssm.model.bases import obstacle
from surrogate_ssm.model.space import Basis
from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.panel import dialogs, views
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Choice, assign
from SurrogateSSMLib.scene.model.exploration import BROWSED, browsed_modes

_LIMIT = 3.0


class Modes(Section):
    """A slider for each of the first modes, in standard deviations."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, _("Explore the modes"), folded=True)
        self._names: dict[Basis, str] = {
            "pca": _("Principal (PCA)"),
            "varimax": _("Local (varimax)"),
            "ica": _("Independent (ICA)"),
            "anatomy": _("Keeping the measurements"),
        }
        self._kind = self.add_choice(
            _("Kind of modes:"),
            Choice[Basis](),
            self._choose,
            _("A mode is one way in which the shapes differ."),
        )
        self._sliders = [self._add_slider(number) for number in range(1, BROWSED + 1)]
        self._count = 0
        self._described: Basis | None = None
        self.add_buttons(Button(_("Back to the mean"), self._reset, _("Sets all sliders to zero.")))
        self._chart = views.ChartView()
        help = _("Charts each principal mode's share of the variance, until you move a mode.")
        self._plotted = self.add_check(_("Variance plot"), self._plot, help)
        self._kept = self.add_field(
            _("Modes to keep:"), qt.QSpinBox(), _("Fewer modes make a smaller and stiffer model.")
        )
        self._kept.minimum = 1
        self.add_buttons(
            Button(
                _("Reduce the model"),
                self._reduce,
                _("Keeps only so many modes of the kind chosen."),
                context.runner.missing,
            )
        )
        self._note = self.add_note("hint")

    def adopt(self, model: ShapeModel | None) -> None:
        modes = len(model.variances) if model else 0
        self._count, self._described = min(modes, BROWSED), None
        for index, slider in enumerate(self._sliders):
            self.show_field(slider, index < self._count)
        self._kind.offer({b: x for b, x in self._names.items() if model and not obstacle(model, b)})
        self._note.say()
        if not model:
            self._chart.close()
        else:
            self._kept.maximum = max(modes, len(model.training.records) - 1)
            self._kept.value = modes
            if reduction := model.space.reduction:
                text = _("Modes kept: {count}. Their kind: {kind}.")
                self._note.say(text.format(count=modes, kind=self._names[reduction.basis]))

    def leave(self) -> None:
        self._reset()
        self._chart.close()

    def refresh(self) -> None:
        assign(self._plotted, checked=self._chart.is_open)
        self._kind.show(self.logic.getModeBasis() or self._basis)
        weights = self.logic.getModeWeights() or [0.0] * BROWSED
        for slider, weight in zip(self._sliders, weights, strict=False):
            assign(slider, value=weight)
        if self.context.model and self._described != self._basis:
            with suppress(InputError):  # a saved scene may ask for ICA before it is installed
                self._describe(self.context.model)

    @property
    def _basis(self) -> Basis:
        return self._kind.value or "pca"

    def _describe(self, model: ShapeModel) -> None:
        for slider, mode in zip(self._sliders, browsed_modes(model, self._basis), strict=False):
            share = (mode**2).sum() / model.space.pca.total_variance
            slider.toolTip = _("{share:.1%} of the variance").format(share=share)
        self._described = self._basis

    def _add_slider(self, number: int) -> ctk.ctkSliderWidget:
        slider = self.add_field(
            _("Mode {number}:").format(number=number),
            ctk.ctkSliderWidget(),
            _("Moves the mean along this mode, in standard deviations."),
        )
        slider.decimals, slider.suffix = 1, " σ"
        slider.minimum, slider.maximum = -_LIMIT, _LIMIT
        slider.singleStep, slider.pageStep = 0.1, 1.0
        self.on(slider, "valueChanged(double)", self._move)
        return slider

    def _is_usable(self) -> bool:
        """Whether the chosen basis works, after any offer to install.

        If not, PCA takes its place.
        """
        if self._basis != "ica" or dialogs.installed("scikit-learn", _("ICA"), "sklearn"):
            return True
        self._kind.show("pca")
        self._reset()
        return False

    def _reset(self) -> None:
        self.logic.setModeWeights(None)

    def _choose(self) -> None:
        self._reset()
        self._is_usable()

    def _move(self) -> None:
        self._chart.close()
        if not self._is_usable():
            return
        is_new = self.logic.getModeWeights() is None
        weights = [each.value for each in self._sliders[: self._count]]
        shape = self.logic.setModeWeights(weights, self._basis)
        if is_new:
            views.frame(shape)

    def _plot(self) -> None:
        if self._plotted.checked:
            self._chart.show(self.logic.showVariancePlot())
        else:
            self._chart.close()

    def _reduce(self) -> None:
        for_good = self.context.model and self.context.model.training.summary
        question = _("This model holds no training shapes, so dropped modes are lost. Go on?")
        if self._is_usable() and (not for_good or dialogs.confirm(question)):
            job = self.logic.reduceJob(self._kept.value, self._basis)
            self.context.runner.start(_("Reducing the model"), job, lambda _model: self._reset())
