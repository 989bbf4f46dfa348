"""Each surrogate as a form shows it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, floor, inf, log10

import numpy as np
import slicer

from surrogate_ssm.conditioning.predictions import prediction
from surrogate_ssm.conditioning.ranges import possible_range
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.model.values import Value
from surrogate_ssm.shape_model import ShapeDistribution
from SurrogateSSMLib.scene.patient.following import Followed, default_sign, markups_class

_MARGIN = 0.5  # beyond the population on each side, as a share of its range
_SYMBOLS = {"deg": "°", "mm2": " mm²", "mm3": " mm³", "": ""}


def suffix(unit: str) -> str:
    """A unit, ready to follow a number."""
    return _SYMBOLS.get(unit, f" {unit}")


@dataclass(frozen=True, kw_only=True)
class Scale:
    """The population's ``low`` to ``high``, and a slider that reaches well beyond them."""

    low: float
    high: float
    minimum: float
    maximum: float
    step: float
    decimals: int

    @classmethod
    def of(
        cls, surrogate: Surrogate, possible: tuple[float, float] = (-inf, inf), signed: bool = False
    ) -> Scale:
        """Make a scale of ``possible`` values.

        What is never negative stops at 0, unless ``signed``.
        """
        low, high = surrogate.range
        spread = high - low if not np.isclose(low, high, 1e-6, 0) else abs(high) or 1
        power = floor(log10(spread / 50))
        step, decimals = 10.0**power, max(-power, 0)
        start = low - _MARGIN * spread
        start = start if signed or low < 0 else max(start, 0)
        least, most = np.array(possible) / step
        first = max(floor(start / step), np.ceil(least))
        last = min(ceil((high + _MARGIN * spread) / step), np.floor(most))
        return cls(
            low=low,
            high=high,
            minimum=round(float(first) * step, decimals),
            maximum=round(float(last) * step, decimals),
            step=step,
            decimals=decimals,
        )

    def text(self, value: float) -> str:
        """Write a value as finely as the slider moves."""
        return f"{value:z.{self.decimals}f}"


@dataclass(frozen=True, kw_only=True)
class Row:
    """A surrogate in a form: a number's ``scale`` and ``interval95``, or ``probabilities``.

    ``value`` is what was given, if anything. ``predicted`` is the mean or the likeliest level.
    """

    name: str
    label: str
    unit: str
    description: str
    value: Value | None
    predicted: Value
    scale: Scale | None
    interval95: tuple[float, float] | None
    probabilities: dict[str, float]
    markupsClass: str | None  # of the nodes that it can follow
    followed: slicer.vtkMRMLMarkupsNode | None
    sign: int | None  # what a followed angle gets; None unless this is a signed angle


def rows(patient: ShapeDistribution, following: Mapping[str, Followed]) -> dict[str, Row]:
    """Make a row for each measurement, and then for each patient variable."""
    return {
        name: _row(patient, surrogate, following.get(name))
        for name, surrogate in patient.model.surrogates.items()
    }


def _row(patient: ShapeDistribution, surrogate: Surrogate, followed: Followed | None) -> Row:
    predicted = prediction(patient, surrogate)
    name, chances = surrogate.name, predicted.get("probabilities", {})
    definition = patient.model.definitions.of("measurements").get(name)
    sign, possible = default_sign(patient.model, name), possible_range(patient.model, name)
    return Row(
        name=name,
        label=patient.model.label(name),
        unit=surrogate.evident_unit,
        description=definition.description if definition else "",
        value=patient.given.get(name),
        predicted=max(chances, key=chances.get) if chances else predicted["mean"],
        scale=None if chances else Scale.of(surrogate, possible, sign is not None),
        interval95=None if chances else tuple(predicted["interval95"]),
        probabilities=chances,
        markupsClass=markups_class(surrogate),
        followed=followed.node if followed else None,
        sign=followed.sign if followed and sign else sign,
    )
