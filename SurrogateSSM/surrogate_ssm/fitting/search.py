"""The Active Shape Model's search: for each vertex, the best boundary along its normal."""

from __future__ import annotations

from functools import cache
from typing import Protocol

import numpy as np

from surrogate_ssm.arrays import Bools, Floats, Ints
from surrogate_ssm.fitting.edge_doubt import EdgeDoubt
from surrogate_ssm.fitting.estimate import Estimate, Evidence
from surrogate_ssm.fitting.latent import Latent
from surrogate_ssm.fitting.levels import INDEPENDENT_PATCHES, Level
from surrogate_ssm.fitting.scan import Scan
from surrogate_ssm.geometry.anchors import Anchors
from surrogate_ssm.geometry.graph import neighbour_mean, neighbourhood_mean
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.sampling import spread

# Lengths are in the boundary's own unit: a millimetre for bone, a voxel where it was learned.
_ERROR = 0.5
_WIDEST = 18.0
_FREE_REACH = 4.0
_CLOSE = 2.0
_CLEAR = 10.0
_FAINT, _NO_EDGE = 0.15, 0.05  # scores
_STEPS_ACROSS = 36
_FINEST_STEP = 0.5

LEAST_SUPPORT = 0.3
"""A mean score below this shows no surface."""


class Boundary(Protocol):
    """Knows what an organ's surface looks like in a scan."""

    scan: Scan
    unit: float

    def scores(self, mesh: Mesh, vertices: Ints, offsets: Floats) -> Floats:
        """From 0 to 1, (vertices, offsets): how much each place looks like the surface."""


class ImageSearch:
    """A `Source` of matches in an image. Vertices outside it give none."""

    def __init__(self, boundary: Boundary, latent: Latent) -> None:
        self.boundary, self._latent = boundary, latent
        self.error = _ERROR * boundary.unit
        self._average = neighbour_mean(latent.mesh)
        self._sites = cache(self._sites_of)

    def evidence(self, estimate: Estimate, level: Level) -> list[Evidence]:
        """Each vertex searches as far as it is uncertain.

        One that is too uncertain to search at all waits, until those nearer to what is known have
        been matched. So the fit grows outward from the clicks.
        """
        vertices, shares = self._sites(level.points)
        anchors, normals = Anchors.at_vertices(vertices), estimate.normals[vertices]
        error, widest = self.error * level.coarseness, _WIDEST * self.boundary.unit
        widths = np.hypot(estimate.spread(anchors, normals), error)
        ready = self.boundary.scan.contains(estimate.vertices[vertices])
        ready &= level.bold or 2.5 * widths < widest
        if not ready.any():
            return []
        vertices, shares, widths = (
            vertices[ready],
            shares[ready],
            widths[ready] + self.boundary.unit,
        )
        mesh = estimate.mesh
        offsets, scores = self._profiles(mesh, vertices, min(3 * error + 2 * widths.max(), widest))
        way, strength = _best(offsets, scores, 1 / (1 + (offsets / widths[:, None]) ** 2 / 2))
        robust = 1 / (1 + (way / widths) ** 2 / 2)
        weights = INDEPENDENT_PATCHES * shares * strength * robust / (error**2 + widths**2 / 2)
        targets = mesh.vertices[vertices] + way[:, None] * normals[ready]
        return [Evidence(anchors[ready], normals[ready], targets, weights)]

    def pull(self, mesh: Mesh, reach: float) -> tuple[Floats, Floats]:
        """Neighbours pool their scores first, so that a faint edge is found by its extent."""
        inside = np.flatnonzero(self.boundary.scan.contains(mesh.vertices))
        width = _FREE_REACH * reach * self.boundary.unit
        offsets, own = self._profiles(mesh, inside, width + self.boundary.unit)
        scores = np.zeros((len(mesh.vertices), len(offsets)))
        scores[inside] = own
        pooled = self._average @ scores
        pooled = scores + pooled + self._average @ pooled
        nearness = np.exp(-((offsets / (0.6 * width)) ** 2) / 2)
        scores = np.sqrt(scores * pooled / 3)
        preference = nearness * self._allowed(mesh, offsets)
        way, strength = _best(offsets, scores, preference)
        at = np.rint((way - offsets[0]) / (offsets[1] - offsets[0])).astype(int)
        return way, strength * preference[np.arange(len(way)), at]

    def near(self, estimate: Estimate) -> ImageSearch:
        """The search to go on with, once an estimate is roughly right."""
        return self

    def sharpness(self, mesh: Mesh) -> Floats:
        """From 0 to 1: how far the image is to be followed at each vertex, beyond the model."""
        return np.ones(len(mesh.vertices))

    def hidden(self, mesh: Mesh, vertices: Ints) -> Floats:
        """From 0 to 1: how far each of these is excused from showing an edge."""
        return np.zeros(len(vertices))

    def shows(self, mesh: Mesh) -> Bools:
        """The vertices in the image around which it has edges where the surface is."""
        inside = self.boundary.scan.contains(mesh.vertices)
        around = neighbourhood_mean(
            self._latent.mesh, np.array([self.pull(mesh, 0.4)[1], inside]).T, 6
        )
        return np.asarray(inside & (around[:, 0] > _FAINT * around[:, 1]))

    def doubt(self, mesh: Mesh) -> EdgeDoubt:
        """About a finished mesh. Half of an edge's variance is shared: blur moves all one way."""
        half = self._errors(mesh) / np.sqrt(2)
        return EdgeDoubt(self.shows(mesh), self.sharpness(mesh), half, half[:, None])

    def strengths(self, estimate: Estimate, count: int, away: float = 0.0) -> tuple[Ints, Floats]:
        """Evenly spread vertices in the image, and the best score of each close to where it is,
        or so far ``away`` outward."""
        vertices = self._sites(count)[0]
        vertices = vertices[self.boundary.scan.contains(estimate.vertices[vertices])]
        mesh = estimate.mesh
        offsets, scores = self._profiles(mesh, vertices, 3 * self.boundary.unit + away)
        nearness = np.exp(-(((offsets - away) / (_CLOSE * self.boundary.unit)) ** 2) / 2)
        return vertices, np.max(scores * nearness, axis=1, initial=0)

    def support(self, estimate: Estimate) -> float:
        """The share of an estimate that the image bears out, less what it contradicts."""
        return float(np.sum(self.strengths(estimate, 600)[1] - LEAST_SUPPORT) / 600)

    def chance(self, estimate: Estimate) -> float:
        """The mean strength that the image would give a surface that stood clear of this one."""
        return float(np.mean(self.strengths(estimate, 600, _CLEAR * self.boundary.unit)[1]))

    def beyond_reach(self, estimate: Estimate) -> bool:
        """Whether an image is missed, or holds a part too uncertain for a search to find."""
        vertices = self._sites(300)[0]
        spreads = estimate.spread(Anchors.at_vertices(vertices), estimate.normals[vertices])
        inside = self.boundary.scan.contains(estimate.vertices[vertices])
        too_wide = 2 * spreads[inside] > _WIDEST * self.boundary.unit
        return bool(too_wide.any() or self.missed(estimate))

    def missed(self, estimate: Estimate) -> list[int]:
        """The images, counted from 1, that hold none of an estimate."""
        images = enumerate(self.boundary.scan.images, 1)
        return [number for number, image in images if not image.contains(estimate.vertices).any()]

    def _errors(self, mesh: Mesh) -> Floats:
        """How far from each vertex the image leaves the surface, in mm: little at one sharp edge,
        and more at a blurred one or between two."""
        inside = np.flatnonzero(self.boundary.scan.contains(mesh.vertices))
        width = _CLOSE * self.boundary.unit
        offsets, scores = self._profiles(mesh, inside, 3 * width)
        chances = (scores**2 + _NO_EDGE**2) * np.exp(-((offsets / width) ** 2) / 2)
        variances = np.zeros(len(mesh.vertices))
        variances[inside] = chances @ offsets**2 / chances.sum(axis=1)
        return np.sqrt(neighbourhood_mean(self._latent.mesh, variances, 2))

    def _allowed(self, mesh: Mesh, offsets: Floats) -> Floats:
        """From 0 to 1, (v, offsets): where the free-form step may take each vertex."""
        return np.ones((len(mesh.vertices), len(offsets)))

    def _profiles(self, mesh: Mesh, vertices: Ints, reach: float) -> tuple[Floats, Floats]:
        finest = _FINEST_STEP * self.boundary.unit
        step = finest * max(round(2 * reach / _STEPS_ACROSS / finest), 1)
        offsets = step * np.arange(-np.ceil(reach / step), np.ceil(reach / step) + 1)
        if not len(vertices):
            return offsets, np.empty((0, len(offsets)))
        places = (
            mesh.vertices[vertices, None] + offsets[:, None] * mesh.vertex_normals[vertices, None]
        )
        scores = self.boundary.scores(mesh, vertices, offsets)
        return offsets, scores * ~self.boundary.scan.ignored(places)

    def _sites_of(self, count: int) -> tuple[Ints, Floats]:
        """Evenly spread vertices, and the share of the surface that each stands for."""
        chosen = spread(self._latent.mesh.vertices, self._latent.areas, count)
        vertices, times = np.unique(chosen, return_counts=True)
        return vertices, times / count


def _best(offsets: Floats, scores: Floats, preference: Floats) -> tuple[Floats, Floats]:
    """Each row's best peak, given a preference for each offset, and its score there."""
    before, middle, after = scores[:, :-2], scores[:, 1:-1], scores[:, 2:]
    peaks = np.where((middle >= before) & (middle > after), middle, 0)
    best = np.arange(len(scores)), np.argmax(peaks * preference[..., 1:-1], axis=1)
    bend = np.maximum(2 * middle[best] - before[best] - after[best], 1e-9)
    between = np.clip((after[best] - before[best]) / (2 * bend), -0.5, 0.5)  # a parabola's apex
    way = offsets[1:-1][best[1]] + between * (offsets[1] - offsets[0])
    return np.where(peaks[best] > 0, way, 0), peaks[best]
