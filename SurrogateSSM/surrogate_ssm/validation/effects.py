"""Where on the shape each surrogate acts, by the paper's equation 3."""

from dataclasses import dataclass, replace

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.model.values import Value
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.validation.plan import varying


@dataclass(frozen=True, eq=False)
class Effect:
    """A surrogate ``explains`` a share of the variance, and ``explained``, (v,), at each vertex.

    The mean moves by ``shift``, (v, 3), over the ``step``: one SD, half a period, or a level.
    """

    explains: float
    explained: Floats
    shift: Floats
    step: str


def effects(model: ShapeModel) -> dict[str, Effect]:
    """Return the effect on the shape of each surrogate on its own."""
    anyone = model.condition({}, "gaussian")
    before, found = anyone.uncertainty() ** 2, {}
    for name, surrogate in varying(model).items():
        *values, step = _step(surrogate)
        start, end = (replace(anyone, given={name: value}) for value in values)
        removed = np.maximum(before - start.uncertainty() ** 2, 0)
        found[name] = Effect(
            1 - start.remaining_variability,
            removed / np.maximum(before, 1e-9 * before.max()),
            end.mean_shape() - start.mean_shape(),
            str(step),
        )
    return found


def _step(surrogate: Surrogate) -> tuple[Value, Value, str]:
    statistics = surrogate.statistics
    if surrogate.levels:
        commonest = sorted(np.argsort(statistics.frequencies, stable=True)[-2:])
        first, second = (surrogate.levels[index] for index in commonest)
        return first, second, f"{first} to {second}"
    if surrogate.period:
        return 0.0, surrogate.period / 2, f"0 to {surrogate.period / 2:g} {surrogate.unit}".strip()
    sd = f"{statistics.sd:.0f}" if statistics.sd >= 100 else f"{statistics.sd:.3g}"
    return statistics.mean, statistics.mean + statistics.sd, f"+{sd} {surrogate.unit}".strip()
