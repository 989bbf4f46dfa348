"""The probabilities of a category's levels, as sure as left-out people allow.

A *rule* is linear discriminant analysis with some shrinkage, whose evidence is raised to a power
from 0 to 1. The rules are averaged by how likely each made the levels of people who were left out.
With few people that leaves weight on the cautious ones, where picking the best would pick luck.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from surrogate_ssm.arrays import Bools, Floats, Ints
from surrogate_ssm.stats.cross_validation import BLANK_NOISE, Moments

_SHRINKAGES = np.array([0.01, 0.1, 1.0])  # in each input's variance
_POWERS = np.linspace(0, 1, 11)
_PRIOR = np.where(_POWERS, 1 / (len(_POWERS) - 1), 1.0)  # as likely as not, the inputs say nothing


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Telling a category, with these ``indicators`` among the columns, from the ``inputs``.

    ``scale``, (p,), holds the inputs' SD and ``frequencies``, (c,), the levels' shares. ``whole``
    is of all the rows, and its people are those who have a level and some input.
    """

    whole: Moments
    inputs: Sequence[int]
    scale: Floats
    indicators: Sequence[int]
    frequencies: Floats

    def probabilities(self, values: Floats, errors: Floats, scores: Floats) -> Floats:
        """Return each level's probability, (c,), for inputs with errors, (p,), by the scores."""
        weights = softmax(scores + np.log(_PRIOR))
        by_rule = self._by_rule(self.whole, values[None], (errors / self.scale) ** 2)
        return np.tensordot(weights, by_rule[:, :, 0], 2)

    def left_out(self, folds: Iterable[tuple[Bools, Moments]], cells: Floats, who: Ints) -> Floats:
        """Score each rule by its log likelihood, in which a person's rows count as one."""
        levels = cells[:, self.indicators] @ np.arange(1, len(self.frequencies))
        known, scores = ~np.isnan(levels), np.zeros((len(_SHRINKAGES), len(_POWERS)))
        shares = 1 / np.maximum(np.bincount(who, known), 1)[who]
        for out, fold in folds:
            rows = np.flatnonzero(out & known)
            by_rule = self._by_rule(fold, cells[rows][:, self.inputs], 0.0)
            scores += (
                np.log(by_rule[..., range(len(rows)), levels[rows].astype(int)]) @ shares[rows]
            )
        return scores

    def by_formula(self) -> Floats:
        """Score each rule with no rows, by van Houwelingen and le Cessie's approximation."""
        _, among, within = self._regression(self.whole)
        noise = _SHRINKAGES[:, None, None] * np.eye(len(self.inputs))
        log_wilks = np.linalg.slogdet(within + noise)[1] - np.linalg.slogdet(among + noise)[1]
        slopes = len(self.inputs) * len(self.indicators)
        chi_square = -max(self.whole.people - 1 - slopes, 0) * log_wilks[:, None]
        return np.asarray(_POWERS * (chi_square - slopes) - _POWERS**2 * chi_square / 2)

    def _by_rule(self, moments: Moments, values: Floats, errors: Floats | float) -> Floats:
        """For rows of inputs that may have blanks, (m, p): (shrinkages, powers, m, c).

        Each level's inputs follow Student's t, as Geisser's predictive distribution does. And so
        many people cannot show that a rule fails less often than once among them.
        """
        centres, _, within = self._regression(moments)
        present, people = ~np.isnan(values), self.whole.people
        noise = np.where(present, _SHRINKAGES[:, None, None] + errors, BLANK_NOISE)
        inverses = np.linalg.inv(within + noise[..., None] * np.eye(len(within)))
        offsets = np.nan_to_num(values - moments.mean[self.inputs]) / self.scale
        apart = offsets[:, None] - centres
        squared = np.sum(apart @ inverses * apart, axis=-1)
        evidence = -(people + 1) / 2 * np.log1p(squared / (people + 1))
        logits = np.log(self._base) + _POWERS[:, None, None] * evidence[:, None]
        return np.asarray((people * softmax(logits, axis=-1) + self._base) / (people + 1))

    def _regression(self, moments: Moments) -> tuple[Floats, Floats, Floats]:
        """The scaled inputs' mean in each level, (c, p); their covariance in all and within one."""
        cross = moments.with_(self.inputs) / self.scale
        among, shared = cross[self.inputs] / self.scale[:, None], cross[self.indicators]
        slopes = np.linalg.pinv(moments.with_(self.indicators)[self.indicators], 1e-9) @ shared
        codes = np.eye(len(self.frequencies))[:, 1:] - moments.mean[self.indicators]
        return codes @ slopes, among, among - shared.T @ slopes

    @cached_property
    def _base(self) -> Floats:
        return np.maximum(self.frequencies, 1e-300)
