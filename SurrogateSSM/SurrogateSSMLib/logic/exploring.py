"""Looking at the model itself: its modes, their variance, and its training shapes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import slicer

from surrogate_ssm.errors import InputError
from surrogate_ssm.model.space import Basis
from surrogate_ssm.wording import counted
from SurrogateSSMLib.logic.base import LogicBase
from SurrogateSSMLib.scene.model.exploration import (
    CHART,
    EXPLORED,
    Exploration,
    mode_count,
    remove_variance,
    show_explored,
    show_variance,
)
from SurrogateSSMLib.scene.model.origins import Origins
from SurrogateSSMLib.scene.model.training_shape import (
    REFIT_POINTS,
    TRAINING,
    TrainingShape,
    show_training_shape,
)
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.patient.drawing import WHILE_EXPLORING, hide, unhide
from SurrogateSSMLib.scene.patient.state import State
from SurrogateSSMLib.scene.stored import unsaved_entries


class ExploringLogic(LogicBase):
    """A shape shown here hides the patient's, until it is ended or the patient is drawn again."""

    def setModeWeights(
        self, deviations: Sequence[float] | None, basis: Basis = "pca"
    ) -> slicer.vtkMRMLModelNode | None:
        """Show the model's own mean, moved by so many σ along its first modes. None ends it."""
        if deviations is None:
            if self.getModeWeights() is not None:
                self._end_exploring()
            return None
        model = self._model()
        try:
            steps = np.array(deviations, float, ndmin=1)
        except (TypeError, ValueError):
            steps = np.array([np.nan])
        if steps.ndim > 1 or len(steps) > mode_count(model, basis) or not np.isfinite(steps).all():
            most = counted(mode_count(model, basis), "number")
            raise InputError(f"Give up to {most}, like [2, -1], not {deviations!r:.60}.")
        with self._exploring(Exploration(deviations=steps.tolist(), basis=basis)) as outputs:
            return show_explored(outputs, model, steps.tolist(), basis)

    def getModeWeights(self) -> list[float] | None:
        """In σ, one for each mode; None unless such a shape is shown."""
        shown = Exploration.read(self.getParameterNode())
        if (steps := shown.deviations) is None:
            return None
        return [*steps, *[0.0] * (mode_count(self._model(), shown.basis) - len(steps))]

    def getModeBasis(self) -> Basis | None:
        """The kind of modes that those weigh."""
        shown = Exploration.read(self.getParameterNode())
        return None if shown.deviations is None else shown.basis

    def showVariancePlot(self) -> slicer.vtkMRMLPlotChartNode:
        """A chart of each mode's share of the variance, and of their running sum."""
        return show_variance(self._outputs(), self._model())

    def showTrainingShape(
        self, shape: str | None, *, withMean: bool = False
    ) -> TrainingShape | None:
        """Show the shape with this ID against the template fitted to it. None ends it.

        ``withMean`` puts the model's mean beside it, to place the ``meanPoints`` of a refit on.
        """
        if shape is None:
            if self.getShownTrainingShape() is not None:
                self._end_exploring()
            return None
        stored, entries = self._stored(), self._origins_node()
        stored.model.training.index(shape)
        source, name = Origins.read(entries).source(entries, shape), stored.name_in_scene(shape)
        with self._exploring(Exploration(name, bool(withMean))) as outputs:
            return show_training_shape(outputs, stored.model, shape, name, source, withMean)

    def getShownTrainingShape(self) -> str | None:
        """Its ID."""
        if (name := Exploration.read(self.getParameterNode()).shape) is None:
            return None
        stored = self._stored()
        ids = (record.id for record in stored.model.training.records)
        return next((each for each in ids if stored.name_in_scene(each) == name), None)

    def _origins_node(self) -> slicer.vtkMRMLScriptedModuleNode:
        """`Origins` name the shapes, so they are saved only where the IDs are."""
        parameters = self.getParameterNode()
        return unsaved_entries(parameters) if self._stored().file else parameters

    def _adopt(self, state: State, counts: Mapping[str, int] | None = None) -> Outputs:
        with slicer.util.NodeModify(self.getParameterNode()):
            outputs = super()._adopt(state, counts)
            if Exploration.read(outputs.parameters) != Exploration():
                self._end_exploring()
        return outputs

    def _forget(self) -> None:
        super()._forget()
        self._end_exploring()
        remove_variance(Outputs(self.getParameterNode()))

    def _explore_again(self) -> None:
        """Bring what is shown in line with a model whose shapes have changed."""
        model, shown = self._model(), Exploration.read(self.getParameterNode())
        if self._outputs().nodes(CHART):
            self.showVariancePlot()
        if shown.deviations is not None:
            try:
                self.setModeWeights(shown.deviations[: len(model.variances)], shown.basis)
            except InputError:  # the model can no longer have such modes
                self._end_exploring()
        elif shape := self.getShownTrainingShape():
            self.showTrainingShape(shape, withMean=shown.with_mean)
        else:
            self._end_exploring()

    @contextmanager
    def _exploring(self, shown: Exploration) -> Iterator[Outputs]:
        outputs = self._outputs()
        with slicer.util.NodeModify(outputs.parameters):
            yield outputs
            for role in TRAINING if shown.shape is None else [EXPLORED]:
                outputs.remove(role)
            if shown != Exploration.read(outputs.parameters):
                for role in REFIT_POINTS.values():
                    outputs.remove(role)
            hide(outputs, WHILE_EXPLORING)
            shown.write(outputs.parameters)

    def _end_exploring(self) -> None:
        outputs = Outputs(self.getParameterNode())
        with slicer.util.NodeModify(outputs.parameters):
            for role in (EXPLORED, *TRAINING, *REFIT_POINTS.values()):
                outputs.remove(role)
            unhide(outputs, WHILE_EXPLORING)
            Exploration().write(outputs.parameters)
