"""Judging the training shapes, and mending the model where one went wrong."""

from __future__ import annotations

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from surrogate_ssm.correspondence.shape_set import ShapeSource
from surrogate_ssm.errors import InputError
from surrogate_ssm.io import parcel
from surrogate_ssm.io.models.ssm import load, save
from surrogate_ssm.io.points.files import write_points
from surrogate_ssm.learning.revision import without
from surrogate_ssm.model.bases import obstacle
from surrogate_ssm.model.diagnostics import diagnosed, warnings_by_shape
from surrogate_ssm.model.space import Basis
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows.building.revise import ShapeSide, refit_hint
from surrogate_ssm.workflows.inputs import AnyPath
from surrogate_ssm.workflows.sources import one_source
from SurrogateSSMLib.job import Folder, Job, flags
from SurrogateSSMLib.logic.exploring import ExploringLogic
from SurrogateSSMLib.scene.model.origins import Origins
from SurrogateSSMLib.scene.model.training_shape import REFIT_POINTS
from SurrogateSSMLib.scene.nodes.markups import add_unplaced, read_points
from SurrogateSSMLib.scene.nodes.shapes import one_shape

_REVISED = "revised.ssm"


@dataclass(frozen=True)
class Quality:
    """How well the template fitted one training shape. ``surfaceError`` is in mm."""

    id: str
    person: str
    surfaceError: float
    foldedTriangles: int
    mirrored: bool
    warnings: tuple[str, ...]


class RevisingLogic(ExploringLogic):
    """A revision keeps the model's landmarks and measurements, and the patient's entries."""

    def getQuality(self) -> list[Quality]:
        """A row for each training shape."""
        model = self._model()
        warnings = warnings_by_shape(model)
        return [
            Quality(
                r.id, r.person, r.surface_error, r.folded_triangles, r.mirrored, (*warnings[r.id],)
            )
            for r in model.training.records
        ]

    def leaveOut(self, shape: str) -> ShapeModel:
        """Make the model anew from all but the training shape with this ID."""
        return self._revise(without(self._model(), [shape]))

    def reduceJob(self, modes: int, basis: Basis = "pca") -> Job[ShapeModel]:
        """Keep only so many modes, as ``surrogate-ssm revise --modes`` does."""
        model = self._model()
        if reason := obstacle(model, basis):
            raise InputError(reason)

        def take(result: dict[str, Any]) -> ShapeModel:
            return self._revise(self._with_changes_since(model, load(result["model"])))

        with Folder() as folder:
            save(model, folder.model_file)
            options = flags(out=folder.path / _REVISED, modes=modes, basis=basis)
            return Job(folder, ["revise", folder.model_file, *options], take)

    def askForRefitPoints(self, *, onMean: bool = False) -> slicer.vtkMRMLMarkupsFiducialNode:
        """Three points that wait for clicks on the training shape shown, or on the mean by it."""
        if (shape := self.getShownTrainingShape()) is None:
            raise InputError("No training shape is shown. Call showTrainingShape first.")
        self.showTrainingShape(shape, withMean=True)
        outputs, role = self._outputs(), REFIT_POINTS["meanPoints" if onMean else "points"]
        outputs.remove(role)
        name = f"SSM points on {'the mean' if onMean else self._stored().name_in_scene(shape)}"
        node: slicer.vtkMRMLMarkupsFiducialNode = outputs.add(
            role, "vtkMRMLMarkupsFiducialNode", name
        )
        add_unplaced(node, "A", "B", "C")
        node.SetFixedNumberOfControlPoints(True)
        return node

    def getRefitPoints(self) -> dict[str, slicer.vtkMRMLMarkupsFiducialNode]:
        """The lists that were asked for, as arguments of `refitJob`. They go with the shape."""
        outputs = self._outputs()
        return {key: node for key, role in REFIT_POINTS.items() for node in outputs.nodes(role)}

    def refitJob(
        self,
        shape: str,
        *,
        side: ShapeSide | None = None,
        points: slicer.vtkMRMLMarkupsNode | None = None,
        meanPoints: slicer.vtkMRMLMarkupsNode | None = None,
        original: slicer.vtkMRMLNode | AnyPath | None = None,
        segment: str | None = None,
    ) -> Job[ShapeModel]:
        """Fit the training shape with this ID again, as ``surrogate-ssm revise --refit`` does.

        ``original`` is its file, or its node and any ``segment``, if the scene does not know it.
        """
        model, entries = self._model(), self._origins_node()
        model.training.index(shape)
        lists = {"points": points, "mean_points": meanPoints}
        placed = {key: read_points(node) for key, node in lists.items() if node is not None}
        refit_hint(model, side, placed.get("points"), placed.get("mean_points"))
        origins = Origins.read(entries)
        if original is None:
            source = origins.source(entries, shape)
        elif isinstance(original, str | PathLike):
            source = one_source(Path(original).absolute(), origins.labels, origins.segments)
        else:
            source = one_shape(original, segment, "Refit")
        if source is None:
            raise InputError(f"The original of {shape} is not at hand. Give its file or its node.")

        def take(result: dict[str, Any]) -> ShapeModel:
            revised = self._with_changes_since(model, load(result["model"]))
            with slicer.util.NodeModify(self.getParameterNode()):
                if original is not None:
                    self._remember(replace(source, id=shape))
                return self._revise(revised)

        with Folder() as folder:
            save(model, folder.model_file)
            packed = parcel.pack_shapes(folder.path / "shape", [replace(source, id=shape)])
            files = {key: folder.path / f"{key}.mrk.json" for key in placed}
            for key, file in files.items():
                write_points(file, placed[key])
            options = flags(out=folder.path / _REVISED, refit=packed, side=side, **files)
            return Job(folder, ["revise", folder.model_file, *options], take)

    def _remember(self, source: ShapeSource) -> None:
        entries = self._origins_node()
        Origins.read(entries).with_source(entries, source).write(entries)

    def _with_changes_since(self, before: ShapeModel, revised: ShapeModel) -> ShapeModel:
        """The user may have gone on placing landmarks while the child worked."""
        now = self.getModel()
        if not (
            now
            and np.array_equal(now.training.shapes, before.training.shapes)
            and np.array_equal(now.space.basis, before.space.basis)
        ):
            raise InputError("The scene's model changed while it was being revised. Try again.")
        merged = replace(now, space=revised.space, training=revised.training)
        return merged if merged.training.summary else diagnosed(merged)

    def _revise(self, model: ShapeModel) -> ShapeModel:
        state = self._state().within(model)
        choices = {name: model.surrogates[name].levels for name in state.given}
        gone = [name for name, among in choices.items() if among and state.given[name] not in among]
        with slicer.util.NodeModify(self.getParameterNode()):
            self._amend(model, state.with_values(dict.fromkeys(gone)))
            self._explore_again()
        return model
