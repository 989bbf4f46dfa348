"""Reasons to doubt a conditional distribution."""

from __future__ import annotations

import numpy as np
from scipy.special import chdtri

from surrogate_ssm.conditioning.distribution import ConditionalDistribution
from surrogate_ssm.diagnostics import Diagnostic, joined
from surrogate_ssm.model.point_distribution import PointDistributionModel, named
from surrogate_ssm.model.values import error_of

_RARE = 0.01
_ENOUGH_PEOPLE = 10
_IMPOSSIBLE = 1e-6
_MOST_OF_THE_VARIANCE, _FAR_MISS = 0.995, 0.25  # the latter in a measurement's SD


def diagnose(distribution: ConditionalDistribution) -> list[Diagnostic]:
    """Return a diagnostic for each reason to doubt a conditional distribution."""
    model, given, used = distribution.model, distribution.given, distribution.used
    ignored = [
        Diagnostic(
            "value_not_used",
            named(model, name),
            f" was ignored: {_why_ignored(distribution, name)}.",
        )
        for name in given
        if name not in used
    ]
    outside = [
        sentence
        for name in used
        if not isinstance(value := given[name], str)
        and (sentence := _outside_range(model, name, value))
    ]
    if not outside and len(used) > 1 and _is_rare_combination(distribution):
        *first, last = (named(model, name) for name in used)
        outside.append(
            Diagnostic(
                "extrapolation",
                "No training shape comes near this combination of ",
                *joined(", ", first),
                " and ",
                last,
                ", so the result is an extrapolation.",
            )
        )
    found = (
        ignored + outside + ([] if outside and not distribution.exact else _of_mean(distribution))
    )
    found += filter(None, (_seldom_known(model, name) for name in used))
    found += distribution.posterior.warnings() if used else []
    if used and distribution.remaining_variability < 1e-9:
        found.append(
            Diagnostic(
                "no_variability",
                "The given values leave no variability, "
                "because the model has too few shapes for so many values. Give fewer.",
            )
        )
    return found


def _of_mean(distribution: ConditionalDistribution) -> list[Diagnostic]:
    """An exact mean may be like no one, and that of a model with few modes may miss the values."""
    model, pca = distribution.model, distribution.model.space.pca
    if distribution.exact:
        coordinates = model.space.coordinates(distribution.mean_shape())
        impossible = Diagnostic(
            "implausible_shape",
            "The shape that meets these values is unlike any real one. "
            "Check that the values are of one patient.",
        )
        return (
            [impossible] if model.plausibility_test.along_modes(coordinates) < _IMPOSSIBLE else []
        )
    if not distribution.used or pca.variances.sum() > _MOST_OF_THE_VARIANCE * pca.total_variance:
        return []
    return [
        Diagnostic(
            "too_few_modes",
            "The model has too few modes to meet ",
            named(model, name),
            f" = {given:g}: its mean shape has {value:.4g}.",
        )
        for name, value in model.measurement_set.read(distribution.mean_shape())
        .measurements()
        .items()
        if not error_of(given := distribution.used.get(name, value))
        and abs(value - float(given)) > _FAR_MISS * model.surrogates[name].statistics.sd
    ]


def _why_ignored(distribution: ConditionalDistribution, name: str) -> str:
    model = distribution.model
    columns = model.joint.columns[name]
    if not model.joint.independent(columns):
        return "it is constant in the training set"
    # With as many values as people, any one follows from the rest.
    if (
        sum(each < columns[0] for each in distribution.posterior.observed.columns)
        >= model.training.people_count - 1
    ):
        return "the model has too few shapes for so many values"
    return "in the training set it follows from the others given"


def _seldom_known(model: PointDistributionModel, name: str) -> Diagnostic | None:
    surrogate, training = model.surrogates[name], model.training
    if training.summary:
        return None
    known = len(np.unique(training.people[~np.isnan(surrogate.values)]))
    if known >= _ENOUGH_PEOPLE or 2 * known > training.people_count:
        return None
    return Diagnostic(
        "surrogate_seldom_known",
        named(model, name),
        f" is known for only {known} of the {training.people_count} people, "
        "so its effect on the shape is unreliable.",
    )


def _outside_range(model: PointDistributionModel, name: str, value: float) -> Diagnostic | None:
    surrogate, training = model.surrogates[name], model.training
    low, high = surrogate.range
    if surrogate.period or low <= value <= high:
        return None
    narrowed = training.summary and training.summary.predictive
    return Diagnostic(
        "extrapolation",
        named(model, name),
        f" = {value:g} lies outside "
        f"{'the expected range' if narrowed else 'the training data'} "
        f"({f'{low:.4g} to {high:.4g} {surrogate.unit}'.strip()}), so the result is an "
        "extrapolation.",
    )


def _is_rare_combination(distribution: ConditionalDistribution) -> bool:
    """Whether the values are rare for a normal, and further out than any training shape's."""
    joint, observed = distribution.posterior.joint, distribution.posterior.observed
    columns = observed.columns
    points = np.vstack([observed.values, joint.rows[:, columns]])
    root = np.linalg.qr(np.vstack([joint.factor[columns].T, np.diag(observed.errors)])).R
    squared = np.sum(np.linalg.solve(root.T, (points - joint.gaussian.mean[columns]).T) ** 2, 0)
    return bool(squared[0] > max(squared[1:].max() * (1 + 1e-6), chdtri(len(columns), _RARE)))
