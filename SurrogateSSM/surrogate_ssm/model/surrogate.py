"""A quantity known for the training shapes, by which a model can be narrowed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.model.quantities import quantity_of, unit_of
from surrogate_ssm.model.values import Value, error_of, level_keys, parse_number
from surrogate_ssm.wording import listed, spelled_as

_MOST_HARMONICS, _VALUES_PER_HARMONIC = 4, 8
_ROUND_OFF = 1e-7  # of a surrogate's largest value; shapes are kept in single precision
_SKEWED = 1.5  # by how much, in log likelihood, the logarithms must be the more normal


@dataclass(frozen=True)
class SurrogateStatistics:
    """A surrogate in the population: how many shapes have a value, and how those are spread."""

    count: int | None
    mean: float = 0.0
    sd: float = 0.0
    extremes: tuple[float, float] | None = None
    frequencies: tuple[float, ...] = ()  # of a category's levels
    harmonics: int = 0  # of a periodic one
    never_negative: bool = False

    @property
    def range(self) -> tuple[float, float]:
        """The ``extremes``, which are individuals' values, or without them three SD each way."""
        floor = 0 if self.never_negative else -np.inf
        return self.extremes or (max(self.mean - 3 * self.sd, floor), self.mean + 3 * self.sd)

    @property
    def width(self) -> int:
        """How many coordinates a value has."""
        return len(self.frequencies) - 1 if self.frequencies else 2 * self.harmonics or 1


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A measurement or patient variable, with one value per shape; NaN stands for a blank.

    For a category, ``levels`` names the choices and ``values`` holds indices into it. With a
    ``period``, values that differ by it are the same. A model without individual rows has no
    values, and has ``kept`` their statistics.
    """

    name: str
    values: Floats
    unit: str = ""
    levels: tuple[str, ...] = ()
    kept: SurrogateStatistics | None = None
    period: float | None = None

    @property
    def is_plain(self) -> bool:
        """Whether it is a number that is its own one coordinate."""
        return not (self.levels or self.period)

    @property
    def evident_unit(self) -> str:
        """Its unit, or for a height or weight that states none, the one that its values show."""
        if self.unit or not quantity_of(self.name):
            return self.unit
        return unit_of(self.name, "", self.statistics.mean)

    @property
    def known(self) -> Floats:
        """The values that are not blank."""
        return self.values[~np.isnan(self.values)]

    @cached_property
    def statistics(self) -> SurrogateStatistics:
        """The count, mean and spread of the known values."""
        if self.kept:
            return self.kept
        known, count = self.known, len(self.known)
        if self.levels:
            shares = np.bincount(known.astype(int), minlength=len(self.levels)) / count
            return SurrogateStatistics(count, frequencies=tuple(shares.tolist()))
        sd = float(known.std(ddof=min(count - 1, 1)))
        statistics = SurrogateStatistics(
            count, float(known.mean()), sd, (float(known.min()), float(known.max()))
        )
        if not self.period:
            return replace(statistics, never_negative=bool(known.min() >= 0))
        phases = len(np.unique(np.round(known / self.period % 1, 6) % 1))
        most = min((phases - 1) // 2, count // _VALUES_PER_HARMONIC, _MOST_HARMONICS)
        return replace(statistics, harmonics=max(most, 1))

    @property
    def range(self) -> tuple[float, float]:
        """The values that the population covers."""
        return (0.0, self.period) if self.period else self.statistics.range

    @cached_property
    def log_offset(self) -> float | None:
        """What to add to a skewed, never negative number so that its logarithm is near normal."""
        known = self.known
        if self.kept or not self.is_plain or known.min() < 0 or len(np.unique(known)) < 5:
            return None
        offset = 0.0 if known.min() > 0 else float(known[known > 0].min()) / 2
        logs = np.log(known + offset)
        gain = len(known) * np.log(known.std() / logs.std()) - logs.sum()
        return offset if gain > _SKEWED else None

    def beyond_round_off(self, difference: float) -> float:
        """Return a spread or a bias of this surrogate, or 0 if it is only round-off."""
        largest = max(map(abs, self.range))
        return float(difference) if abs(difference) > _ROUND_OFF * largest else 0.0

    def of_shapes(self, kept: Sequence[int]) -> Surrogate:
        """Return the surrogate of some shapes. A category loses the levels that they lack."""
        values = self.values[kept]
        if not self.levels:
            return replace(self, values=values)
        used = np.unique(values[~np.isnan(values)])
        values = np.where(np.isnan(values), np.nan, np.searchsorted(used, values))
        return replace(self, values=values, levels=tuple(self.levels[int(i)] for i in used))

    def columns(self, values: Floats) -> Floats:
        """Turn values, (n,), into columns of the joint vector, (n, c).

        That is a number itself, an indicator of each level but the first, or a cosine and a sine
        for each harmonic of the period.
        """
        if self.period:
            angles = np.outer(values, self._frequencies)
            return np.where(np.arange(angles.shape[1]) % 2, np.sin(angles), np.cos(angles))
        if not self.levels:
            return values[:, None]
        indicators = values[:, None] == np.arange(1, len(self.levels))
        return np.where(np.isnan(values)[:, None], np.nan, indicators)

    def encode(self, value: Value) -> tuple[Floats, Floats]:
        """Return the columns of a value that `parse` returned, and their errors, each (c,)."""
        number = self.levels.index(str(value)) if self.levels else value
        coordinates, error = self.columns(np.array([number])).ravel(), error_of(value)
        if self.period:
            # An error weakens each harmonic, which is made up for at the price of noise.
            blur = np.minimum(error * self._frequencies, 4) ** 2
            return coordinates * np.exp(blur / 2), np.sqrt(np.expm1(blur) / 2)
        return coordinates, np.full(len(coordinates), error)

    def parse(self, value: Value | tuple[float, float]) -> Value:
        """Turn a value as a user gave it into a finite number or the exact name of a level."""
        if not self.levels:
            return parse_number(value, self.name, self.unit, self.statistics.mean)
        text = f"{value:g}" if isinstance(value, float) else str(value).strip()
        level = spelled_as(text, self.levels)
        keys = level_keys([text, *self.levels])
        level = level or next((each for each in self.levels if keys[each] == keys[text]), None)
        if level is None:
            raise InputError(f"{self.name} has no '{text}'. Its choices: {listed(self.levels)}.")
        return level

    @property
    def _frequencies(self) -> Floats:
        """In radians per unit, for each coordinate."""
        return (
            2 * np.pi * np.arange(1, self.statistics.harmonics + 1).repeat(2) / (self.period or 1)
        )
