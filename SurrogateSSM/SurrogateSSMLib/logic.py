"""The scriptable logic: nodes in, nodes out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from surrogate_ssm.anatomy.definitions import Definitions
from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.correspondence.population import CorrespondenceMethod
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.fit import CLICK_ERROR, fit_patient
from surrogate_ssm.geometry.procrustes import Alignment
from surrogate_ssm.io.definitions import read_definitions
from surrogate_ssm.io.model_file import load, save
from surrogate_ssm.model.distribution import Method, ShapeDistribution
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.model.surrogate import Value
from surrogate_ssm.progress import Progress, silent
from surrogate_ssm.workflows.build import build_from
from surrogate_ssm.workflows.landmark_input import read_landmarks
from surrogate_ssm.workflows.measure import measure_from
from surrogate_ssm.workflows.sources import AnyPath
from SurrogateSSMLib.scene.drawing import MEAN, MODE, SAMPLES, Drawing
from SurrogateSSMLib.scene.fitted import FITTED, Fitted, show_between, show_fitted
from SurrogateSSMLib.scene.markups import read_points, training_points
from SurrogateSSMLib.scene.measured import Measured, show_measured
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.placement import Placement
from SurrogateSSMLib.scene.shapes import one_shape, shape_sources
from SurrogateSSMLib.scene.state import State
from SurrogateSSMLib.scene.stored_model import ModelStore
from SurrogateSSMLib.scene.surfaces import read_surface
from SurrogateSSMLib.scene.tables import read_table
from SurrogateSSMLib.scene.volumes import read_volumes, training_images

_MOST_SAMPLES = 100


class SurrogateSSMLogic(ScriptedLoadableModuleLogic):  # type: ignore[misc]
    """One shape model and one patient, both kept in the scene and saved with it.

    All instances share that state. A mistake raises `surrogate_ssm.InputError` and changes nothing.
    Nodes are in RAS, as everywhere in Slicer; the arrays of the library's objects are in LPS.
    """

    def __init__(self) -> None:
        super().__init__()
        self._store = ModelStore()

    def buildModel(
        self,
        shapes: slicer.vtkMRMLNode | Sequence[slicer.vtkMRMLNode],
        *,
        segments: str | Sequence[str] = (),
        table: slicer.vtkMRMLTableNode | None = None,
        landmarks: Mapping[slicer.vtkMRMLNode | str, slicer.vtkMRMLMarkupsNode]
        | AnyPath
        | None = None,
        measurements: Definitions | AnyPath | None = None,
        template: slicer.vtkMRMLModelNode | ShapeModel | None = None,
        vertices: int | None = None,
        correspondence: CorrespondenceMethod = "auto",
        align: Alignment = "rigid",
        variance: float = 0.999,
        images: Mapping[slicer.vtkMRMLNode | str, slicer.vtkMRMLScalarVolumeNode] | None = None,
        side: Side | None = None,
        progress: Progress = silent,
    ) -> ShapeModel:
        """Build the scene's model from model nodes and segmentation nodes. Read its ``warnings``.

        Each segment is a shape; ``segments`` chooses some by name or ID. ``landmarks`` is a file,
        a folder, or a point list for each of some shapes (by node or ID) or for the template node.
        ``images`` is a volume for each of some shapes, from which to learn their appearance.
        The other arguments are those of ``surrogate-ssm build``.
        """
        sources = shape_sources(shapes, segments)
        ids = [source.id for source in sources]
        if isinstance(landmarks, str | PathLike):
            points = read_landmarks(Path(landmarks), ids)
        else:
            points = training_points(landmarks or {}, template)
        if isinstance(measurements, str | PathLike):
            measurements = read_definitions(measurements)
        if not isinstance(template, ShapeModel | None):
            template = read_surface(template)
        variables, doubts = (None, []) if table is None else read_table(table)
        model = build_from(
            sources,
            table=variables,
            points=points,
            definitions=measurements,
            template=template,
            vertices=vertices,
            correspondence=correspondence,
            align=align,
            variance=variance,
            images=training_images(images, ids) if images else None,
            side=side,
            progress=progress,
        )
        return self.setModel(replace(model, warnings=(*doubts, *model.warnings)))

    def loadModel(self, path: AnyPath) -> ShapeModel:
        """Make the model in a ``.ssm`` file the scene's."""
        return self.setModel(load(path))

    def saveModel(self, path: AnyPath) -> None:
        """Write the scene's model to a ``.ssm`` file."""
        save(self._model(), path)

    def setModel(self, model: ShapeModel) -> ShapeModel:
        """Make a model the scene's and show its mean, with nothing given and nothing placed."""
        if not isinstance(model, ShapeModel):
            raise InputError("That is no ShapeModel. Use loadModel for a file.")
        parameters = self.getParameterNode()
        with slicer.util.NodeModify(parameters):
            self._store.write(parameters, model)
            State().write(parameters)
            Drawing(parameters, model, State()).start()
        return model

    def getModel(self) -> ShapeModel | None:
        """The scene's model, if it has one."""
        return self._store.read(self.getParameterNode())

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

    def getDistribution(self) -> ShapeDistribution:
        """The shapes that remain possible, with the ``given`` values and the ``method``."""
        return self._state().distribution(self._model())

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

    def measure(
        self, shape: slicer.vtkMRMLNode, *, segment: str | None = None, progress: Progress = silent
    ) -> Measured:
        """Measure a model node, or a segment by name or ID, and show the landmarks found on it."""
        model = self._model()
        (measured,) = measure_from(model, [one_shape(shape, segment, "Measure")], progress)
        return show_measured(self._outputs(), measured)

    def fit(
        self,
        *,
        points: slicer.vtkMRMLMarkupsNode | None = None,
        surface: slicer.vtkMRMLNode | None = None,
        segment: str | None = None,
        volumes: slicer.vtkMRMLScalarVolumeNode
        | Sequence[slicer.vtkMRMLScalarVolumeNode]
        | None = None,
        side: Side | None = None,
        freeForm: bool = True,
        clickError: float = CLICK_ERROR,
        progress: Progress = silent,
    ) -> Fitted:
        """Fit the shapes that remain possible to any mix of points, a partial surface and volumes.

        ``surface`` is a model node, or a segmentation node with a ``segment`` by name or ID. The
        rest is as for ``surrogate-ssm fit``. Read the result's ``fit.trusted``.
        """
        patient, outputs = self.getDistribution(), self._outputs()
        if any(node in (points, surface) for role in FITTED for node in outputs.nodes(role)):
            raise InputError("A fit's own result is no evidence. Give the patient's own nodes.")
        if segment and surface is None:
            raise InputError(f"Give the segmentation node that holds '{segment}' as surface=.")
        images = read_volumes(volumes)
        fit = fit_patient(
            patient,
            points=None if points is None else read_points(points),
            surface=None if surface is None else one_shape(surface, segment, "Fit to").read(),
            images=[*images.values()],
            side=side,
            free_form=freeForm,
            click_error=clickError,
            progress=progress,
        )
        with slicer.util.NodeModify(self.getParameterNode()):
            for mean in outputs.nodes(MEAN):  # it would cover the fit
                mean.GetDisplayNode().SetVisibility(False)
            return show_fitted(outputs, fit, images)

    def register(self, moving: Fitted, fixed: Fitted) -> slicer.vtkMRMLTransformNode:
        """The transform that takes one image of a patient onto another, from a fit to each."""
        if not (isinstance(moving, Fitted) and isinstance(fixed, Fitted)):
            raise InputError("Give two results of fit(): the one to move, then the fixed one.")
        model = fixed.fit.patient.model
        if not np.array_equal(model.space.mean, moving.fit.patient.model.space.mean):
            raise InputError("The two fits are of different models. Fit one model to both.")
        outputs = Outputs(self.getParameterNode(), model.synthetic)
        return show_between(outputs, moving.fit, fixed.fit)

    def _outputs(self) -> Outputs:
        return Outputs(self.getParameterNode(), self._model().synthetic)

    def _model(self) -> ShapeModel:
        if (model := self.getModel()) is None:
            raise InputError("The scene has no shape model. Load or build one first.")
        return model

    def _state(self) -> State:
        return State.read(self.getParameterNode())

    def _adopt(self, state: State, counts: Mapping[str, int] | None = None) -> Outputs:
        """Show a state and then keep it. Observers of the parameter node hear of it once."""
        parameters = self.getParameterNode()
        drawing = Drawing(parameters, self._model(), state)
        with slicer.util.NodeModify(parameters):
            if counts:
                drawing.show(counts)
            else:
                drawing.refresh()
            state.write(parameters)
        return drawing.outputs
