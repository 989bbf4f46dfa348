"""The model's own modes of variation."""

from __future__ import annotations

import ctk
from slicer.i18n import tr as _

from surrogate_ssm.model.shape_model import ShapeModel
from SurrogateSSMLib.panel import views
from SurrogateSSMLib.panel.desk import Desk
from SurrogateSSMLib.panel.part import Button, Part

_SLIDERS, _LIMIT = 8, 3.0


class Modes(Part):
    """A slider for each of the first modes, in standard deviations."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, _("Explore the modes"), folded=True)
        self._sliders = [self._add_slider(number) for number in range(1, _SLIDERS + 1)]
        self._count = 0
        self.add_buttons(
            Button(_("Back to the mean"), self.leave, _("Sets all sliders to zero.")),
            Button(_("Variance plot"), self._plot, _("Each mode's share of the variation.")),
        )

    def adopt(self, model: ShapeModel | None) -> None:
        shares = [*model.variances[:_SLIDERS] / model.space.pca.total_variance] if model else []
        self._count = len(shares)
        for index, slider in enumerate(self._sliders):
            self.show_field(slider, index < self._count)
        for slider, share in zip(self._sliders, shares, strict=False):
            slider.toolTip = _("{share:.1%} of the variance").format(share=share)

    def leave(self) -> None:
        self.logic.setModeWeights(None)

    def refresh(self) -> None:
        weights = self.logic.getModeWeights() or [0.0] * _SLIDERS
        for slider, weight in zip(self._sliders, weights, strict=False):
            slider.value = weight

    def _add_slider(self, number: int) -> ctk.ctkSliderWidget:
        slider = self.add_field(_("Mode {number}:").format(number=number), ctk.ctkSliderWidget())
        slider.decimals, slider.suffix = 1, " σ"
        slider.minimum, slider.maximum = -_LIMIT, _LIMIT
        slider.singleStep, slider.pageStep = 0.1, 1.0
        self.on(slider, "valueChanged(double)", self._move)
        return slider

    def _move(self) -> None:
        replaces_a_training_shape = self.logic.getShownTrainingShape() is not None
        shape = self.logic.setModeWeights([each.value for each in self._sliders[: self._count]])
        if replaces_a_training_shape:
            views.frame(shape)

    def _plot(self) -> None:
        views.show_chart(self.logic.showVariancePlot())
