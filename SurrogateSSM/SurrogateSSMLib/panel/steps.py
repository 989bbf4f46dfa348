"""The five steps, of which one is open at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import ctk
import qt
import slicer
from slicer.i18n import tr as _

from surrogate_ssm.errors import InputError
from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.logic import SurrogateSSMLogic
from SurrogateSSMLib.panel import dialogs, views
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.export import Export
from SurrogateSSMLib.panel.fit.inputs import Images, MoreInputs
from SurrogateSSMLib.panel.fit.measuring import Measuring
from SurrogateSSMLib.panel.fit.pointing import Pointing
from SurrogateSSMLib.panel.fit.predicting import Predicting
from SurrogateSSMLib.panel.fit.reconstructing import Reconstructing
from SurrogateSSMLib.panel.fit.running import Fitting
from SurrogateSSMLib.panel.fit.tracking import Tracking
from SurrogateSSMLib.panel.measurements.defining import Defining
from SurrogateSSMLib.panel.measurements.landmarks import Landmarks
from SurrogateSSMLib.panel.measurements.listing import Listing
from SurrogateSSMLib.panel.model.building import Building
from SurrogateSSMLib.panel.model.combining import Combining
from SurrogateSSMLib.panel.model.modes import Modes
from SurrogateSSMLib.panel.model.opening import Opening
from SurrogateSSMLib.panel.model.quality import Quality
from SurrogateSSMLib.panel.model.validating import Validating
from SurrogateSSMLib.panel.patient.errors import Errors
from SurrogateSSMLib.panel.patient.following import Following
from SurrogateSSMLib.panel.patient.remaining import Remaining
from SurrogateSSMLib.panel.patient.sweeping import Sweeping
from SurrogateSSMLib.panel.patient.values import Values
from SurrogateSSMLib.panel.player import Player
from SurrogateSSMLib.panel.section import Section
from SurrogateSSMLib.panel.widgets import Note, set_visible
from SurrogateSSMLib.scene.vocabulary import for_slicer


class Step:
    """A step that folds. Without a model it shows only the sections that need none."""

    def __init__(self, title: str, sections: Sequence[Section]) -> None:
        self.sections, self.widget, self._note = sections, ctk.ctkCollapsibleButton(), Note("hint")
        self.widget.text = title
        layout = qt.QVBoxLayout(self.widget)
        for widget in (self._note.widget, *(section.widget for section in sections)):
            layout.addWidget(widget)
        self.widget.collapsed = True

    def usable(self, model: ShapeModel | None) -> list[Section]:
        """The sections that can work now."""
        return [section for section in self.sections if model or not section.NEEDS_MODEL]

    def refresh(self, model: ShapeModel | None) -> None:
        """Show the logic's state."""
        usable = self.usable(model)
        self._note.say("" if usable else _("Open or build a model first."))
        for section in self.sections:
            set_visible(section.widget, section in usable)
        for section in usable:
            section.refresh()
            section.enable_buttons()


class Panel:
    """Fills a layout, and keeps it in line with the scene until it is closed."""

    def __init__(self, layout: qt.QVBoxLayout, logic: SurrogateSSMLogic) -> None:
        self.context = context = PanelContext(logic, self._update)
        quality, pointing = Quality(context), Pointing(context)
        steps: dict[str, list[Section]] = {
            _("1. Model"): [
                Opening(context),
                Building(context, quality.open),
                quality,
                Modes(context),
                Validating(context),
                Combining(context),
            ],
            _("2. Measurements"): [Landmarks(context), Listing(context), Defining(context)],
            _("3. Patient"): [
                Values(context),
                Errors(context),
                Following(context),
                Remaining(context),
                Sweeping(context),
                Player(context),
            ],
            _("4. Fit to image"): [
                Images(context),
                pointing,
                MoreInputs(context),
                Fitting(context, pointing),
                Measuring(context),
                Reconstructing(context),
                Predicting(context),
                Tracking(context),
                Player(context),
            ],
            _("5. Export"): [Export(context, pointing)],
        }
        self.steps = [Step(title, sections) for title, sections in steps.items()]
        self._open: Step | None = self.steps[0]
        self._notice = Note("warning")
        self.steps[0].widget.collapsed = False
        for widget in (context.runner.widget, self._notice.widget, *(s.widget for s in self.steps)):
            layout.addWidget(widget)
        layout.addStretch(1)
        for step in self.steps:
            step.widget.connect("contentsCollapsed(bool)", context.slot(partial(self._turn, step)))
        context.update()

    def close(self) -> None:
        """End any work, and leave no observer behind."""
        self.context.close()

    def _turn(self, step: Step) -> None:
        """React to a step's opening or closing. What the views show goes with the open one."""
        if step.widget.collapsed == (step is not self._open):
            return
        left, self._open = self._open, None if step.widget.collapsed else step
        views.stop_placing()
        if left:
            left.widget.collapsed = True
            for section in left.usable(self.context.model):
                section.leave()
        for section in self._open.usable(self.context.model) if self._open else ():
            section.enter()

    def _update(self) -> list[slicer.vtkMRMLNode]:
        """Show the scene, and return the nodes whose changes call for another update."""
        try:
            self._adopt(self.context.logic.getModel())
            sections = [
                section for step in self.steps for section in step.usable(self.context.model)
            ]
            watched = [
                node for section in sections for node in section.watched() if node is not None
            ]
            self._notice.say(*self._notices())
        except InputError as error:  # a dialog would come back with every update
            self._adopt(None)
            self._notice.say(for_slicer(error.diagnostic))
            sections, watched = [], []
        for section in sections:
            with dialogs.reporting():
                section.follow()
        if sections:
            self._adopt(self.context.logic.getModel())
        if self._open:
            self._open.refresh(self.context.model)
        return watched

    def _notices(self) -> Iterator[str]:
        """Yield the warnings that must be seen in every step."""
        model, logic = self.context.model, self.context.logic
        if model and model.synthetic:
            yield _("This model is synthetic. Do not use it for a patient.")
        elif model and logic.getIDsPlace() == "scene":
            yield _(
                "A saved scene would hold the IDs of the training set, since this model has no "
                "file of its own. Save the model in step 5 first."
            )
        yield from logic.getNotices()

    def _adopt(self, model: ShapeModel | None) -> None:
        if model is not self.context.model:
            self.context.model = model
            for step in self.steps:
                for section in step.sections:
                    section.adopt(model)
