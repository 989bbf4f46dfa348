"""Adding the model of another organ as a part."""

from __future__ import annotations

import qt
from slicer.i18n import tr as _

from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.panel import dialogs
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.section import Button, Section


class Combining(Section):
    """Adds another organ as a part, which is named after its file unless the user names it."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, _("Add another organ"), folded=True)
        self._files, self._parts = dialogs.Files(), self.add_note()
        self._own = self.add_field(
            _("This organ:"), qt.QLineEdit(), _("A name for this model's part, such as femur.")
        )
        self._other = self.add_field(
            _("Other organ:"), qt.QLineEdit(), _("A name for the new part. By default, its file's.")
        )
        self.on(self._own, "textEdited(QString)")
        help = _("Joins a model of the same people's other organ, so that one predicts the other.")
        self.add_buttons(Button(_("Add its model..."), self._add, help, self._missing))

    def adopt(self, model: ShapeModel | None) -> None:
        self._own.text = self._other.text = ""

    def refresh(self) -> None:
        parts = self.context.model.parts if self.context.model else {}
        self._parts.say(_("Parts: {names}.").format(names=", ".join(parts)) if parts else "")
        self.show_field(self._own, not parts)

    def _missing(self) -> str:
        model = self.context.model
        if model is None or model.training.summary:
            return _("Only a model that holds its training shapes can take another organ.")
        if not (model.parts or self._own.text.strip()):
            return _("Name this organ first.")
        return self.context.runner.missing()

    def _add(self) -> None:
        path = self._files.to_open(_("The other organ's model"), _("Shape models (*.ssm)"))
        if path and self.may_replace_model():
            name = self._other.text.strip() or path.stem
            job = self.logic.addPartJob(path, name, ownName=self._own.text.strip())
            self.context.runner.start(_("Combining"), job, lambda _model: self.frame_shapes())
