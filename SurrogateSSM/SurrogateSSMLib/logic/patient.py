"""Narrowing the model by what is known of a patient."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import slicer

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.errors import InputError
from surrogate_ssm.model.distribution import Method, ShapeDistribution
from surrogate_ssm.model.surrogate import Value
from SurrogateSSMLib.logic.base import LogicBase
from SurrogateSSMLib.scene.drawing import MEAN, MODE, SAMPLES
from SurrogateSSMLib.scene.markups import read_points
from SurrogateSSMLib.scene.placement import Placement

_MOST_SAMPLES = 100


class PatientLogic(LogicBase):
    """The third step of the work."""

    def condition(
        self,
        given: Mapping[str, Value] | None = None,
        method: Method = "auto",
        *,
        bandwidth: float | None = None,
    ) -> ShapeDistribution:
        """Set all that is known of the patient, in place of what was. The shapes shown follow."""
        patient = self._model().condition(given, method, bandwidth=bandwidth)
        state = replace(self._state(), given=patient.given, method=method, bandwidth=bandwidth)
        self._adopt(state)
        return patient

    def place(
        self, points: slicer.vtkMRMLMarkupsNode | None, *, side: Side | None = None
    ) -> Side | None:
        """Move all shapes, from now on, onto three or more points named as the model's landmarks.

        Returns the side shown, which the points decide unless it is given; None if the model does
        not know its own. Call again after moving a point. No points means the model's own frame.
        """
        patient = self.getDistribution()
        placement = Placement.of(patient, None if points is None else read_points(points), side)
        self._adopt(replace(self._state(), placement=placement))
        return placement.side(patient.model)

    def showMean(self) -> slicer.vtkMRMLModelNode:
        """The expected shape, coloured by its uncertainty in mm."""
        return self._adopt(self._state(), {MEAN: 1}).nodes(MEAN)[0]

    def showSamples(self, count: int, *, seed: int = 0) -> list[slicer.vtkMRMLModelNode]:
        """Random shapes, in place of those shown before. A count of 0 removes them."""
        if not 0 <= count <= _MOST_SAMPLES:
            raise InputError(
                f"Show from 0 to {_MOST_SAMPLES} samples, not {count}. "
                "For more, use getDistribution().sample_shapes."
            )
        return self._adopt(replace(self._state(), seed=seed), {SAMPLES: count}).nodes(SAMPLES)

    def showMode(
        self, mode: int | None, *, deviations: Sequence[float] = (-2, 2)
    ) -> list[slicer.vtkMRMLModelNode]:
        """The mean moved along a remaining mode, 0 being the first, by each of so many σ.

        They replace the mode shown before. None removes it.
        """
        steps = () if mode is None else tuple(map(float, deviations))
        state = replace(self._state(), mode=mode or 0, deviations=steps)
        return self._adopt(state, {MODE: len(steps)}).nodes(MODE)
