"""Shapes that are shown for a while in place of the patient's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np
import slicer

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.model.space import Basis
from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.scene.appearance import BONE, outline
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.stored import Stored
from SurrogateSSMLib.scene.surfaces import write_surface

EXPLORED = "ExploredShape"
BROWSED = 8  # modes

_BROWSED_MODES: WeakKeyDictionary[ShapeModel, dict[Basis, Floats]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Exploration(Stored):
    """At most one of: a training ``shape``, by its name in the scene, and ``deviations``."""

    VERSION: ClassVar[int] = 2

    shape: str | None = None
    with_mean: bool = False
    deviations: Sequence[float] | None = None
    basis: Basis = "pca"


def mode_count(model: ShapeModel, basis: Basis) -> int:
    """How many modes can be explored. All but PCA's depend on their number, so it is fixed."""
    return len(model.variances) if basis == "pca" else min(BROWSED, len(model.variances))


def browsed_modes(model: ShapeModel, basis: Basis) -> Floats:
    """The first `ShapeModel.modes`, found once for each model."""
    known = _BROWSED_MODES.setdefault(model, {})
    if basis not in known:
        known[basis] = model.modes(min(BROWSED, len(model.variances)), basis)
    return known[basis]


def show_explored(
    outputs: Outputs, model: ShapeModel, deviations: Sequence[float], basis: Basis
) -> slicer.vtkMRMLModelNode:
    """The model's own mean, moved along its first modes by so many σ."""
    if basis == "pca":
        shape = model.shape(np.sqrt(model.variances[: len(deviations)]) * deviations)
    else:
        modes = browsed_modes(model, basis)[: len(deviations)]
        shape = model.space.mean + np.tensordot(deviations, modes, 1)
    (node,) = outputs.provide(
        EXPLORED, "vtkMRMLModelNode", ["SSM explored shape"], lambda new: outline(new, BONE, 1, 3)
    )
    write_surface(node, Mesh(shape, model.triangles))
    node.SetDisplayVisibility(True)
    return node
