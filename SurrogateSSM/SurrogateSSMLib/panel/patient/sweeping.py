"""One surrogate run through its range."""

from __future__ import annotations

from slicer.i18n import tr as _

from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Choice


class Sweeping(Section):
    """Sweeps one surrogate through its range, while the other values stay as they are known."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, _("Sweep a value"), folded=True)
        self._name = self.add_choice(
            _("Sweep:"), Choice[str](), help=_("The value that runs through its range.")
        )
        self.add_buttons(
            Button(
                _("Make a sequence"),
                lambda: self.logic.sweep(str(self._name.value)),
                _("The expected shape over this value's range, or once round its period."),
                lambda: "" if self._name.value else _("The model has nothing to sweep."),
            )
        )

    def adopt(self, model: ShapeModel | None) -> None:
        self._name.offer({name: model.label(name) for name in model.surrogates} if model else {})
