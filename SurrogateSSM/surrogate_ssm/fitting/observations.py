"""All that was seen of a patient, and the iteration that brings an estimate to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surrogate_ssm.fitting.estimate import Estimate, Evidence
from surrogate_ssm.fitting.levels import Level, Source
from surrogate_ssm.fitting.partial import PartialSurface
from surrogate_ssm.fitting.pins import Pins
from surrogate_ssm.fitting.points import Clicks
from surrogate_ssm.fitting.search import ImageSearch
from surrogate_ssm.geometry.vectors import dot

_SETTLED = 0.08  # of a level's error: the RMS movement along the normals at which it ends
_SETTLED_SLIDING = 0.5  # likewise, for movement in any direction


@dataclass(frozen=True, eq=False)
class Observations:
    """Any of them may be absent or empty. ``hints`` place a shape that nothing else does."""

    clicks: Clicks
    pins: Pins
    surface: PartialSurface | None
    image: ImageSearch | None
    hints: Sequence[Evidence] = ()

    @property
    def sources(self) -> list[Source]:
        """The dense ones."""
        return [each for each in (self.surface, self.image) if each]

    def near(self, estimate: Estimate) -> Observations:
        """The same, for an estimate that is roughly right."""
        return replace(self, image=self.image and self.image.near(estimate))

    def settle(self, estimate: Estimate, level: Level, most_steps: int | None = None) -> Estimate:
        """Match and solve in turn, each time from the prior, until the surface stops moving."""
        error = level.coarseness * min(
            (each.error for each in self.sources), default=self.clicks.error / 4
        )
        for _ in range(most_steps or level.most_steps):
            evidence = [*self.hints, *self.clicks.evidence(estimate), *self.pins.evidence(estimate)]
            for source in self.sources:
                for each in source.evidence(estimate, level):
                    doubt = self.pins.nearness(each.anchors.on(estimate.vertices))
                    evidence.append(replace(each, weights=each.weights * (1 - doubt)))
            before, estimate = estimate, estimate.given(evidence, level.fields)
            moves = (estimate.vertices - before.vertices) / error
            if (
                np.mean(dot(moves, estimate.normals) ** 2) < _SETTLED**2
                and np.mean(dot(moves, moves)) < _SETTLED_SLIDING**2
            ):
                break
        return estimate
