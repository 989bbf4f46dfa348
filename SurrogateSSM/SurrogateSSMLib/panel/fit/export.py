"""Writing a patient's results to files."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from SurrogateSSMLib.panel import dialogs, icons
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.fit.pointing import Pointing
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Choice, Note
from SurrogateSSMLib.panel.wording import out_of_date


class Writer:
    """Asks where to write a file, writes it, and says so in a note."""

    def __init__(self, section: Section, note: Note) -> None:
        self._logic, self._note, self._files = section.logic, note, dialogs.Files()

    def write(self, write: Callable[[Path], None], kinds: str, name: str) -> Path | None:
        """The suggested name has the side in it, so that one side's file is not the other's."""
        if side := self._logic.getSide():
            name = name.replace(".", f"-{side}.", 1)
        if path := self._files.to_save(_("Export"), kinds, name):
            with slicer.util.WaitCursor():
                write(path)
            self._note.say(_("Wrote {path}").format(path=path))
        return path

    def report(self) -> None:
        """Write the report, and open it."""
        if path := self.write(self._logic.exportReport, _("Web pages (*.html)"), "report.html"):
            qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))


class Export(Section):
    """Saves a shape, the transform, and the table and report of the result, which it names."""

    def __init__(self, context: PanelContext, pointing: Pointing) -> None:
        super().__init__(context, _("Export"), folded=True)
        self._pointing, self._written = pointing, Note("hint")
        self._writer = Writer(self, self._written)
        self._subject, self._stale = self.add_note(), self.add_note("warning")
        self.add_buttons(
            Button(_("Report..."), self._writer.report, _("A page with predicted values marked.")),
            Button(_("Table..."), self._table, _("Each measurement with its interval and status.")),
            Button(
                _("Transform..."),
                self._transform,
                _("From the model's mean to the patient."),
                lambda: "" if self.logic.getFit() else _("A transform needs a fit."),
            ),
        )
        help = _("Any of the shapes that this module has made.")
        self._shape = self.add_choice(_("Shape:"), Choice[str](), help=help)
        self.add_buttons(
            Button(
                _("Shape..."),
                self._write_shape,
                _("The chosen shape, exactly where and as it is shown."),
                lambda: "" if self._shape.value else _("No shape is shown."),
                icon=icons.SAVE,
            ),
        )
        self.add_row(self._written.widget)
        self._first: object = None

    def refresh(self) -> None:
        result, shapes = self.logic.getResult() or self._pointing.preview, self.logic.getShapes()
        if result.evidence:
            subject = _("The report and the table are of the result from {evidence}.")
            self._subject.say(subject.format(evidence=", ".join(result.evidence)))
        else:
            self._subject.say(_("The report and the table hold what the known values predict."))
        self._stale.say(out_of_date(self.logic))
        if (first := [node.GetID() for node in shapes[:1]]) != self._first:
            self._first = first  # a new result, or the other side's, takes the place of the choice
            self._shape.offer({})
            self._written.say("")
        self._shape.offer({node.GetID(): node.GetName() for node in shapes})

    def _table(self) -> None:
        self._writer.write(self.logic.exportTable, _("Tables (*.csv *.tsv)"), "measurements.csv")

    def _transform(self) -> None:
        self._writer.write(self.logic.exportTransform, _("Transforms (*.h5)"), "transform.h5")

    def _write_shape(self) -> None:
        write = partial(self.logic.exportShape, slicer.mrmlScene.GetNodeByID(self._shape.value))
        self._writer.write(write, _("Surfaces (*.ply *.stl *.obj *.vtp *.vtk)"), "shape.ply")
