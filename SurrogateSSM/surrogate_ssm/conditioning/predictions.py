"""What a conditional distribution says of each surrogate, as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.conditioning.distribution import ConditionalDistribution
from surrogate_ssm.conditioning.posterior import JointPosterior
from surrogate_ssm.diagnostics import Diagnostic, reported
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.model.values import error_of
from surrogate_ssm.stats.marginals import Z95, class_probabilities

_IMPLAUSIBLE = 0.001
_PHASES = 200


def prediction(patient: ConditionalDistribution, surrogate: Surrogate) -> dict[str, Any]:
    """Return a surrogate's predicted mean, SD and interval, or a category's probabilities."""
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
        mean, sd, interval = posterior.number(surrogate)
    entry |= {
        "mean": float(mean),
        "sd": surrogate.beyond_round_off(sd),
        "interval95": interval.tolist(),
    }
    more = {"error": error, "period": surrogate.period}
    return entry | {key: each for key, each in more.items() if each}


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


def describe_distribution(
    patient: ConditionalDistribution, warnings: Sequence[Diagnostic], samples: int, seed: int
) -> dict[str, Any]:
    """Return every surrogate's prediction, and with ``samples`` the paper's Table 2."""
    model = patient.model
    if patient.exact:
        patient.mean_shape()  # an impossible combination is refused even if no shape is asked for
    description = {
        "method": patient.method,
        "exact": patient.exact,
        "synthetic": model.synthetic,
        "surrogates": {name: prediction(patient, each) for name, each in model.surrogates.items()},
        "remaining_variability": patient.remaining_variability,
        "remaining_variances": patient.variances.tolist(),
        **reported(warnings),
        **patient.posterior.details(),
    }
    if samples:
        plausibility = patient.sample_plausibility(samples, seed)
        description["samples"] = _measured_on_samples(patient, samples, seed)
        description["sample_plausibility"] = {
            "median": float(np.median(plausibility)),
            "share_implausible": float(np.mean(plausibility < _IMPLAUSIBLE)),
        }
    return description


def _measured_on_samples(patient: ConditionalDistribution, count: int, seed: int) -> dict[str, Any]:
    table: dict[str, dict[str, float | None]] = {}
    for name, values in patient.sample_measurements(count, seed).items():
        surrogate = patient.model.surrogates[name]
        before = prediction(patient.unconditional, surrogate)["sd"]
        mean = float(values.mean())
        sd = surrogate.beyond_round_off(float(values.std(ddof=1))) if count > 1 else None
        table[name] = {
            "mean": mean,
            "sd": sd,
            "variance_percent": 100 * (sd / before) ** 2 if before and sd is not None else None,
        }
        if name in patient.used:
            target = float(patient.given[name])
            table[name]["bias"] = bias = surrogate.beyond_round_off(mean - target)
            table[name]["bias_percent"] = 100 * bias / abs(target) if target else None
    return table
