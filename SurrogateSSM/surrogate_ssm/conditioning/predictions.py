"""What a conditional distribution says of each surrogate, as plain data."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.conditioning.posterior import JointPosterior
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.model.values import error_of
from surrogate_ssm.stats.marginals import Z95, class_probabilities

if TYPE_CHECKING:
    from surrogate_ssm.conditioning.distribution import ConditionalDistribution

_ROUND_OFF = 1e-7  # of a surrogate's largest value; shapes are kept in single precision
_PHASES = 200
_LARGEST_LOG = 100.0


def prediction(patient: ConditionalDistribution, surrogate: Surrogate) -> dict[str, Any]:
    """Its mean, SD and interval, or a category's probabilities."""
    value, posterior = patient.used.get(surrogate.name), patient.posterior
    entry: dict[str, Any] = {"unit": surrogate.unit, "given": value is not None}
    if surrogate.levels:
        if value is None:
            shares = posterior.probabilities(surrogate)
        else:
            shares = 1.0 * np.equal(surrogate.levels, str(value))
        return entry | {"probabilities": dict(zip(surrogate.levels, shares.tolist(), strict=True))}
    error = error_of(value)
    if value is not None and (not error or surrogate.period):
        mean, sd, interval = float(value), error, float(value) + Z95 * error * np.array([-1, 1])
    elif surrogate.period:
        mean, sd, interval = _phase(posterior, surrogate, surrogate.period)
    else:
        mean, sd, interval = _number(posterior, surrogate.name)
        variable = surrogate in patient.model.variables
        if patient.method == "auto" and variable and surrogate.statistics.never_negative:
            mean, interval = max(mean, 0), np.maximum(interval, 0)
    entry |= {"mean": float(mean), "sd": real(sd, surrogate), "interval95": interval.tolist()}
    more = {"error": error, "period": surrogate.period}
    return entry | {key: each for key, each in more.items() if each}


def real(difference: float, surrogate: Surrogate) -> float:
    """A spread or a bias, or 0 if it is only round-off."""
    largest = max(map(abs, surrogate.range))
    return float(difference) if abs(difference) > _ROUND_OFF * largest else 0.0


def _number(posterior: JointPosterior, name: str) -> tuple[float, float, Floats]:
    row, offset = posterior.number(name), posterior.log_offset(name)
    mean, variance, interval = row[0], row[1], row[2:]
    if offset is None:
        return mean, np.sqrt(variance), interval
    logs = np.minimum([mean + variance / 2, variance, *interval], _LARGEST_LOG)
    return (
        np.exp(logs[0]) - offset,
        np.exp(logs[0]) * np.sqrt(np.expm1(logs[1])),
        np.exp(logs[2:]) - offset,
    )


def _phase(
    posterior: JointPosterior, surrogate: Surrogate, period: float
) -> tuple[float, float, Floats]:
    """Around the circular mean, so the interval may start below 0 or end beyond the period."""
    phases = np.arange(_PHASES) / _PHASES * period
    before, after = posterior.before(surrogate.name), posterior.about(surrogate.name)
    shares = class_probabilities(before, after, surrogate.columns(phases), np.ones(_PHASES))
    pointer = shares @ np.exp(2j * np.pi * phases / period)
    mean = period * (float(np.angle(pointer)) / (2 * np.pi) % 1 if abs(pointer) > 1e-6 else 0.5)
    offsets = (phases - mean + period / 2) % period - period / 2
    ends = np.quantile(offsets, [0.025, 0.975], weights=shares, method="inverted_cdf")
    return (
        mean,
        float(np.sqrt(shares @ offsets**2)),
        mean + ends + np.array([-0.5, 0.5]) * period / _PHASES,
    )
