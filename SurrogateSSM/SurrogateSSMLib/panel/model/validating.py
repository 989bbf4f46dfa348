"""Testing the model on people that are left out, and comparing two groups."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from surrogate_ssm.reports.validation.canvas import FigureFormat
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.validation.groups import levels_of
from SurrogateSSMLib.panel import dialogs
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Choice, Table
from SurrogateSSMLib.scene.vocabulary import for_slicer


class Validating(Section):
    """Validates the model. The results are files, and the scene stays as it is."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, _("Validation"), folded=True)
        self._files = dialogs.Files()
        self._levels: dict[str | None, tuple[str, ...]] = {}
        self._inputs = Table(
            "Inputs",
            [_("Also predict from these together")],
            _("Tick values to test how well they predict the shape together."),
        )
        self.add_row(self._inputs.widget)
        self._patient = self.add_check(
            _("Condition on this patient's values"),
            help=_("For the table and the picture of what remains, in place of typical values."),
        )
        self._full = self.add_check(
            _("Skip nothing to save time"),
            help=_("A large model is otherwise tested on a sample of its people."),
        )
        self._category = self.add_choice(
            _("Compare by:"),
            Choice[str | None](),
            self._offer_groups,
            _("Adds a map of the difference between two groups, and a permutation test."),
        )
        self._groups = [
            self.add_choice(label, Choice[str](), help=_("One of the two groups to compare."))
            for label in (_("Group:"), _("Against:"))
        ]
        self._equal_size = self.add_check(
            _("At equal size"), help=_("Scales every shape to one size before comparing.")
        )
        formats = Choice[FigureFormat]({"svg": _("SVG"), "png": _("PNG, 300 dpi")})
        self._format = self.add_choice(
            _("Figures for a paper:"), formats, help=_("The format of the figures' own files.")
        )
        self.add_buttons(
            Button(
                _("Validate..."),
                self._report,
                _("Writes a report of errors, coverage and effects, and opens it."),
                self._missing,
            ),
            Button(
                _("Files for a paper..."),
                self._export,
                _("Writes the report with its tables, meshes and figures into a folder."),
                self._missing,
            ),
        )
        self._outcome, self._warnings = self.add_note(), self.add_note("warning")

    def adopt(self, model: ShapeModel | None) -> None:
        surrogates = model.surrogates if model and not model.training.summary else {}
        self._inputs.show(
            {name: [model.label(name)] for name in surrogates} if model else {},
            ticked=self._inputs.ticked,
        )
        self._levels = {n: x for n, each in surrogates.items() if len(x := levels_of(each)) > 1}
        self._category.offer(
            {None: _("No comparison")} | {n: model.label(str(n)) for n in self._levels if model}
        )
        self._offer_groups()
        self._outcome.say("")
        self._warnings.say("")

    def refresh(self) -> None:
        comparing = self._category.value is not None
        self._inputs.widget.visible = bool(self._inputs.keys)
        self._patient.visible = bool(self.logic.getDistribution().given)
        self._equal_size.visible = comparing
        self.show_field(self._category.widget, bool(self._levels))
        for group in self._groups:
            self.show_field(group.widget, comparing)

    def _offer_groups(self) -> None:
        levels = self._levels.get(self._category.value, ())
        for place, group in enumerate(self._groups):
            group.offer({level: level for level in levels})
            group.show(levels[place] if levels else None)

    def _missing(self) -> str:
        if self.context.model and self.context.model.training.summary:
            return _("This model does not hold its training shapes.")
        if self._category.value and self._groups[0].value == self._groups[1].value:
            return _("Choose two different groups.")
        return self.context.runner.missing()

    def _report(self) -> None:
        if path := self._files.to_save(_("Validate"), _("Web pages (*.html)"), "validation.html"):
            self._start(path, None)

    def _export(self) -> None:
        if folder := self._files.folder(_("The folder for the files")):
            report = folder / "validation.html"
            question = _("Replace the files of the earlier validation in {path}?")
            if not report.exists() or dialogs.confirm(question.format(path=folder)):
                self._start(report, folder)

    def _start(self, report: Path, folder: Path | None) -> None:
        if not dialogs.installed("matplotlib", _("Drawing the figures")):
            return
        category, ticked = self._category.value, self._inputs.ticked
        given = self.logic.getDistribution().given if self._patient.checked else {}
        job = self.logic.validateJob(
            report,
            export=folder,
            figures=self._format.value or "svg",
            inputs=[ticked] if ticked else [],
            conditions=[given] if given else [],
            compare=category,
            groups=[str(each.value) for each in self._groups] if category else [],
            equalSize=bool(category and self._equal_size.checked),
            full=self._full.checked,
            overwrite=folder is None,  # the file dialog has asked
        )
        self.context.runner.start(
            _("Validating the model"), job, partial(self._show, self.context.model)
        )

    def _show(self, model: ShapeModel | None, found: dict[str, Any]) -> None:
        """Open the report, and state its figures unless the scene has another model by now."""
        lines = [_("Wrote {path}").format(path=found["export"] or found["report"])]
        if model is not None and model is self.context.model:
            if found["coverage95"] is not None:
                held = _("The 95 % intervals hold {share:.1f} % of left-out coordinates.")
                lines.append(held.format(share=100 * found["coverage95"]))
            if test := found["comparison"]:
                apart = _("The groups' means lie {distance:.3g} mm apart; p = {p:.2g}.")
                lines.append(apart.format(distance=test["distance"], p=test["p"]))
            own = [each for each in found["warnings"] if each not in for_slicer(model.warnings)]
            self._warnings.say(*own)
        self._outcome.say(*lines)
        qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(found["report"]))
