"""How well some columns predict the others for people who were left out.

An estimator predicts from one normal or from a kernel density, taking each input for noisier than
it is by some share of its variance. That shrinks its effect as ridge regression does.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from surrogate_ssm.arrays import Bools, Floats, Ints

_MOST_FOLDS, _FOLDS_OF_MANY = 20, 5
BLANK_NOISE, _LEAST = 1e12, 1e-9  # of a blank input and of an exact one, in its variances
_MOST_LEVERAGE = 3.0  # beyond this a fold cannot tell one input from another


def folds_of(groups: Ints, many_rows: float = np.inf) -> list[Bools]:
    """Deal groups into twenty folds, or beyond ``many_rows`` five, and mark each fold's rows."""
    numbers = groups % (_MOST_FOLDS if len(groups) <= many_rows else _FOLDS_OF_MANY)
    return [numbers == each for each in np.unique(numbers)]


@dataclass(frozen=True, eq=False)
class Estimator:
    """A regression that shrinks each input, (p,). A ``bandwidth`` makes it a kernel one."""

    shrinkage: Floats
    bandwidth: float | None = None


@dataclass(frozen=True, eq=False)
class Moments:
    """The ``mean``, (d,), of some ``people``, and covariances with the last columns, (d, s)."""

    mean: Floats
    covariances: Floats
    people: int

    def with_(self, inputs: Sequence[int]) -> Floats:
        """Return every column's covariance with the inputs, (d, p)."""
        return self.covariances[:, np.asarray(inputs, int) - len(self.mean)]


class CrossValidation:
    """Predicts groups of columns, the ``targets``, from the ``inputs`` by several estimators.

    The inputs have these ``errors``, (p,). ``whole`` and ``variances``, (d,), are of all the rows.
    """

    def __init__(
        self,
        whole: Moments,
        variances: Floats,
        inputs: Sequence[int],
        errors: Floats,
        targets: Sequence[Sequence[int]],
        estimators: Sequence[Estimator],
    ) -> None:
        self._whole, self._inputs, self._estimators = whole, [*inputs], estimators
        self._scale = np.sqrt(variances[self._inputs])
        self._errors = (errors / self._scale) ** 2
        self._noise = np.array([each.shrinkage + self._errors + _LEAST for each in estimators])
        self._widths = np.array([each.bandwidth or 1.0 for each in estimators])
        self._members = np.array([np.isin(np.arange(len(variances)), each) for each in targets]).T
        self._totals = variances @ self._members
        cross = whole.with_(inputs) / self._scale
        self._among = cross[self._inputs] / self._scale[:, None]
        self._grams = np.array([cross[each].T @ cross[each] for each in targets])

    def expected(self, present: Bools) -> Floats:
        """Return each target's variance, (r, m, t), given the ``present`` inputs, (m, p)."""
        inverses = self._inverses(self._among, present, np.ones(len(self._estimators)))
        explained: Floats = np.einsum("rmij,tij->rmt", inverses, self._grams)
        return np.asarray(np.maximum(self._totals - explained, 0))

    def leverage(self, estimator: int, values: Floats) -> float:
        """Return by what share a prediction for these inputs is less sure than the scatter."""
        offset = (values - self._whole.mean[self._inputs]) / self._scale
        squared = offset @ np.linalg.solve(self._among + np.diag(self._noise[estimator]), offset)
        return float((1 + squared) / self._whole.people)

    def parameters(self, estimator: int) -> float:
        """Return the estimator's effective number of slopes."""
        return float(
            np.trace(np.linalg.solve(self._among + np.diag(self._noise[estimator]), self._among))
        )

    def left_out(self, fold: Moments, rows: Floats, others: Floats) -> tuple[Floats, Floats]:
        """Return the squared errors, (r, m, t), and leverages, (r, m), of rows, (m, d).

        ``fold`` and the complete rows ``others`` are of everyone else. A blank target gives NaN.
        """
        inputs, present = self._inputs, ~np.isnan(rows[:, self._inputs])
        cross = fold.with_(inputs) / self._scale
        among = cross[inputs] / self._scale[:, None]
        offsets = np.nan_to_num(rows[:, inputs] - fold.mean[inputs]) / self._scale
        plain = self._inverses(among, present, np.ones(len(self._estimators)))
        leverages = (1 + np.einsum("mi,rmij,mj->rm", offsets, plain, offsets)) / fold.people
        squared = []
        for estimator, inverses in zip(
            self._estimators, self._inverses(among, present, self._widths), strict=True
        ):
            centres = np.broadcast_to(fold.mean, rows.shape)
            if estimator.bandwidth:
                apart = offsets[:, None] - (others[:, inputs] - fold.mean[inputs]) / self._scale
                centres = softmax(-np.sum(apart @ inverses * apart, axis=-1) / 2, axis=1) @ others
            gains = inverses * (estimator.bandwidth or 1.0)
            rest = offsets - (centres - fold.mean)[:, inputs] / self._scale
            misses = rows - centres - (gains @ rest[..., None])[..., 0] @ cross.T
            passed_on = np.einsum("mij,tij->mt", gains * self._errors @ gains, self._grams)
            sums = np.nan_to_num(misses**2) @ self._members + passed_on
            squared.append(np.where(np.isnan(rows) @ self._members, np.nan, sums))
        return np.array(squared), np.minimum(leverages, _MOST_LEVERAGE)

    def _inverses(self, among: Floats, present: Bools, widths: Floats) -> Floats:
        """Of the inputs' covariance with each estimator's noise, for each row: (r, m, p, p)."""
        noise = np.where(present, self._noise[:, None], BLANK_NOISE)
        return np.linalg.inv(
            widths[:, None, None, None] * among + noise[..., None] * np.eye(len(among))
        )
