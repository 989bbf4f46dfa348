"""Step 5: writing files."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from SurrogateSSMLib.panel import dialogs
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.fit.pointing import Pointing
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Choice
from SurrogateSSMLib.panel.wording import out_of_date


class Export(Section):
    """Saves the model, a shape, and the table and report of the last result, which it names."""

    def __init__(self, context: PanelContext, pointing: Pointing) -> None:
        super().__init__(context)
        self._files, self._pointing = dialogs.Files(), pointing
        self._subject, self._stale = self.add_note(), self.add_note("warning")
        self.add_buttons(
            Button(_("Report..."), self._report, _("One page, with predicted values marked.")),
            Button(_("Table..."), self._table, _("Each measurement with its interval and status.")),
            Button(
                _("Transform..."),
                self._transform,
                _("From the model's mean to the patient."),
                lambda: "" if self.logic.getFit() else _("A transform needs a fit."),
            ),
        )
        self._shape = self.add_choice(_("Shape:"), Choice[str]())
        self.add_buttons(
            Button(
                _("Shape..."),
                self._write_shape,
                _("The chosen shape, exactly where and as it is shown."),
                lambda: "" if self._shape.value else _("No shape is shown."),
            ),
        )
        contents = {
            "whole": _("With every training shape, ID and row"),
            "share": _("Without individuals, to share"),
            "conditional": _("The shapes that remain for this patient"),
        }
        self._content = self.add_choice(_("Model:"), Choice(contents))
        help = _("A .ssm file, or for Statismo and Scalismo a .h5 or .h5.json file.")
        self.add_buttons(Button(_("Model file..."), self._model, help))
        self._written = self.add_note("hint")

    def enter(self) -> None:
        self._shape.offer({})  # so that the last result's shape comes first
        self._written.say("")

    def refresh(self) -> None:
        result = self.logic.getResult() or self._pointing.preview
        if result.evidence:
            subject = _("The report and the table are of the result from {evidence}.")
            self._subject.say(subject.format(evidence=", ".join(result.evidence)))
        else:
            self._subject.say(_("The report and the table hold what the known values predict."))
        self._stale.say(out_of_date(self.logic))
        self._shape.offer({node.GetID(): node.GetName() for node in self.logic.getShapes()})

    def _report(self) -> None:
        if path := self._write(self.logic.exportReport, _("Web pages (*.html)"), "report.html"):
            qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))

    def _table(self) -> None:
        self._write(self.logic.exportTable, _("Tables (*.csv *.tsv)"), "measurements.csv")

    def _transform(self) -> None:
        self._write(self.logic.exportTransform, _("Transforms (*.h5)"), "transform.h5")

    def _write_shape(self) -> None:
        write = partial(self.logic.exportShape, slicer.mrmlScene.GetNodeByID(self._shape.value))
        self._write(write, _("Surfaces (*.ply *.stl *.obj *.vtp *.vtk)"), "shape.ply")

    def _model(self) -> None:
        path = self._files.to_save(_("Export"), dialogs.model_kinds(), "model.ssm")
        if path and dialogs.has_model_format(path):
            share, conditional = (self._content.value == each for each in ("share", "conditional"))
            with slicer.util.WaitCursor():
                lacks = self.logic.exportModel(path, share=share, conditional=conditional)
            self._written.say(_("Wrote {path}").format(path=path), *lacks)

    def _write(self, write: Callable[[Path], None], kinds: str, name: str) -> Path | None:
        if path := self._files.to_save(_("Export"), kinds, name):
            with slicer.util.WaitCursor():
                write(path)
            self._written.say(_("Wrote {path}").format(path=path))
        return path
