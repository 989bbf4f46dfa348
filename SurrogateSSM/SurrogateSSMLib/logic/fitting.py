"""Fitting to a patient's points, surfaces and images, and measuring a shape."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import slicer

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.fit import CLICK_ERROR, fit_patient
from surrogate_ssm.progress import Progress, silent
from surrogate_ssm.workflows.measure import measure_from
from SurrogateSSMLib.logic.base import LogicBase
from SurrogateSSMLib.scene.drawing import MEAN
from SurrogateSSMLib.scene.fitted import FITTED, Fitted, show_between, show_fitted
from SurrogateSSMLib.scene.markups import read_points
from SurrogateSSMLib.scene.measured import Measured, show_measured
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.shapes import one_shape
from SurrogateSSMLib.scene.volumes import read_volumes


class FitLogic(LogicBase):
    """The fourth step of the work."""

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
