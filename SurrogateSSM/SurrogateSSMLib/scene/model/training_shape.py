"""A training shape against the template that was fitted to it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import slicer

from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.shape_set import ShapeSource
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.locator import Locator
from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.scene.appearance import BONE, Corner, colour_by, on_slices, outline, ramp
from SurrogateSSMLib.scene.nodes.surfaces import PREDICTED, write_surface
from SurrogateSSMLib.scene.outputs import Outputs

TRAINING = _FIT, _ORIGINAL, _MEAN = "TrainingFit", "TrainingOriginal", "TrainingMean"
REFIT_POINTS = {"points": "RefitPoints", "meanPoints": "RefitMeanPoints"}
DISTANCE = "distance_mm"

_WIRE = (0.9, 0.9, 0.9)
_FAR = 0.02  # of the shapes' RMS radius: about 3 mm on a femur
_BATCH = 20_000


@dataclass(frozen=True)
class TrainingShape:
    """The nodes shown. If there is no ``originalNode``, the ``note`` says why."""

    id: str
    fittedNode: slicer.vtkMRMLModelNode
    originalNode: slicer.vtkMRMLModelNode | None
    meanNode: slicer.vtkMRMLModelNode | None
    note: str


def show_training_shape(
    outputs: Outputs,
    model: ShapeModel,
    shape_id: str,
    name: str,
    source: ShapeSource | None,
    with_mean: bool,
) -> TrainingShape:
    """Show a copy of the original where it lay, coloured by distance, in a net of the fit.

    The nodes call it by ``name``.
    """
    training, index = model.training, model.training.index(shape_id)
    fitted = Mesh(training.shapes[index].astype(float), model.triangles)
    original, why = None, "its original is not at hand."
    if training.poses is not None:
        fitted = fitted.transformed(Affine.from_matrix(training.poses[index]))
        try:
            original = None if source is None else source.read()
        except InputError as error:
            why = f"its original cannot be used. {error}"

    fit = _shown(outputs, _FIT, f"SSM fit to {name}", fitted)
    display = fit.GetDisplayNode()
    display.SetColor(_WIRE if original else BONE)
    if fitted.is_surface:
        net = display.WireframeRepresentation if original else display.SurfaceRepresentation
        display.SetRepresentation(net)
    copy = mean = None
    if original:
        distances = {DISTANCE: _distances(original.vertices, fitted)}
        copy = _shown(outputs, _ORIGINAL, f"SSM original of {name}", original, **distances)
        _colour_by_distance(copy, model)
    else:
        outputs.remove(_ORIGINAL)
    if with_mean:
        mean = _shown(outputs, _MEAN, "SSM mean to compare", _beside(model.mean_mesh, fitted))
    else:
        outputs.remove(_MEAN)
    note = "" if original else f"Only the fit to {shape_id} is shown: {why}"
    return TrainingShape(shape_id, fit, copy, mean, note)


def _shown(
    outputs: Outputs, role: str, name: str, mesh: Mesh, **scalars: Floats
) -> slicer.vtkMRMLModelNode:
    (node,) = outputs.provide(role, "vtkMRMLModelNode", [name], lambda n: outline(n, BONE, 1, 2))
    write_surface(node, mesh, PREDICTED if role == _MEAN else None, **scalars)
    on_slices(node, False)
    node.SetDisplayVisibility(True)
    return node


def _distances(points: Floats, mesh: Mesh) -> Floats:
    locator, batches = Locator(mesh), np.array_split(points, 1 + len(points) // _BATCH)
    return np.concatenate([locator.closest(batch).distances for batch in batches])


def _colour_by_distance(node: slicer.vtkMRMLModelNode, model: ShapeModel) -> None:
    """Colour by distance, on one scale for all of a model's shapes."""
    far = _FAR * float(np.median(model.training.sizes))
    colour_by(node, DISTANCE, ramp(node), (0, far), "Distance (mm)", Corner.MODEL)


def _beside(mean: Mesh, shape: Mesh) -> Mesh:
    """Shift the mean beside a shape, unturned, so that its points keep the model's directions."""
    shift = shape.vertices.mean(axis=0) - mean.vertices.mean(axis=0)
    gap = 0.3 * np.ptp(mean.vertices[:, 0])
    shift[0] = shape.vertices[:, 0].max() + gap - mean.vertices[:, 0].min()
    return mean.transformed(Affine(translation=shift))
