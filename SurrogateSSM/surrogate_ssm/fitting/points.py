"""Named points: the pose and shape that they give, their side, and those that disagree."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import chdtr, chdtri

from surrogate_ssm.arrays import Floats
from surrogate_ssm.fitting.estimate import Estimate, Evidence, lying
from surrogate_ssm.fitting.latent import Latent
from surrogate_ssm.geometry.affine import Affine, superimpose
from surrogate_ssm.geometry.anchors import Anchors
from surrogate_ssm.geometry.sampling import spread
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.stats.mixture import Mixture

SCANNER_TILT = np.radians(15)
"""How far a patient lies from the model's axes, where too few points say."""

_STEPS = 6
_RARE = 1e-4  # the chance that points which do belong together are said to disagree
_SUSPECTS = 5


@dataclass(frozen=True, eq=False)
class Clicks:
    """Points under the model's names, each placed to within ``error`` mm along every axis."""

    model: ShapeModel
    points: Mapping[str, Floats]
    error: float

    def evidence(self, estimate: Estimate) -> list[Evidence]:
        """A defined point is no fixed mean of vertices, so its nearest such mean stands in."""
        if not self.points:
            return []
        anchors, on_shape = self._stand_ins(list(self.points), estimate.shape.vertices)
        offsets = estimate.pose(on_shape) - anchors.on(estimate.vertices)
        error = np.hypot(self.error, estimate.latent.fine_error)
        return [Evidence.of_points(anchors, np.array([*self.points.values()]) - offsets, error)]

    def fit(self, latent: Latent, prior: Mixture, mirrored: bool, prone: bool = False) -> Estimate:
        """On one side. With fewer than three points, the scanner's axes supply the rest."""
        flip, theirs = lying(mirrored, prone), np.array([*self.points.values()])
        ours = flip(self._stand_ins(list(self.points), latent.shape(prior.mean).vertices)[1])
        if len(ours) >= 3:
            estimate = Estimate.start(latent, prior, superimpose(ours, theirs) @ flip)
        else:
            shift = Affine(translation=np.mean(theirs - ours, axis=0))
            estimate = Estimate(latent, prior, shift @ flip, prior, SCANNER_TILT, prone)
        for _ in range(_STEPS):
            estimate, before = estimate.given(self.evidence(estimate)), estimate
            if length(estimate.vertices - before.vertices).max() < self.error / 20:
                break
        return estimate

    def agree(self, estimate: Estimate) -> bool:
        """Whether one of the model's shapes could have these points."""
        freedom = max(3 * len(self.points) - 6, 3)
        return bool(estimate.belief.surprise <= chdtri(freedom, _RARE))

    def flattened(self) -> bool:
        """Whether they keep closer to one plane than clicks could, and the model's do not.

        Any three points lie in a plane, but not in one with a constant coordinate.
        """

        def flat(points: Floats) -> bool:
            freedom = len(points) - 3
            thinnest = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)[-1]
            return bool(freedom > 0 and chdtr(freedom, (thinnest / self.error) ** 2) < _RARE)

        mean = self.model.space.mean
        if len(self.points) < 3 or not np.ptp(mean, axis=0).all():
            return False
        located, theirs = self.model.locate(mean), np.array([*self.points.values()])
        ours = np.array([located[name] for name in self.points])
        return not np.ptp(theirs, axis=0).all() or (flat(theirs) and not flat(ours))

    def reconciled(self, latent: Latent, prior: Mixture) -> tuple[Clicks, list[str]]:
        """The points with swapped pairs put right and strays left out, and a sentence on each."""

        def best(clicks: Clicks) -> Estimate:
            sides = (clicks.fit(latent, prior, mirrored) for mirrored in (False, True))
            return min(sides, key=lambda each: each.belief.surprise)

        clicks, sentences, estimate = self, [], best(self)
        while not clicks.agree(estimate) and len(clicks.points) > max(3, len(self.points) // 2):
            remedies = [(best(fixed), fixed, text) for fixed, text in clicks._remedies(estimate)]
            # Leaving a point out always helps, so it pays what three more coordinates may cost.
            better, fixed, text = min(
                remedies, key=lambda x: x[0].belief.surprise - chdtri(3, 0.05) * len(x[1].points)
            )
            if better.belief.surprise >= estimate.belief.surprise:
                break
            clicks, estimate = fixed, better
            sentences.append(text)
        return clicks, sentences

    def most_useful(self, estimate: Estimate, candidates: list[str]) -> str | None:
        """The point that would remove the most variance from the surface if it were placed next."""
        if not (names := [name for name in candidates if name not in self.points]):
            return None
        latent, shape, covariance = (
            estimate.latent,
            estimate.shape.vertices,
            estimate.belief.covariance,
        )
        everywhere = Anchors.at_vertices(spread(shape, latent.areas, 300))
        surface = latent.jacobian(everywhere, shape).reshape(len(covariance), -1)
        jacobians = np.moveaxis(latent.jacobian(self._stand_ins(names, shape)[0], shape), 0, -1)
        own = jacobians @ covariance @ jacobians.mT + self.error**2 * np.eye(3)
        shared = jacobians @ covariance @ surface
        return names[int(np.sum(shared * np.linalg.solve(own, shared), axis=(1, 2)).argmax())]

    def _remedies(self, estimate: Estimate) -> list[tuple[Clicks, str]]:
        fitted = self.model.locate(estimate.vertices)
        worst = sorted(self.points, key=lambda name: -length(fitted[name] - self.points[name]))
        swaps = [
            (
                {**self.points, a: self.points[b], b: self.points[a]},
                f"The points {a} and {b} seem to be swapped. They were used the other way round.",
            )
            for a, b in combinations(worst[:_SUSPECTS], 2)
        ]
        omissions = [
            (
                {name: point for name, point in self.points.items() if name != stray},
                f"The point {stray} disagrees with the other points, and was left out.",
            )
            for stray in worst[:_SUSPECTS]
        ]
        return [(replace(self, points=points), text) for points, text in swaps + omissions]

    def _stand_ins(self, names: list[str], shape: Floats) -> tuple[Anchors, Floats]:
        """For each point, the nearest affine combination of its landmarks; and the point."""
        model, reading = self.model, self.model.gauge.read(shape)
        numbers = {name: number for number, name in enumerate(model.landmarks.names)}
        parts = [[numbers[each] for each in model.definitions.landmarks(name)] for name in names]
        anchors, size = model.landmarks.anchors, (len(names), max(map(len, parts)))
        landmarks, mixing = np.zeros(size, np.int64), np.zeros(size)
        for row, (name, used) in enumerate(zip(names, parts, strict=True)):
            around = anchors[np.array(used)].on(shape)
            centre = around.mean(axis=0)
            shares = (reading[name] - centre) @ np.linalg.pinv(around - centre, 0.05)
            landmarks[row, : len(used)], mixing[row, : len(used)] = used, 1 / len(used) + shares
        combined = Anchors(
            anchors.vertices[landmarks].reshape(len(names), -1),
            (mixing[..., None] * anchors.weights[landmarks]).reshape(len(names), -1),
        )
        return combined, np.array([reading[name] for name in names])
