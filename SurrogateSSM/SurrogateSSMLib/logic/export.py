"""Writing results to files."""

from __future__ import annotations

from dataclasses import replace
from math import isclose
from pathlib import Path

import numpy as np
import slicer

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.io.meshes.files import write_mesh
from surrogate_ssm.reports.findings import Findings, write_findings
from surrogate_ssm.reports.patient import write_report
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows.inputs import AnyPath
from SurrogateSSMLib.logic.series import SeriesLogic
from SurrogateSSMLib.scene.model.exploration import EXPLORED
from SurrogateSSMLib.scene.model.training_shape import TRAINING
from SurrogateSSMLib.scene.nodes.kinds import require
from SurrogateSSMLib.scene.nodes.shapes import one_shape
from SurrogateSSMLib.scene.nodes.surfaces import PREDICTED
from SurrogateSSMLib.scene.nodes.transforms import save_transform
from SurrogateSSMLib.scene.outputs import Outputs, is_trusted
from SurrogateSSMLib.scene.patient.drawing import MEAN, MODE, SAMPLES
from SurrogateSSMLib.scene.patient.preview import BAND, PREVIEW
from SurrogateSSMLib.scene.results.common import own_mesh, point_values
from SurrogateSSMLib.scene.results.fitted import FITTED_SURFACE, Fitted, fitted_images
from SurrogateSSMLib.scene.results.measured import MEASURED_SURFACE

_SHAPES = MEAN, SAMPLES, MODE, FITTED_SURFACE, MEASURED_SURFACE, PREVIEW, BAND, EXPLORED, *TRAINING


class ExportLogic(SeriesLogic):
    """The last step of the work. A write that fails leaves an existing file as it was."""

    def getShapes(self) -> list[slicer.vtkMRMLModelNode]:
        """The shapes that the module has made, with that of the last result first."""
        outputs, result = Outputs(self.getParameterNode()), self.getResult()
        own = [node for role in _SHAPES for node in outputs.nodes(role)]
        return [*dict.fromkeys([result.surfaceNode, *own] if result else own)]

    def exportShape(
        self, shape: slicer.vtkMRMLNode, path: AnyPath, *, segment: str | None = None
    ) -> None:
        """Write a model node or a segment where it is shown, in LPS.

        ``.vtp`` and ``.vtk`` keep a model node's values, such as its uncertainty.
        """
        source = one_shape(shape, segment, "Export")
        mesh, stamp = source.read(), source.stamp
        whole = (
            isinstance(shape, slicer.vtkMRMLModelNode) and shape.GetPolyData() is shape.GetMesh()
        )
        if shape in self.getShapes():
            own = stamp or replace(PREDICTED, trusted=is_trusted(shape))
            stamp = replace(own, synthetic=self._model().synthetic)
        scalars = point_values(shape.GetMesh()) if whole else {}
        write_mesh(Path(path), mesh, scalars=scalars, comment=stamp.comment if stamp else "")

    def exportTable(self, path: AnyPath) -> None:
        """Write the measurements of `getResult`, or else of `preview`, or else the prediction."""
        if Path(path).suffix.lower() not in (".csv", ".tsv"):
            raise InputError(f"Cannot write {path}. End the table's name with .csv or .tsv.")
        write_findings(Path(path), self.getResult() or self._guess()[1], self._model().synthetic)

    def exportTransform(
        self, path: AnyPath, transform: slicer.vtkMRMLTransformNode | None = None
    ) -> None:
        """Write the fit's transform, or another such as that of `register`, as ``.h5``."""
        if transform is None and (fit := self.getFit()):
            transform = fit.transformNode
        if transform is None:
            raise InputError("There is no transform yet. Fit the model to the patient first.")
        require(transform, "vtkMRMLTransformNode", "a transform node")
        save_transform(transform, Path(path))

    def exportReport(self, path: AnyPath) -> None:
        """Write one page of HTML on what `exportTable` writes."""
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"Cannot write {path}. End the report's name with .html.")
        model, found = self._model(), self.getResult()
        if found is None:
            mesh, guess = self._guess()
            write_report(Path(path), model, mesh, np.zeros(len(mesh.vertices), bool), guess)
            return
        node = found.surfaceNode
        mesh = own_mesh(node)
        seen = point_values(node.GetMesh()).get("seen", np.ones(len(mesh.vertices)))
        if not _still_gives(found, model, mesh):
            raise InputError(
                f"'{node.GetName()}' or a measurement of it was edited, so the picture would "
                "not match the numbers. Fit or measure again."
            )
        images = fitted_images(found) if isinstance(found, Fitted) else []
        write_report(Path(path), model, mesh, seen > 0.5, found, images)

    def _guess(self) -> tuple[Mesh, Findings]:
        """From the points if they give a shape, and else from the values alone."""
        fit, preview = self._from_points()
        if fit:
            return fit.mesh, preview
        patient, placement = self.getDistribution(), self._state().placement
        findings = Findings.predicted_by(patient, placement.side(patient.model))
        return placement.mesh(patient.model, patient.mean_shape()), findings


def _still_gives(findings: Findings, model: ShapeModel, mesh: Mesh) -> bool:
    """Whether the mesh measures as it did. Signs are left aside, since it may be mirrored."""
    if mesh.vertices.shape != model.space.mean.shape:
        return False
    now = model.measure(mesh.vertices)
    both = [(now[name], then) for name, then in findings.measurements.items() if name in now]
    return all(isclose(abs(a), abs(b), rel_tol=2e-3, abs_tol=0.05) for a, b in both)
