"""Fitting to a patient's points, surfaces and images, and measuring a shape."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import slicer

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.settings import CLICK_ERROR
from surrogate_ssm.progress import Progress, silent
from SurrogateSSMLib.job import Job
from SurrogateSSMLib.logic.pointing import PointingLogic
from SurrogateSSMLib.scene.nodes.markups import read_lists, read_with_warnings, several, warned
from SurrogateSSMLib.scene.nodes.shapes import NodeShape, node_shape, one_shape
from SurrogateSSMLib.scene.nodes.volumes import read_volumes
from SurrogateSSMLib.scene.nodes.watch import Watch
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.patient.drawing import WHILE_FITTING, unhide
from SurrogateSSMLib.scene.patient.fit_inputs import MARKER
from SurrogateSSMLib.scene.patient.preview import BAND, PREVIEW
from SurrogateSSMLib.scene.results.common import Latest
from SurrogateSSMLib.scene.results.fitted import (
    FITTED,
    Fitted,
    LastFit,
    read_fitted,
    show_between,
    show_fitted,
)
from SurrogateSSMLib.scene.results.measured import (
    MEASURED_LANDMARKS,
    MEASURED_SURFACE,
    LastMeasured,
    Measured,
    read_measured,
    show_measured,
)
from SurrogateSSMLib.scene.results.predicted import PREDICTED_PARTS
from SurrogateSSMLib.scene.results.reconstructed import RECONSTRUCTED_SHAPES
from SurrogateSSMLib.scene.results.sequences import FRAME
from SurrogateSSMLib.tasks import FitTask, MeasureTask, Show, Task

_GUESSES = (
    *FITTED,
    MEASURED_SURFACE,
    MEASURED_LANDMARKS,
    PREVIEW,
    BAND,
    MARKER,
    PREDICTED_PARTS,
    *RECONSTRUCTED_SHAPES,
    FRAME,
)


class FitLogic(PointingLogic):
    """The fourth step of the work. A method makes Slicer wait, and its job does not."""

    def measure(
        self, shape: slicer.vtkMRMLNode, *, segment: str | None = None, progress: Progress = silent
    ) -> Measured:
        """Measure a model node, or a segment by name or ID, and show the landmarks found on it."""
        task, show = self._measuring(shape, segment)
        return task.run(show, progress)

    def measureJob(self, shape: slicer.vtkMRMLNode, *, segment: str | None = None) -> Job[Measured]:
        """`measure`, in a child process."""
        task, show = self._measuring(shape, segment)
        return task.job(show)

    def fit(self, *, progress: Progress = silent, **inputs: Any) -> Fitted:
        """`fitJob`, in Slicer's own process. Read the result's ``trusted``."""
        task, show = self._fitting(**inputs)
        return task.run(show, progress)

    def fitJob(self, **inputs: Any) -> Job[Fitted]:
        """Fit the possible shapes to any mix of ``points``, ``surface`` and ``volumes``.

        ``points`` and ``volumes`` are each one node or several. ``surface`` is a model node, or a
        segmentation node with a ``segment`` by name or ID. ``side``, ``freeForm`` and
        ``clickError`` are as for ``surrogate-ssm fit``.
        """
        task, show = self._fitting(**inputs)
        return task.job(show)

    def getFit(self) -> Fitted | None:
        """The last fit, also in a scene that was saved and opened again."""
        return read_fitted(Outputs(self.getParameterNode()))

    def getMeasured(self) -> Measured | None:
        """The last shape measured, likewise."""
        return read_measured(Outputs(self.getParameterNode()))

    def getResult(self) -> Fitted | Measured | None:
        """The later of those two."""
        fit, measured = self.getFit(), self.getMeasured()
        if Latest.read(self.getParameterNode()).measured:
            return measured or fit
        return fit or measured

    def isFitCurrent(self) -> bool:
        """Whether there is a fit, made from the values and the `getFitInputs` as they are now."""
        try:
            inputs = self._inputs_id(**self.getFitInputs().arguments)
        except InputError:
            return False
        return LastFit.read(self.getParameterNode()).inputsID == inputs

    def clearResults(self) -> None:
        """Remove the last fit, measured shape, prediction, reconstruction and sequence.

        Segments stay.
        """
        outputs = Outputs(self.getParameterNode())
        with slicer.util.NodeModify(outputs.parameters):
            self._drop_results()
            self.setFitInputs(showPreview=True)
            self.preview()
            if not outputs.nodes(PREVIEW):
                unhide(outputs, WHILE_FITTING)

    def register(self, moving: Fitted, fixed: Fitted) -> slicer.vtkMRMLTransformNode:
        """The transform that takes one image of a patient onto another, from a fit to each."""
        if not (isinstance(moving, Fitted) and isinstance(fixed, Fitted)):
            raise InputError("Give two results of fit(): the one to move, then the fixed one.")
        return show_between(self._outputs(), moving, fixed)

    def _forget(self) -> None:
        super()._forget()
        self._drop_results()

    def _drop_results(self) -> None:
        outputs = Outputs(self.getParameterNode())
        for role in (*FITTED, MEASURED_SURFACE, MEASURED_LANDMARKS):
            outputs.remove(role)
        for entries in (LastFit(), LastMeasured(), Latest()):
            entries.write(outputs.parameters)

    def _measuring(
        self, shape: slicer.vtkMRMLNode, segment: str | None
    ) -> tuple[Task, Show[Measured]]:
        model, source = self._model(), one_shape(shape, segment, "Measure")
        check = self._guard(several(shape))

        def show(summary: dict[str, Any], folder: Path) -> Measured:
            check()
            with slicer.util.NodeModify(self.getParameterNode()):
                return show_measured(self._outputs(), summary, folder, source.id, source.origin)

        return MeasureTask(model, self._as_fitted(source)), show

    def _as_fitted(self, shape: NodeShape) -> NodeShape:
        """The last fit's segment stands for that fit's surface, until it is edited or moved."""
        fit = self.getFit()
        if not (fit and (shape.node, shape.segment) in [each[:2] for each in fit.segments]):
            return shape
        moved = shape.node.GetParentTransformNode() or fit.surfaceNode.GetParentTransformNode()
        surface = replace(node_shape(shape.id, fit.surfaceNode), origin=shape.origin)
        return surface if shape.stamp and surface.stamp and not moved else shape

    def _fitting(
        self,
        *,
        points: slicer.vtkMRMLMarkupsNode | Sequence[slicer.vtkMRMLMarkupsNode] | None = None,
        surface: slicer.vtkMRMLNode | None = None,
        segment: str | None = None,
        volumes: slicer.vtkMRMLNode | Sequence[slicer.vtkMRMLNode] | None = None,
        side: Side | None = None,
        freeForm: bool = True,
        clickError: float = CLICK_ERROR,
    ) -> tuple[Task, Show[Fitted]]:
        if segment and surface is None:
            raise InputError(f"Give the segmentation node that holds '{segment}' as surface=.")
        patient, images = self.getDistribution(), read_volumes(several(volumes))
        patient.model.to_side(side)  # refuses a side that the model cannot give
        placed, warnings = read_with_warnings(several(points))
        warnings += [each for image in images.values() for each in image.warnings]
        task = FitTask(
            patient,
            placed,
            None if surface is None else one_shape(surface, segment, "Fit to"),
            [(node.GetName(), image) for node, image in images.items()],
            side,
            freeForm,
            clickError,
        )
        check = self._guard([*several(points), *several(surface), *images])
        inputs = self._inputs_id(points, surface, segment, volumes, side, freeForm)

        def show(summary: dict[str, Any], folder: Path) -> Fitted:
            check()
            outputs, summary = self._outputs(), warned(summary, warnings)
            known = {"given": patient.used, "evidence": task.evidence, "inputsID": inputs}
            with slicer.util.NodeModify(outputs.parameters):
                fitted = show_fitted(outputs, patient.model, summary, folder, [*images], **known)
                self.setFitInputs(showPreview=False)  # it would cover the fit, as would the mean
                self._show_preview(None)
                self.showFit()
            return fitted

        return task, show

    def _inputs_id(
        self, points: Any, surface: Any, segment: Any, volumes: Any, side: Any, freeForm: bool
    ) -> str:
        """Nodes count by name, since their IDs change when a scene is imported."""
        patient, placed = self.getDistribution(), read_lists(several(points))
        inputs = (
            sorted((name, [f"{x:z.2f}" for x in at]) for name, at in placed.items()),
            [node.GetName() for node in (*several(surface), *several(volumes))],
            (sorted(patient.given.items()), patient.method, str(self._state().bandwidth)),
            (segment, side, bool(freeForm)),
        )
        errors = sorted(self._state().errors.items())
        return sha256(json.dumps([*inputs, *errors]).encode()).hexdigest()

    def _guard(self, nodes: Sequence[slicer.vtkMRMLNode]) -> Callable[[], None]:
        """Checks that nodes are evidence. Returns a check that they and the model are unchanged."""
        model, outputs = self._model(), self._outputs()
        if own := [node for role in _GUESSES for node in outputs.nodes(role) if node in nodes]:
            raise InputError(
                f"The module's own result is no evidence, and '{own[0].GetName()}' is one. "
                "Give the patient's own nodes, or a segment."
            )
        watch = Watch(nodes)

        def check() -> None:
            if self.getModel() is not model:
                raise InputError(
                    "The model was changed or closed during the work, so the result was dropped. "
                    "Start it again."
                )
            watch.check()

        return check
