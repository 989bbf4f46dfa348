"""The parts of a surface that measurements are taken from."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from surrogate_ssm.anatomy.formulas import Axis
from surrogate_ssm.arrays import Floats, Ints
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.anchors import BarycentricPoints
from surrogate_ssm.geometry.vectors import length

_SECTIONS = 6
_FEWEST_PATCH_VERTICES = 9


@dataclass(frozen=True, eq=False)
class Patch:
    """Points tied to the template, and any triangles among them."""

    anchors: BarycentricPoints
    triangles: Ints = field(default_factory=lambda: np.empty((0, 3), np.int64))

    @classmethod
    def of(cls, triangles: Ints) -> Patch:
        """Some of the template's own triangles."""
        used, renumbered = np.unique(triangles, return_inverse=True)
        return cls(BarycentricPoints.at_vertices(used), renumbered.reshape(-1, 3))


def shaft_sections(mesh: Mesh, line: Axis, span: tuple[float, float]) -> Patch:
    """The centres of overlapping bands around a line, between two shares of its length."""
    along = (mesh.vertices - line.start) @ line.direction / (length(line.end - line.start) + 1e-30)
    levels, step = np.linspace(*span, _SECTIONS + 2, retstep=True)
    weights = np.maximum(1 - np.abs(along - levels[1:-1, None]) / step, 0) * mesh.vertex_areas
    counts = np.count_nonzero(weights, axis=1)
    if counts.min() < 3:
        raise InputError("too little surface lies along its shaft. Widen the span.")
    vertices = np.argsort(-weights, axis=1)[:, : counts.max()]
    weights = np.take_along_axis(weights, vertices, axis=1)
    return Patch(BarycentricPoints(vertices, weights / weights.sum(axis=1, keepdims=True)))


def patch_around(mesh: Mesh, point: Floats, radius: float) -> Patch:
    """The triangles within ``radius`` of a point that face the way the surface does there."""
    distances = length(mesh.triangle_centres - point)
    facing = mesh.triangle_normals @ mesh.triangle_normals[distances.argmin()] > 0
    patch = Patch.of(mesh.triangles[(distances <= radius) & facing])
    if len(patch.anchors) < _FEWEST_PATCH_VERTICES:
        raise InputError(f"too few vertices lie within {radius:g} mm. Give a larger radius.")
    return patch
