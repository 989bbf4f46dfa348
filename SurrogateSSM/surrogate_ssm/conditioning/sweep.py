"""One surrogate run through its range, with all else that is known held."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from surrogate_ssm.conditioning.possible import possible_range
from surrogate_ssm.errors import InputError
from surrogate_ssm.model.values import Value

if TYPE_CHECKING:
    from surrogate_ssm.conditioning.distribution import ShapeDistribution

STEPS = 20
_MOST_STEPS = 1000


def sweep(patient: ShapeDistribution, name: str, steps: int) -> dict[Value, ShapeDistribution]:
    """Over the population's range, once round a period, or through a category's levels."""
    surrogate = patient.model.surrogate(name)
    if not 2 <= steps <= _MOST_STEPS:
        raise InputError(f"A sweep takes from 2 to {_MOST_STEPS} steps, not {steps}.")
    ends = np.clip(surrogate.range, *possible_range(patient.model, surrogate.name))
    numbers = np.linspace(ends[0], ends[1], steps, endpoint=not surrogate.period).tolist()
    return {x: patient.condition({surrogate.name: x}) for x in surrogate.levels or numbers}
