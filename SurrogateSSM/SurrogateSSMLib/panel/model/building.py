"""The inputs of a build."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import qt
import slicer
from slicer.i18n import tr as _

from surrogate_ssm.cli.options import named_values
from surrogate_ssm.correspondence.population import MOST_VERTICES
from surrogate_ssm.diagnostics import Option
from surrogate_ssm.errors import InputError
from surrogate_ssm.io.tables.files import WORKBOOK_SUFFIXES
from SurrogateSSMLib.jobs.job import Job
from SurrogateSSMLib.panel import dialogs, views
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.model.matches import Matches
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Choice, node_box, path_box, path_in

T = TypeVar("T")


class Building(Section):
    """Builds a model, and calls ``built`` once that is in the scene."""

    NEEDS_MODEL = False

    def __init__(self, context: PanelContext, built: Callable[[], None]) -> None:
        super().__init__(context, _("Build a model"), folded=True)
        self._built = built
        self._folder = self.add_field(
            _("Folder of shapes:"),
            path_box(folder=True),
            _("Surfaces, label maps or point sets, or a folder of them for each person."),
        )
        self._nodes = self.add_field(
            _("Or nodes:"),
            node_box("vtkMRMLModelNode", "vtkMRMLSegmentationNode", several=True),
            _("Each model, and each segment of a segmentation, is one shape."),
        )
        self.on(self._folder, "currentPathChanged(QString)")
        self.on(self._nodes, "checkedNodesChanged()")
        self._table_file = self.add_field(
            _("Table file:"), path_box(), _("Patient variables, with a column of the shapes' IDs.")
        )
        self._table_node = self.add_nodes(
            _("Or table node:"),
            ["vtkMRMLTableNode"],
            help=_("The same table, if it is loaded in Slicer."),
        )
        self._landmarks = self.add_field(
            _("Landmarks:"), path_box(), _("A file of points on some of the shapes. Optional.")
        )
        self._more = _Options(context)
        self.add_row(self._more.widget)
        help = _("The panel stays usable while the model is built.")
        self.add_buttons(
            Button(
                _("Check"),
                self._check,
                _("Reads every file, and shows whose each shape is, without building."),
                self._missing,
            ),
            Button(_("Build"), self._build, help, self._missing),
        )
        self._matches = Matches(context)
        self.add_row(self._matches.widget)
        for box in (self._table_file, self._landmarks):
            self.on(box, "currentPathChanged(QString)")

    def refresh(self) -> None:
        self._matches.hide_unless(self._chosen())

    def _chosen(self) -> tuple[object, ...]:
        """Return the inputs that decide how shapes are matched to rows."""
        paths = map(path_in, (self._folder, self._table_file, self._landmarks))
        return (
            *paths,
            *self._nodes.checkedNodes(),
            self._table_node.currentNode(),
            self._more.kept,
        )

    def _missing(self) -> str:
        if not (path_in(self._folder) or self._nodes.checkedNodes()):
            return _("Choose a folder of shapes, or nodes.")
        if path_in(self._table_file) and self._table_node.currentNode():
            return _("Choose a table file or a table node, not both.")
        return self.context.runner.missing()

    def _check(self) -> None:
        if self._readable():
            show = partial(self._matches.show, self._chosen())
            self.context.runner.start(_("Checking the files"), self._job(self.logic.checkJob), show)

    def _build(self) -> None:
        if self._readable() and self.may_replace_model():
            job = self._job(self.logic.buildJob)
            self.context.runner.start(_("Building the model"), job, lambda _model: self._show())

    def _readable(self) -> bool:
        suffixes = {
            Path(path_in(box)).suffix.lower() for box in (self._table_file, self._landmarks)
        }
        return dialogs.has_model_format(Path(self._more.arguments()["template"])) and (
            suffixes.isdisjoint(WORKBOOK_SUFFIXES)
            or dialogs.installed("openpyxl", _("Reading an Excel workbook"))
        )

    def _job(self, make: Callable[..., Job[T]]) -> Job[T]:
        with slicer.util.WaitCursor():
            return make(
                [*filter(None, [path_in(self._folder)]), *self._nodes.checkedNodes()],
                table=path_in(self._table_file) or self._table_node.currentNode(),
                landmarks=path_in(self._landmarks),
                **self._more.arguments(),
            )

    def _show(self) -> None:
        self.widget.collapsed = True
        views.frame(self.logic.showMean())
        self._built()


class _Options(Section):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, _("Options"), folded=True)
        self._labels = self.add_field(
            _("Labels:"), qt.QLineEdit(), _("The organ's values in label maps, such as 1, 2.")
        )
        self._segment = self.add_field(
            _("Segment:"), qt.QLineEdit(), _("The organ's name in segmentations.")
        )
        self._template = self.add_field(
            _("Template:"), path_box(), _("A mesh, or a model whose landmarks are taken over.")
        )
        self._images = self.add_field(
            _("Images:"),
            path_box(folder=True),
            _("An image for each shape, to learn its appearance. Bone in CT needs none."),
        )
        self._periodic = self.add_field(
            _("Periodic:"), qt.QLineEdit(), _("A column and its period, such as phase=100.")
        )
        self._keep = self.add_field(
            _("Keep:"),
            qt.QLineEdit(),
            _("The IDs of shapes that would be left out, such as copies. Or type all."),
        )
        self.on(self._keep, "textEdited(QString)")
        self._vertices = self.add_field(
            _("Vertices:"), qt.QSpinBox(), _("How many points the model's mesh has.")
        )
        self._vertices.maximum, self._vertices.singleStep = MOST_VERTICES, 1000
        self._vertices.specialValueText = _("Automatic")
        methods = {
            "auto": _("Automatic"),
            "surface": _("Fit the surfaces"),
            "demons": _("Diffeomorphic demons (slow)"),
            "given": _("Already in correspondence"),
        }
        alignments = {"rigid": _("Keep size"), "similarity": _("Remove size"), "none": _("None")}
        sides = {None: _("From landmarks or names"), "left": _("Left"), "right": _("Right")}
        cuts = {
            "auto": _("Leave out, or if all are, trim"),
            "trim": _("Trim all to the shared part"),
            "keep": _("Keep as they are"),
        }
        self._choices: dict[str, Choice[Any]] = {
            "correspondence": self.add_choice(
                _("Correspondence:"),
                Choice(methods),
                help=_("How the same spot is found on every shape."),
            ),
            "align": self.add_choice(
                _("Alignment:"),
                Choice(alignments),
                help=_("Whether differences in size are part of the model."),
            ),
            "side": self.add_choice(_("Side:"), Choice(sides), help=_("The model's own side.")),
            "cut": self.add_choice(
                _("Cut shapes:"), Choice(cuts), help=_("Those that end at the edge of a scan.")
            ),
        }

    @property
    def kept(self) -> list[str]:
        return [each.strip() for each in re.split("[,;]", self._keep.text) if each.strip()]

    def arguments(self) -> dict[str, Any]:
        labels = re.findall(r"[^\s,;]+", self._labels.text)
        if not all(map(str.isdecimal, labels)):
            advice = _("Labels are whole numbers, such as 1, 2, and not '{text}'.")
            raise InputError(advice.format(text=self._labels.text))
        return {
            "labels": [*map(int, labels)],
            "segments": self._segment.text.strip() or (),
            "template": path_in(self._template),
            "images": path_in(self._images),
            "periodic": named_values(
                re.findall(r"[^;]*\S[^;]*", self._periodic.text), Option("periodic")
            ),
            "keep": self.kept,
            "vertices": self._vertices.value or None,
            **{name: choice.value for name, choice in self._choices.items()},
        }
