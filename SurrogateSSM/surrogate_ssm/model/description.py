"""A model as plain data."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from surrogate_ssm.diagnostics import reported
from surrogate_ssm.model.point_distribution import PointDistributionModel
from surrogate_ssm.model.surrogate import Surrogate


def describe_model(model: PointDistributionModel) -> dict[str, Any]:
    """Return a model's size, modes and surrogates, and the quality of each training shape."""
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
        "landmarks": [*model.measurement_set.read(model.space.mean).points()],
        "surrogates": {name: describe_surrogate(each) for name, each in model.surrogates.items()},
        "quality": [asdict(record) for record in model.training.records],
        **reported(model.warnings),
    }


def describe_surrogate(surrogate: Surrogate) -> dict[str, Any]:
    """Return the distribution of a surrogate in the population, as plain data."""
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
        "sd": surrogate.beyond_round_off(statistics.sd),
        "range": [*surrogate.range],
    }
