"""The search for a bone in CT, where its neighbours' edges lie close beside its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from surrogate_ssm.arrays import Bools, Floats, Ints
from surrogate_ssm.fitting.balls import Ball, Seat
from surrogate_ssm.fitting.bone_edges import BoneEdges
from surrogate_ssm.fitting.edge_doubt import EdgeDoubt
from surrogate_ssm.fitting.estimate import Estimate, Evidence
from surrogate_ssm.fitting.latent import Latent
from surrogate_ssm.fitting.levels import Level
from surrogate_ssm.fitting.search import ImageSearch
from surrogate_ssm.geometry.mesh import Mesh

_JOINT_SPACE = 3.3  # mm; voxels of this size show it half as well as fine ones
_BULGE = 1.0  # mm; how far an edge may stand out of its ball
_PAST_THE_SOCKET = np.arange(10.0)  # mm


class BoneSearch(ImageSearch):
    """Each vertex looks for its own edge, except on a ball, which is placed as a whole."""

    boundary: BoneEdges

    def __init__(
        self, edges: BoneEdges, latent: Latent, balls: Sequence[Ball], seats: Sequence[Seat] = ()
    ) -> None:
        super().__init__(edges, latent)
        self._balls, self._seats = balls, seats
        self._seated = np.zeros(len(latent.mesh.vertices), bool)
        for seat in seats:
            self._seated[seat.ball.vertices] = True

    def near(self, estimate: Estimate) -> BoneSearch:
        """With each ball that is mostly in view seated, from an estimate that is roughly right."""
        shown = self.boundary.scan.contains(estimate.vertices)
        seats = [
            ball.seated(estimate, self.boundary)
            for ball in self._balls
            if shown[ball.vertices].mean() > 0.5
        ]
        return BoneSearch(self.boundary, self._latent, self._balls, seats)

    def evidence(self, estimate: Estimate, level: Level) -> list[Evidence]:
        """An edge counts as far as the image is sharp across it."""
        counts = self.sharpness(estimate.mesh) * ~self._seated
        return [
            *(
                replace(each, weights=each.weights * each.anchors.on(counts[:, None])[:, 0])
                for each in super().evidence(estimate, level)
            ),
            *(ball.roundness(estimate) for ball in self._balls),
            *(seat.evidence(estimate, self.boundary.scan) for seat in self._seats),
        ]

    def sharpness(self, mesh: Mesh) -> Floats:
        """From 1 to 0 at each vertex, as the voxels across it grow wider than a joint space."""
        voxels = self.boundary.scan.resolution(mesh.vertices, mesh.vertex_normals)
        return np.asarray(1 / (1 + (voxels / _JOINT_SPACE) ** 4))

    def shows(self, mesh: Mesh) -> Bools:
        """A ball's clear sides also show what its socket hides."""
        return super().shows(mesh) | (self._seated & self.boundary.scan.contains(mesh.vertices))

    def doubt(self, mesh: Mesh) -> EdgeDoubt:
        """On a ball, the doubt between edges is that between spheres."""
        doubt = super().doubt(mesh)
        own = np.where(self._seated, self.error / np.sqrt(2), doubt.own)
        spheres = (seat.doubt(mesh) for seat in self._seats)
        return replace(doubt, own=own, shared=np.column_stack([own, *spheres]))

    def hidden(self, mesh: Mesh, vertices: Ints) -> Floats:
        """Those of a ball that lie under its socket, or that thick slices blur into it."""
        points, normals = mesh.vertices[vertices], mesh.vertex_normals[vertices]
        covered = self.boundary.enclosed(points, normals, _PAST_THE_SOCKET)[:, -1]
        hidden = np.maximum(covered, 1 - self.sharpness(mesh)[vertices])
        return np.asarray(hidden * self._seated[vertices])

    def _allowed(self, mesh: Mesh, offsets: Floats) -> Floats:
        """A ball may be dented or flattened, but what stands out of it is its socket."""
        allowed = np.ones((len(mesh.vertices), len(offsets)))
        for seat in self._seats:
            beyond = (offsets - seat.ways(mesh)[:, None]).clip(0)
            allowed[seat.ball.vertices] = np.exp(-((beyond / _BULGE) ** 2) / 2)
        return allowed
