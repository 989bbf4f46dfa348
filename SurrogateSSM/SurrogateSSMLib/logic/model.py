"""Getting a model into the scene."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import slicer

from surrogate_ssm.anatomy.definitions import Definitions
from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.correspondence.population import CorrespondenceMethod
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.procrustes import Alignment
from surrogate_ssm.io.definitions import read_definitions
from surrogate_ssm.io.model_file import load
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.progress import Progress, silent
from surrogate_ssm.workflows.build import build_from
from surrogate_ssm.workflows.landmark_input import read_landmarks
from surrogate_ssm.workflows.sources import AnyPath
from SurrogateSSMLib.logic.base import LogicBase
from SurrogateSSMLib.scene.drawing import Drawing
from SurrogateSSMLib.scene.markups import training_points
from SurrogateSSMLib.scene.shapes import shape_sources
from SurrogateSSMLib.scene.state import State
from SurrogateSSMLib.scene.surfaces import read_surface
from SurrogateSSMLib.scene.tables import read_table
from SurrogateSSMLib.scene.volumes import training_images


class ModelLogic(LogicBase):
    """The first step of the work."""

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
