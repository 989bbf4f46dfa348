"""Models and distributions as plain data: what the commands print as JSON."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from surrogate_ssm.conditioning.calibration import CalibratedPosterior
from surrogate_ssm.conditioning.predictions import prediction, real
from surrogate_ssm.diagnostics import reported
from surrogate_ssm.model.surrogate import Surrogate

if TYPE_CHECKING:
    from surrogate_ssm.conditioning.distribution import ConditionalDistribution
    from surrogate_ssm.shape_model import ShapeModel

_IMPLAUSIBLE = 0.001


def describe_model(model: ShapeModel) -> dict[str, Any]:
    """Its size, modes, surrogates, and the quality of each training shape's fit."""
    return {
        "shapes": model.training.count,
        "people": model.training.count and model.training.people_count,
        "holds_shapes": model.training.summary is None,
        "vertices": len(model.space.mean),
        "triangles": len(model.triangles),
        "side": model.side,
        "alignment": model.space.alignment,
        "basis": model.space.reduction.basis if model.space.reduction else "pca",
        "synthetic": model.synthetic,
        "credit": model.credit,
        "is_part": model.is_part,
        "parts": dict(model.parts),
        "appearance": model.appearance is not None,
        "variances": model.variances.tolist(),
        "total_variance": model.space.pca.total_variance,
        "landmarks": [*model.locate(model.space.mean)],
        "surrogates": {name: describe_surrogate(each) for name, each in model.surrogates.items()},
        "quality": [asdict(record) for record in model.training.records],
        **reported(model.warnings),
    }


def describe_distribution(
    patient: ConditionalDistribution, samples: int, seed: int
) -> dict[str, Any]:
    """Every surrogate's prediction, and with ``samples`` the paper's Table 2."""
    model, posterior = patient.model, patient.posterior
    if patient.exact:
        patient.mean_shape()  # an impossible combination is refused even if no shape is asked for
    description = {
        "method": patient.method,
        "exact": patient.exact,
        "synthetic": model.synthetic,
        "surrogates": {name: prediction(patient, each) for name, each in model.surrogates.items()},
        "remaining_variability": patient.remaining_variability,
        "remaining_variances": patient.variances.tolist(),
        **reported(patient.warnings),
    }
    if isinstance(posterior, CalibratedPosterior):
        description["chosen"] = {
            "method": "kde" if posterior.estimator.bandwidth else "gaussian",
            "bandwidth": posterior.estimator.bandwidth,
            "shrinkage": float(posterior.estimator.shrinkage.max(initial=0)),
        }
    if patient.method == "kde":
        each = patient.bandwidth == "each"
        description["bandwidth"] = model.joint.bandwidth if each else patient.bandwidth
        description["effective_shapes"] = posterior.mixture.effective_components
        description |= {"bandwidths": model.joint.bandwidths} if each else {}
    if samples:
        plausibility = patient.sample_plausibility(samples, seed)
        description["samples"] = _measured_on_samples(patient, samples, seed)
        description["sample_plausibility"] = {
            "median": float(np.median(plausibility)),
            "share_implausible": float(np.mean(plausibility < _IMPLAUSIBLE)),
        }
    return description


def describe_surrogate(surrogate: Surrogate) -> dict[str, Any]:
    """Its values in the population."""
    statistics = surrogate.statistics
    entry: dict[str, Any] = {"unit": surrogate.unit, "known": statistics.count}
    if surrogate.levels:
        shares = dict(zip(surrogate.levels, statistics.frequencies, strict=True))
        return entry | {"probabilities": shares}
    if surrogate.period:  # round a circle there is no mean
        return entry | {
            "period": surrogate.period,
            "mean": None,
            "sd": None,
            "range": [*surrogate.range],
        }
    return entry | {
        "mean": statistics.mean,
        "sd": real(statistics.sd, surrogate),
        "range": [*surrogate.range],
    }


def _measured_on_samples(patient: ConditionalDistribution, count: int, seed: int) -> dict[str, Any]:
    table: dict[str, dict[str, float | None]] = {}
    for name, values in patient.sample_measurements(count, seed).items():
        surrogate = patient.model.surrogates[name]
        before = prediction(patient.unconditional, surrogate)["sd"]
        mean = float(values.mean())
        sd = real(float(values.std(ddof=1)), surrogate) if count > 1 else None
        table[name] = {
            "mean": mean,
            "sd": sd,
            "variance_percent": 100 * (sd / before) ** 2 if before and sd is not None else None,
        }
        if name in patient.used:
            target = float(patient.given[name])
            table[name]["bias"] = bias = real(mean - target, surrogate)
            table[name]["bias_percent"] = 100 * bias / abs(target) if target else None
    return table
