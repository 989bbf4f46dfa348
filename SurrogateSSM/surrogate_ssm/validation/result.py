"""All that a validation finds."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.conditioning.distribution import DEVIATIONS
from surrogate_ssm.diagnostics import reported
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.validation.effects import Effect
from surrogate_ssm.validation.groups import Comparison
from surrogate_ssm.validation.left_out import LeftOut
from surrogate_ssm.validation.metrics import (
    compactness,
    correlations,
    correspondence,
    generalisation,
    specificity,
)

MODES_SHOWN = 3


@dataclass(frozen=True, eq=False)
class Validation:
    """All that a validation finds: mode ``scores`` in SD, and Table 2's ``conditions``."""

    model: ShapeModel
    scores: Floats
    left_out: LeftOut
    conditions: list[dict[str, Any]]
    effects: dict[str, Effect]
    comparison: Comparison | None
    seed: int

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What ``surrogate-ssm validate`` prints as JSON."""
        model, reconstructions = self.model, self.left_out.reconstructions
        return {
            "shapes": model.training.count,
            "people": model.training.people_count,
            "vertices": len(model.space.mean),
            "synthetic": model.synthetic,
            **self.left_out.summary(),
            "compactness": compactness(model),
            "generalisation": generalisation(reconstructions.values()),
            "specificity": specificity(model, self.seed),
            "correspondence": correspondence(model, reconstructions),
            "correlations": correlations(model, self.scores),
            "conditions": self.conditions,
            "explained": {name: each.explains for name, each in self.effects.items()},
            "comparison": self.comparison.summary() if self.comparison else None,
            **reported([*model.warnings, *self.left_out.warnings]),
        }

    @cached_property
    def modes(self) -> list[tuple[Floats, Floats]]:
        """The shapes at −2 and +2 SD along each of the model's first modes."""
        steps = DEVIATIONS * self.model.variances[:MODES_SHOWN] ** 0.5
        return [(self.model.shape(-each), self.model.shape(each)) for each in np.diag(steps)]

    @cached_property
    def remaining_modes(self) -> dict[int, tuple[Floats, Floats, Floats]]:
        """The paper's Figure 2 by condition, from 1: −2 SD, the mean and +2 SD of the main mode."""
        patients = (self.model.condition(each["given"]) for each in self.conditions)
        return {
            number: (p.mode_shape(0, -DEVIATIONS), p.mean_shape(), p.mode_shape(0, DEVIATIONS))
            for number, p in enumerate(patients, 1)
            if len(p.variances)
        }
