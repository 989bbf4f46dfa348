"""The smooth deformation of a template that best explains a surface.

The prior is a Gaussian process of several scales. Each step matches points both ways, and solves
for the most probable deformation given the distances *along the normals*: where the surface says
nothing about sliding, the prior decides, and that is what makes vertices correspond.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.icp import PointCloud
from surrogate_ssm.geometry.mesh import Mesh, area_vectors
from surrogate_ssm.geometry.surfaces.sampling import sample_surface
from surrogate_ssm.geometry.surfaces.smooth_fields import smooth_fields
from surrogate_ssm.geometry.vectors import dot, unit

# Lengths are in square roots of the template's area: about 250 mm for a femur.
_SCALES = ((0.6, 0.04), (0.2, 0.015), (0.07, 0.005))  # (width, amplitude)
_STRETCH = 0.1
_SLIDING = 0.05  # the weight of a distance along the surface, against one along the normal


@dataclass(frozen=True)
class Schedule:
    """How many points to match, and from which to which value rank and noise go in the steps."""

    points: int
    steps: int
    rank: tuple[int, int]
    noise: tuple[float, float]


FULL = Schedule(points=1500, steps=10, rank=(20, 150), noise=(2e-3, 1e-4))
ROUGH = Schedule(points=400, steps=5, rank=(8, 16), noise=(2e-3, 1e-3))


class DeformationModel:
    """A template with its prior over smooth deformations."""

    def __init__(self, template: Mesh) -> None:
        self.template = template
        self._size = float(np.sqrt(template.area))
        scales = [(width * self._size, amplitude * self._size) for width, amplitude in _SCALES]
        self._fields = smooth_fields(template, scales, FULL.rank[1], _STRETCH)
        self._samples = {s: _Samples(template, self._fields, s.points) for s in (FULL, ROUGH)}

    def fit(self, target: PointCloud, schedule: Schedule = FULL) -> tuple[Mesh, float]:
        """The template deformed onto a roughly aligned target, and the cost of explaining it so.

        The cost is the negative log posterior: distance left, plus deformation spent.
        """
        samples, back = self._samples[schedule], target.thinned(schedule.points)
        coefficients: Floats = np.zeros((1, 3))
        cost = np.inf
        for rank, noise in zip(
            np.geomspace(*schedule.rank, schedule.steps).round().astype(int),
            np.geomspace(*schedule.noise, schedule.steps) * self._size,
            strict=True,
        ):
            moving = samples.deformed(coefficients)
            precision, pull, at_rest = _evidence(moving, samples.rest, target, back, noise)
            coefficients, gain = _most_probable(samples.fields[:, :rank], precision, pull)
            cost = (at_rest - gain) / 2
        displacement = self._fields[:, : len(coefficients)] @ coefficients
        return self.template.with_vertices(self.template.vertices + displacement), cost


class _Samples:
    """Points of the template that follow a deformation without the whole mesh being moved."""

    def __init__(self, template: Mesh, fields: Floats, count: int) -> None:
        anchors, triangles = sample_surface(template, count)
        self.rest, self.fields = anchors.on(template.vertices), anchors.on(fields)
        self._corners = template.corners[triangles]
        self._corner_fields = fields[anchors.vertices.ravel()]
        self._size = np.sqrt(template.area)

    def deformed(self, coefficients: Floats) -> PointCloud:
        rank = len(coefficients)
        moves = self._corner_fields[:, :rank] @ coefficients
        corners = self._corners + moves.reshape(-1, 3, 3)
        points = self.rest + self.fields[:, :rank] @ coefficients
        return PointCloud(points, unit(area_vectors(corners)), self._size)


def _evidence(
    moving: PointCloud, rest: Floats, target: PointCloud, back: PointCloud, noise: float
) -> tuple[Floats, Floats, float]:
    """The matches' energy as ``dᵀPd − 2dᵀp + c`` in each sample's displacement d from rest.

    Returns P, (n, 3, 3), p, (n, 3), and the sum of the c.
    """
    forward = target.nearest(moving.points, moving.normals)
    sample = np.concatenate([np.arange(len(rest)), moving.nearest(back.points, back.normals)])
    goals = np.vstack([target.points[forward], back.points])
    theirs, ours = np.vstack([target.normals[forward], back.normals]), moving.normals[sample]

    # The mean of both normals makes the distance exact on a sphere, however far apart the points.
    normal = unit(ours + theirs)
    agreement = 0.02 + np.clip(dot(ours, theirs), 0, 1) ** 2
    weight = agreement / (agreement.sum() * noise**2)
    metric = weight[:, None, None] * (normal[:, :, None] * normal[:, None] + _SLIDING * np.eye(3))
    offset = goals - rest[sample]
    pull = dot(metric, offset[:, None])

    gather = sparse.csc_matrix((np.ones(len(sample)), sample, np.arange(len(sample) + 1)))
    precision = (gather @ metric.reshape(-1, 9)).reshape(-1, 3, 3)
    return precision, gather @ pull, float(np.sum(pull * offset))


def _most_probable(fields: Floats, precision: Floats, pull: Floats) -> tuple[Floats, float]:
    """The coefficients, (rank, 3), of least energy under a unit prior, and the energy they save."""
    rank = fields.shape[1]
    blocks = np.zeros((3, rank, 3, rank))
    for row, column in zip(*np.tril_indices(3), strict=True):
        blocks[row, :, column] = (fields * precision[:, row, column, None]).T @ fields
    hessian, gradient = blocks.reshape(3 * rank, -1) + np.eye(3 * rank), (pull.T @ fields).ravel()
    solution = cho_solve(cho_factor(hessian, lower=True, check_finite=False), gradient)
    return solution.reshape(3, rank).T, float(solution @ gradient)
