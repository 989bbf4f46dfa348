"""Models of several organs, and predicting one organ from another."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import slicer

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.models.ssm import load, save
from surrogate_ssm.multi_organ.combining import check_part_name
from surrogate_ssm.progress import Progress, silent
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows.inputs import AnyPath
from surrogate_ssm.workflows.predict import by_part
from SurrogateSSMLib.job import Folder, Job, flags
from SurrogateSSMLib.logic.export import ExportLogic
from SurrogateSSMLib.logic.model import ModelLogic
from SurrogateSSMLib.scene.nodes.shapes import one_shape, with_segment
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.patient.drawing import WHILE_FITTING, hide
from SurrogateSSMLib.scene.results.predicted import (
    PREDICTED_PARTS,
    LastPrediction,
    Predicted,
    colour,
    read_predicted,
    show_predicted,
)
from SurrogateSSMLib.tasks import PredictTask, Show, Task

Seen = Mapping[str, Any]
"""By part: a model node, a segmentation node of one segment, or one with a segment's name or ID."""


class PartsLogic(ModelLogic, ExportLogic):
    """Adding a part belongs to the first step of the work, and predicting to the fourth."""

    def addPartJob(
        self, other: ShapeModel | AnyPath, name: str, *, ownName: str = ""
    ) -> Job[ShapeModel]:
        """Combine the scene's model with another, as the part ``name``.

        ``ownName`` is for the scene's, unless it has parts already.
        """
        model = self._model()
        if self._stored().lacks_ids:
            raise InputError("Organs are paired by their IDs. Find this model's own file first.")
        if not (model.parts or ownName):
            raise InputError("The scene's model becomes a part too. Give it a name.")
        own, check = next(iter(model.parts), ownName), self._guard([])
        check_part_name(own)
        check_part_name(name, [*model.parts, own])

        def take(result: dict[str, Any]) -> ShapeModel:
            check()
            return self.setModel(load(result["model"]))

        with Folder() as folder:
            ours, theirs = folder.path / "ours.ssm", folder.path / "theirs.ssm"
            save(model, ours)
            if isinstance(other, ShapeModel):
                save(other, theirs)
            else:
                theirs = Path(other).absolute()
            files = [f"{own}={ours}", f"{name}={theirs}"]
            return Job(folder, ["combine", *files, *flags(out=folder.model_file)], take)

    def addPart(self, other: ShapeModel | AnyPath, name: str, *, ownName: str = "") -> ShapeModel:
        """Do an `addPartJob` in this process, and wait. Read the model's ``warnings``."""
        return self.addPartJob(other, name, ownName=ownName).run_here()

    def predictParts(self, seen: Seen, *, progress: Progress = silent) -> Predicted:
        """Show the model's other parts beside these whole ones, using the known values too."""
        task, show = self._predicting(seen)
        return task.run(show, progress)

    def predictPartsJob(self, seen: Seen) -> Job[Predicted]:
        """`predictParts`, in a child process."""
        task, show = self._predicting(seen)
        return task.job(show)

    def getPredicted(self) -> Predicted | None:
        """The last prediction, also in a scene that was saved and opened again."""
        return read_predicted(Outputs(self.getParameterNode()))

    def isPredictedCurrent(self) -> bool:
        """Whether there is a prediction, made from the known values as they are now."""
        return bool((predicted := self.getPredicted()) and predicted.given == self._values())

    def colourPredicted(self, *, form: bool) -> None:
        """By the uncertainty of the form alone, or of form and place."""
        if predicted := self.getPredicted():
            colour(predicted, form=form)

    def getShapes(self) -> list[slicer.vtkMRMLModelNode]:
        """With any predicted parts first."""
        return [*Outputs(self.getParameterNode()).nodes(PREDICTED_PARTS), *super().getShapes()]

    def _drop_results(self) -> None:
        super()._drop_results()
        Outputs(self.getParameterNode()).remove(PREDICTED_PARTS)
        LastPrediction().write(self.getParameterNode())

    def _values(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.getDistribution().given.items()}

    def _predicting(self, seen: Seen) -> tuple[Task, Show[Predicted]]:
        patient, given = self.getDistribution(), self._values()
        pairs = {name: with_segment(each) for name, each in by_part(patient.model, seen).items()}
        shapes = {name: one_shape(*pair, "Predict from") for name, pair in pairs.items()}
        check = self._guard([node for node, _ in pairs.values()])

        def show(summary: dict[str, Any], folder: Path) -> Predicted:
            check()
            found = LastPrediction(
                evidence=[*(each.origin for each in shapes.values()), *summary["given"]],
                given=given,
                **{key: summary[key] for key in ("parts", "side", "trusted", "warnings")},
            )
            outputs = self._outputs()
            with slicer.util.NodeModify(outputs.parameters):
                predicted = show_predicted(outputs, patient.model, found, folder)
                self._end_exploring()
                hide(outputs, WHILE_FITTING)
            return predicted

        return PredictTask(patient, shapes), show
