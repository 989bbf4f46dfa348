"""Shapes that are shown for a while in place of the patient's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import slicer

from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.model.shape_model import ShapeModel
from SurrogateSSMLib.scene.appearance import outline
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.stored import Stored
from SurrogateSSMLib.scene.surfaces import write_surface

EXPLORED = "ExploredShape"
BONE = (0.9, 0.85, 0.75)


@dataclass(frozen=True)
class Exploration(Stored):
    """At most one of: a training ``shape``, by its ID, and ``deviations`` along the modes."""

    shape: str | None = None
    with_mean: bool = False
    deviations: Sequence[float] | None = None


def show_explored(
    outputs: Outputs, model: ShapeModel, deviations: Sequence[float]
) -> slicer.vtkMRMLModelNode:
    """The model's own mean, moved along its first modes by so many σ."""
    shape = model.shape(np.sqrt(model.variances[: len(deviations)]) * deviations)
    (node,) = outputs.provide(
        EXPLORED, "vtkMRMLModelNode", ["SSM explored shape"], lambda new: outline(new, BONE, 1, 3)
    )
    write_surface(node, Mesh(shape, model.triangles))
    node.SetDisplayVisibility(True)
    return node
