"""Getting a model into the scene."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import slicer

from surrogate_ssm.anatomy.definitions import Definitions
from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.correspondence.population import CorrespondenceMethod
from surrogate_ssm.correspondence.triage import CutPolicy
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.procrustes import Alignment
from surrogate_ssm.io.models.ssm import load
from surrogate_ssm.model.diagnostics import noted
from surrogate_ssm.progress import Progress, silent
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows.download import usual_cache
from surrogate_ssm.workflows.inputs import AnyPath
from SurrogateSSMLib.job import Folder, Job, flags
from SurrogateSSMLib.logic.saving import SavingLogic
from SurrogateSSMLib.scene.build_inputs import BuildInputs, Shapes
from SurrogateSSMLib.scene.model.example import Example, show_example
from SurrogateSSMLib.scene.model.origins import Origins
from SurrogateSSMLib.scene.model.store import StoredModel
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.patient.drawing import Drawing
from SurrogateSSMLib.scene.patient.state import State
from SurrogateSSMLib.scene.stored import UNSAVED


class ModelLogic(SavingLogic):
    """The first step of the work."""

    def buildJob(
        self,
        shapes: Shapes,
        *,
        labels: Sequence[int] = (),
        segments: str | Sequence[str] = (),
        table: slicer.vtkMRMLTableNode | AnyPath | None = None,
        landmarks: Mapping[slicer.vtkMRMLNode | str, slicer.vtkMRMLMarkupsNode]
        | AnyPath
        | None = None,
        measurements: Definitions | AnyPath | None = None,
        template: slicer.vtkMRMLModelNode | ShapeModel | AnyPath | None = None,
        vertices: int | None = None,
        correspondence: CorrespondenceMethod = "auto",
        align: Alignment = "rigid",
        variance: float = 0.999,
        images: Mapping[slicer.vtkMRMLNode | str, slicer.vtkMRMLScalarVolumeNode]
        | AnyPath
        | None = None,
        side: Side | None = None,
        cut: CutPolicy = "auto",
        keep: str | Sequence[str] = (),
        periodic: Mapping[str, float] | None = None,
    ) -> Job[ShapeModel]:
        """Build the scene's model from files, folders, model nodes and segmentation nodes.

        Each segment of a node is a shape; ``segments`` chooses some by name or ID. ``landmarks``
        may be a point list for each of some shapes (by node or ID) or for the template node, and
        ``images`` a volume for each of some shapes. The rest is as for ``surrogate-ssm build``.
        """

        def take(result: dict[str, Any]) -> ShapeModel:
            parameters = self.getParameterNode()
            with slicer.util.NodeModify(parameters):
                model = self.setModel(noted(load(result["model"]), *inputs.warnings))
                inputs.origins(parameters).write(parameters)
            return model

        with Folder() as folder:
            inputs = BuildInputs(folder.path, shapes, labels, segments, keep)
            options = flags(
                out=folder.model_file,
                label=inputs.labels,
                segment=inputs.segments,
                table=inputs.table(table),
                landmarks=inputs.landmarks(landmarks, template),
                measurements=inputs.measurements(measurements),
                template=inputs.template(template),
                vertices=vertices,
                correspondence=correspondence,
                align=align,
                variance=variance,
                images=inputs.images(images),
                side=side,
                cut=cut,
                keep=inputs.keep,
                periodic=[f"{name}={period}" for name, period in (periodic or {}).items()],
                checkpoints=usual_cache() / "unfinished",
            )
            return Job(folder, ["build", *inputs.shapes, *options], take)

    def checkJob(self, shapes: Shapes, **options: Any) -> Job[dict[str, Any]]:
        """Only match the shapes, people and rows of a `buildJob`, as ``--dry-run --json`` does."""
        job = self.buildJob(shapes, **options)
        return Job(job.folder, [*job.arguments, "--dry-run"], dict)

    def buildModel(
        self, shapes: Shapes, *, progress: Progress = silent, **options: Any
    ) -> ShapeModel:
        """Do a `buildJob` in this process, and wait. Read the model's ``warnings``."""
        return self.buildJob(shapes, **options).run_here(progress)

    def exampleJob(self) -> Job[Example]:
        """Make a model of synthetic femurs the scene's, and add a simulated CT to try it on."""

        def take(result: dict[str, Any]) -> Example:
            parameters = self.getParameterNode()
            with slicer.util.NodeModify(parameters):
                model = self.setModel(load(result["model"]))
                Origins(example=True).write(parameters)
                image, points = Path(result["image"]), Path(result["points"])
                return show_example(self._outputs(), model, image, points)

        folder = Folder()
        return Job(folder, ["demo", "--quick", *flags(out=folder.path)], take)

    def downloadJob(self, *, source: AnyPath | None = None) -> Job[ShapeModel]:
        """Make a model of public femurs the scene's, as ``surrogate-ssm download`` does.

        Their licence allows no commercial use. It needs ``openpyxl``.
        """
        folder = Folder()
        options = flags(out=folder.model_file, source=source)
        return Job(
            folder, ["download", "vsd-femur", *options], lambda r: self.setModel(load(r["model"]))
        )

    def loadModel(self, path: AnyPath) -> ShapeModel:
        """Make the model in a ``.ssm``, Statismo or Scalismo file the scene's."""
        return self._start(StoredModel.in_file(load(path), Path(path)))

    def setModel(self, model: ShapeModel) -> ShapeModel:
        """Make a model the scene's and show its mean, with nothing given and nothing placed."""
        if not isinstance(model, ShapeModel):
            raise InputError("That is no ShapeModel. Use loadModel for a file.")
        return self._start(StoredModel(model))

    def _start(self, stored: StoredModel) -> ShapeModel:
        parameters, model = self.getParameterNode(), stored.model
        with slicer.util.NodeModify(parameters):
            self._store.write(parameters, stored)
            State().write(parameters)
            self._forget()
            Drawing(parameters, model, State()).start()
        return model

    def _forget(self) -> None:
        super()._forget()
        Origins.clear(self.getParameterNode())
        Outputs(self.getParameterNode()).remove(UNSAVED)
