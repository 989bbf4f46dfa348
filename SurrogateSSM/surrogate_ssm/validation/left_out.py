"""Predicting each person with a model that has never seen them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.conditioning.distribution import METHODS, Method
from surrogate_ssm.conditioning.ranges import possible_range
from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.errors import InputError
from surrogate_ssm.learning.revision import of_the_others
from surrogate_ssm.model.values import Value
from surrogate_ssm.progress import Progress
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.validation.metrics import reconstruction_errors
from surrogate_ssm.validation.plan import NONE, Plan, row, varying
from surrogate_ssm.validation.scores import Prediction, Scores, resampled, rms

DEFAULT: Method = "auto"


@dataclass(frozen=True, eq=False)
class LeftOut:
    """The ``scores`` by set and method, and each shape's ``reconstructions`` by 0, 1... modes."""

    plan: Plan
    scores: dict[str, dict[Method, Scores]]
    reconstructions: dict[int, Floats]

    @property
    def warnings(self) -> list[Diagnostic]:
        """What was skipped, and why."""
        why = "the rest would be fewer than three shapes that differ"
        if not self.reconstructions:
            return [
                Diagnostic(
                    "validation_incomplete",
                    f"Nobody can be left out, since {why}. Errors and coverage are unknown.",
                )
            ]
        found = list(self.plan.warnings)
        if skipped := len(self.plan.units) - len(self.reconstructions):
            found.append(
                Diagnostic(
                    "validation_incomplete",
                    f"{skipped} of the shapes cannot be left out, since {why}.",
                )
            )
        found += [
            Diagnostic(
                "validation_incomplete",
                f"The set '{label}' was skipped: no left-out shape has a value that the others "
                "share.",
            )
            for label in self.plan.sets
            if label not in self.scores
        ]
        return found

    def summary(self) -> dict[str, Any]:
        """Return the default method's figures, then those of every set by every method."""
        pooled = {method: self._pooled(method) for method in METHODS if self.scores}
        coverage, interval = pooled.get(DEFAULT, (None, None))
        sets = {label: self._of_set(label) for label in self.scores}
        return {
            "coverage95": coverage,
            "coverage95_interval": interval,
            "coverage95_by_method": {method: share for method, (share, _) in pooled.items()},
            "errors": {label: each["methods"][DEFAULT]["error"] for label, each in sets.items()},
            "left_out": {
                "by": "person" if self.plan.by_person else "shape",
                "folds": len(np.unique(self.plan.folds[[*self.reconstructions]])),
                "shapes": sets[NONE]["shapes"] if sets else 0,
            },
            "sets": sets,
        }

    def _pooled(self, method: Method) -> tuple[float, list[float]]:
        inside = np.concatenate([each[method].inside for each in self.scores.values()])
        shapes = np.concatenate([each[method].shapes for each in self.scores.values()])
        return float(inside.mean()), resampled(inside, self.plan.units[shapes])

    def _of_set(self, label: str) -> dict[str, Any]:
        scores, nothing = self.scores[label], self.scores[NONE][DEFAULT]
        same = np.isin(nothing.shapes, scores[DEFAULT].shapes)
        return {
            "inputs": list(self.plan.sets[label]),
            "shapes": int(same.sum()),
            "mean_shape_error": rms(np.array(nothing.errors)[same]),
            "methods": {method: each.summary(self.plan.units) for method, each in scores.items()},
        }


def leave_out(model: ShapeModel, plan: Plan, progress: Progress) -> LeftOut:
    """Predict each fold's shapes with a model of the others, aligned and learned anew."""
    shapes, names = model.training.shapes, varying(model)
    moving = np.ptp(shapes, axis=0) > 1e-6 * np.ptp(model.space.mean)
    scores = {label: {method: Scores(moving) for method in METHODS} for label in plan.sets}
    reconstructions: dict[int, Floats] = {}
    for fold in progress(np.unique(plan.folds).tolist(), "Leaving people out"):
        out: list[int] = np.flatnonzero(plan.folds == fold).tolist()
        try:
            rest = of_the_others(model, [model.training.records[index].id for index in out])
        except InputError:
            continue
        truths = {index: rest.space.aligned(shapes[index].astype(float)) for index in out}
        reconstructions |= {i: reconstruction_errors(rest.space, truths[i]) for i in out}
        rows = {index: row(model, index) for index in out if plan.scored[index]}
        for label, inputs in plan.sets.items():
            predict = _Predictor(rest)
            for index, values in rows.items():
                known = {n: x for n, x in values.items() if n in names and n in rest.surrogates}
                given = {n: x for n, x in known.items() if n in inputs and _takes(rest, n, x)}
                if inputs and not given:
                    continue
                free = {n: x for n, x in known.items() if n not in inputs}
                for method in METHODS:
                    scores[label][method].add(index, predict(given, method), truths[index], free)
    tried = {label: each for label, each in scores.items() if each[DEFAULT].shapes}
    return LeftOut(plan, tried, reconstructions)


class _Predictor:
    """Remembers what repeats: people share categories, and equation 3's spread needs no values."""

    def __init__(self, model: ShapeModel) -> None:
        self._model = model
        self._predictions: dict[object, Prediction] = {}
        self._deviations: dict[object, Floats] = {}

    def __call__(self, given: Mapping[str, Value], method: Method) -> Prediction:
        key = (method, *given.items())
        if key not in self._predictions:
            patient = self._model.condition(given, method)
            spread = tuple(given) if patient.posterior.homoscedastic else key
            if spread not in self._deviations:
                self._deviations[spread] = patient.deviations
            self._predictions[key] = Prediction(
                patient.mean_shape(), self._deviations[spread], patient.summary()["surrogates"]
            )
        return self._predictions[key]


def _takes(model: ShapeModel, name: str, value: Value) -> bool:
    """Not a level that only the left-out people have, or a number that the others rule out."""
    if isinstance(value, str):
        return value in model.surrogates[name].levels
    low, high = possible_range(model, name)
    return low <= value <= high
