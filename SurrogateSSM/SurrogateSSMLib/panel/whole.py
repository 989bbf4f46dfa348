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
from SurrogateSSMLib.panel.desk import Desk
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
from SurrogateSSMLib.panel.part import Part
from SurrogateSSMLib.panel.patient.errors import Errors
from SurrogateSSMLib.panel.patient.following import Following
from SurrogateSSMLib.panel.patient.remaining import Remaining
from SurrogateSSMLib.panel.patient.sweeping import Sweeping
from SurrogateSSMLib.panel.patient.values import Values
from SurrogateSSMLib.panel.player import Player
from SurrogateSSMLib.panel.widgets import Note, set_visible


class Step:
    """A collapsible section. Without a model it shows only the parts that need none."""

    def __init__(self, title: str, parts: Sequence[Part]) -> None:
        self.parts, self.widget, self._note = parts, ctk.ctkCollapsibleButton(), Note("hint")
        self.widget.text = title
        layout = qt.QVBoxLayout(self.widget)
        for widget in (self._note.widget, *(part.widget for part in parts)):
            layout.addWidget(widget)
        self.widget.collapsed = True

    def usable(self, model: ShapeModel | None) -> list[Part]:
        """The parts that can work now."""
        return [part for part in self.parts if model or not part.NEEDS_MODEL]

    def refresh(self, model: ShapeModel | None) -> None:
        """Show the logic's state."""
        usable = self.usable(model)
        self._note.say("" if usable else _("Open or build a model first."))
        for part in self.parts:
            set_visible(part.widget, part in usable)
        for part in usable:
            part.refresh()
            part.enable_buttons()


class Panel:
    """Fills a layout, and keeps it in line with the scene until it is closed."""

    def __init__(self, layout: qt.QVBoxLayout, logic: SurrogateSSMLogic) -> None:
        self.desk = desk = Desk(logic, self._update)
        quality, pointing = Quality(desk), Pointing(desk)
        steps: dict[str, list[Part]] = {
            _("1. Model"): [
                Opening(desk),
                Building(desk, quality.open),
                quality,
                Modes(desk),
                Validating(desk),
                Combining(desk),
            ],
            _("2. Measurements"): [Landmarks(desk), Listing(desk), Defining(desk)],
            _("3. Patient"): [
                Values(desk),
                Errors(desk),
                Following(desk),
                Remaining(desk),
                Sweeping(desk),
                Player(desk),
            ],
            _("4. Fit to image"): [
                Images(desk),
                pointing,
                MoreInputs(desk),
                Fitting(desk, pointing),
                Measuring(desk),
                Reconstructing(desk),
                Predicting(desk),
                Tracking(desk),
                Player(desk),
            ],
            _("5. Export"): [Export(desk, pointing)],
        }
        self.steps = [Step(title, parts) for title, parts in steps.items()]
        self._open: Step | None = self.steps[0]
        self._notice = Note("warning")
        self.steps[0].widget.collapsed = False
        for widget in (desk.runner.widget, self._notice.widget, *(s.widget for s in self.steps)):
            layout.addWidget(widget)
        layout.addStretch(1)
        for step in self.steps:
            step.widget.connect("contentsCollapsed(bool)", desk.slot(partial(self._turn, step)))
        desk.update()

    def close(self) -> None:
        """End any work, and leave no observer behind."""
        self.desk.close()

    def _turn(self, step: Step) -> None:
        """The user opened or closed a step. What the views show goes with the open one."""
        if step.widget.collapsed == (step is not self._open):
            return
        left, self._open = self._open, None if step.widget.collapsed else step
        views.stop_placing()
        if left:
            left.widget.collapsed = True
            for part in left.usable(self.desk.model):
                part.leave()
        for part in self._open.usable(self.desk.model) if self._open else ():
            part.enter()

    def _update(self) -> list[slicer.vtkMRMLNode]:
        """Returns the nodes whose changes call for another update."""
        try:
            self._adopt(self.desk.logic.getModel())
            parts = [part for step in self.steps for part in step.usable(self.desk.model)]
            watched = [node for part in parts for node in part.watched() if node is not None]
            self._notice.say(*self._notices())
        except InputError as error:  # a dialog would come back with every update
            self._adopt(None)
            self._notice.say(str(error))
            parts, watched = [], []
        for part in parts:
            with dialogs.reporting():
                part.follow()
        if parts:
            self._adopt(self.desk.logic.getModel())
        if self._open:
            self._open.refresh(self.desk.model)
        return watched

    def _notices(self) -> Iterator[str]:
        """What must be seen in every step."""
        model, logic = self.desk.model, self.desk.logic
        if model and model.synthetic:
            yield _("This model is synthetic. Do not use it for a patient.")
        elif model and logic.getIDsPlace() == "scene":
            yield _(
                "A saved scene would hold the IDs of the training set, since this model has no "
                "file of its own. Save the model in step 5 first."
            )
        yield from logic.getNotices()

    def _adopt(self, model: ShapeModel | None) -> None:
        if model is not self.desk.model:
            self.desk.model = model
            for step in self.steps:
                for part in step.parts:
                    part.adopt(model)
