"""How the predictions from one set of inputs, by one method, compare with the truth."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from surrogate_ssm.arrays import Bools, Floats, Ints
from surrogate_ssm.geometry.vectors import dot
from surrogate_ssm.model.values import Value
from surrogate_ssm.stats.marginals import Z95

_RESAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Prediction:
    """A ``shape`` and its ``deviations``, each (v, 3), and a summary's ``surrogates``."""

    shape: Floats
    deviations: Floats
    surrogates: Mapping[str, Mapping[str, Any]]


class Scores:
    """Gathers one entry in each list for every shape that is predicted."""

    def __init__(self, moving: Bools) -> None:
        """Only the ``moving`` coordinates, (v, 3), count: points in a plane have no third one."""
        self.shapes: list[int] = []
        self.errors: list[float] = []
        self.inside: list[float] = []
        self._moving, self._squared = moving, np.zeros(len(moving))
        self._widths: list[float] = []
        self._numbers: dict[str, list[tuple[float, bool]]] = defaultdict(list)
        self._categories: dict[str, list[tuple[bool, bool]]] = defaultdict(list)

    def add(
        self, index: int, predicted: Prediction, shape: Floats, free: Mapping[str, Value]
    ) -> None:
        """Score one prediction against the true ``shape`` and the true ``free`` surrogates."""
        miss, reach = shape - predicted.shape, Z95 * predicted.deviations
        squared = dot(miss, miss)
        self._squared += squared
        self.shapes.append(index)
        self.errors.append(float(np.sqrt(squared.mean())))
        self.inside.append(float(np.mean((np.abs(miss) <= reach)[self._moving])))
        self._widths.append(float(reach[self._moving].mean()))
        for name, value in free.items():
            entry = predicted.surrogates[name]
            if isinstance(value, str):
                self._categories[name].append(_judged(entry["probabilities"], value))
            else:
                self._numbers[name].append(_missed(entry, value))

    @property
    def vertex_errors(self) -> Floats:
        """Each vertex's RMS error over the shapes, (v,), in mm."""
        return np.sqrt(self._squared / len(self.shapes))

    def summary(self, units: Ints) -> dict[str, Any]:
        """Return the scores as plain data. ``units`` gives each training shape's person."""
        surrogates = {}
        for name, numbers in self._numbers.items():
            misses, inside = np.array(numbers).T
            coverage = float(inside.mean())
            surrogates[name] = {"count": len(misses), "error": rms(misses), "coverage95": coverage}
        for name, verdicts in self._categories.items():
            share, coverage = np.mean(verdicts, axis=0).tolist()
            surrogates[name] = {"count": len(verdicts), "accuracy": share, "coverage95": coverage}
        held_numbers = [held for rows in self._numbers.values() for _, held in rows]
        return {
            "error": rms(np.array(self.errors)),
            "worst_error": max(self.errors),
            "coverage95": float(np.mean(self.inside)),
            "coverage95_interval": resampled(np.array(self.inside), units[self.shapes]),
            "half_width": float(np.mean(self._widths)),
            "surrogate_coverage95": float(np.mean(held_numbers)) if held_numbers else None,
            "surrogates": surrogates,
        }


def rms(values: Floats) -> float:
    """Return the root of the values' mean square."""
    return float(np.sqrt(np.mean(np.square(values))))


def resampled(values: Floats, units: Ints) -> list[float]:
    """Return a 95 % interval for the mean of the values, by resampling whole units."""
    unit = np.unique(units, return_inverse=True)[1]
    sums, counts = np.bincount(unit, values), np.bincount(unit)
    drawn = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
    means = sums[drawn].sum(axis=1) / counts[drawn].sum(axis=1)
    return [float(each) for each in np.quantile(means, [0.025, 0.975])]


def _missed(entry: Mapping[str, Any], value: float) -> tuple[float, bool]:
    """By how much a number was missed, and whether its interval held it."""
    low, high = entry["interval95"]
    if period := entry.get("period"):
        value -= period * round((value - entry["mean"]) / period)
    rounding = 1e-6 * abs(value)
    return value - entry["mean"], low - rounding <= value <= high + rounding


def _judged(probabilities: Mapping[str, float], level: str) -> tuple[bool, bool]:
    """Whether a level is the likeliest, and whether it is among the likeliest that hold 95 %."""
    own = probabilities.get(level, 0.0)
    likelier = sum(each for each in probabilities.values() if each > own)
    return level == max(probabilities, key=probabilities.__getitem__), likelier < 0.95
