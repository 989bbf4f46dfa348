"""Opening a model or the example, and what the model is."""

from __future__ import annotations

from pathlib import Path

from slicer.i18n import tr as _

from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows.download import notice
from SurrogateSSMLib.panel import dialogs, views
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import set_visible
from SurrogateSSMLib.scene.model.example import Example
from SurrogateSSMLib.scene.vocabulary import for_slicer


class Opening(Section):
    """Opens a model's file, the example or the public femurs, and describes the scene's model."""

    NEEDS_MODEL = False

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self._files = dialogs.Files()
        self.add_buttons(
            Button(
                _("Open a model..."),
                self._open,
                _("A Statismo or Scalismo model, or a .ssm file, which you can also drop here."),
                context.runner.missing,
            ),
            Button(
                _("Try the example"),
                self._try_example,
                _("Builds a model of synthetic femurs, and adds a simulated CT to try it on."),
                context.runner.missing,
                name="example",
            ),
        )
        self.add_buttons(
            Button(
                _("Download real femurs..."),
                self._download,
                _("Builds a model of 35 public femurs, for non-commercial use."),
                context.runner.missing,
            ),
            Button(
                _("Build from downloaded files..."),
                self._use_copy,
                _("The same without a network, from a folder of the files fetched by hand."),
                context.runner.missing,
            ),
        )
        self._about, self._warnings = self.add_note(), self.add_note("warning")
        self._finding = _Finding(context)
        self.add_row(self._finding.widget)

    def refresh(self) -> None:
        if (model := self.context.model) is None:
            self._about.say(_("The scene has no model yet."))
        else:
            self._about.say(_described(model), model.credit)
        self._warnings.say(*map(for_slicer, model.warnings if model else ()))
        set_visible(self._finding.widget, bool(model) and self.logic.getIDsPlace() == "missing")

    def _open(self) -> None:
        path = self._files.to_open(_("Open a model"), dialogs.model_kinds())
        if path and dialogs.has_model_format(path) and self.may_replace_model():
            self.logic.loadModel(path)
            views.frame(self.logic.showMean())

    def _download(self, source: Path | None = None) -> None:
        question = _("{notice}\n\nBuild this model?").format(notice=notice())
        agreed = dialogs.confirm(question) and self.may_replace_model()
        if agreed and dialogs.installed("openpyxl", _("Reading their table")):
            job = self.logic.downloadJob(source=source)
            self.context.runner.start(_("Fetching the femurs"), job, lambda _m: self.frame_shapes())

    def _use_copy(self) -> None:
        if folder := self._files.folder(_("The folder that holds Bones and ManualLandmarks")):
            self._download(folder)

    def _try_example(self) -> None:
        if self.may_replace_model():
            self.context.runner.start(_("Making the example"), self.logic.exampleJob(), self._show)

    def _show(self, example: Example) -> None:
        self.logic.setFitInputs(volume=example.volumeNode)
        views.show_image(example.volumeNode)
        views.frame(self.logic.showMean())


class _Finding(Section):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.add_note("hint").say(
            _("The model's file is not at hand, so its training shapes are numbered, not named.")
        )
        help = _("Takes the IDs from the file. The patient's entries stay.")
        self.add_buttons(Button(_("Find its file..."), self._find, help))

    def _find(self) -> None:
        if path := dialogs.Files().to_open(_("The model's file"), _("Shape models (*.ssm)")):
            self.logic.findModelFile(path)


def _described(model: ShapeModel) -> str:
    built = _("{shapes} shapes of {people} people, {vertices} vertices, {modes} modes.")
    imported = _("An imported model: {vertices} vertices, {modes} modes.")
    return (built if model.training.count else imported).format(
        shapes=model.training.count,
        people=model.training.people_count,
        vertices=len(model.space.mean),
        modes=len(model.variances),
    )
