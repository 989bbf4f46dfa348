"""One organ from others that were seen whole."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from surrogate_ssm.arrays import Floats, Ints
from surrogate_ssm.geometry.affine import Affine, superimpose
from surrogate_ssm.geometry.procrustes import generalised_procrustes
from surrogate_ssm.geometry.vectors import rms
from surrogate_ssm.model.parts import aligned, vertices_of
from surrogate_ssm.shape_model import ShapeDistribution, ShapeModel
from surrogate_ssm.stats.marginals import Z95, student_widening
from surrogate_ssm.stats.mixture import Mixture
from surrogate_ssm.stats.ridge import Ridge, folds

_CONTACT = 0.05  # the share of a part's vertices, nearest the other, by which the two are joined
_FAR = 2.0  # times the training shapes' greatest distance from their mean


@dataclass(frozen=True, eq=False)
class PartPrediction:
    """A part's ``vertices``, and their SD along x, y and z, all (v, 3) in mm.

    ``deviations`` are of the part where it was placed, and ``form_deviations`` after aligning it.
    """

    vertices: Floats
    deviations: Floats
    form_deviations: Floats


class PartRegression:
    """Two ridge regressions on the ``seen`` parts: of the ``hidden`` one's form, and of its place.

    They are apart since a joint's posture is noise, which would hide what the form has to tell.
    """

    def __init__(self, model: ShapeModel, seen: Collection[str], hidden: str) -> None:
        shapes, self._people = model.training.shapes, model.training.people
        ours, theirs = vertices_of(model, *seen), vertices_of(model, hidden)
        means = model.space.mean[ours], model.space.mean[theirs]
        self._contact, self._hidden_contact = _facing(*means), _facing(*means[::-1])
        motions = generalised_procrustes(shapes[:, ours])
        moved = np.array([motion(shape) for motion, shape in zip(motions, shapes, strict=True)])
        inputs = moved[:, ours]
        self._reference = inputs.mean(axis=0)
        self._places = moved[:, theirs] - inputs[:, self._contact].mean(axis=1, keepdims=True)
        self._forms = aligned(self._places)
        self._place, self._form = (
            Ridge.fit(_rows(inputs), _rows(targets), self._people)
            for targets in (self._places, self._forms)
        )

    def predict(self, seen: Floats, patient: ShapeDistribution) -> PartPrediction:
        """Predict the hidden part in the pose of the seen vertices, on the model's side."""
        inputs, back = self._framed(seen)
        prior = _over_rows(patient)
        place, form = (each.weights(inputs.ravel(), prior) for each in (self._place, self._form))
        offsets, form_offsets = self._offsets
        return PartPrediction(
            back(self._blend(place[None], form[None])[0]),
            self._deviations(offsets @ back.linear.T, self._place, place),
            self._deviations(form_offsets @ back.linear.T, self._form, form),
        )

    def mean_beside(self, seen: Floats) -> Floats:
        """Return the hidden part's mean shape, placed beside the seen vertices."""
        evenly = np.full((1, len(self._people)), 1 / len(self._people))
        return self._framed(seen)[1](self._blend(evenly, evenly)[0])

    def is_far(self, seen: Floats) -> bool:
        """Return whether the seen parts lie much further from their mean than any in training."""
        distance = np.linalg.norm(self._framed(seen)[0] - self._reference)
        return bool(distance > _FAR * np.sqrt(self._form.gram.diagonal().max()))

    @cached_property
    def left_out(self) -> dict[str, dict[str, float]]:
        """RMS vertex errors in mm, and the share of coordinates within 1.96 predicted SD."""
        others = np.empty((len(self._people),) * 2)
        for out in folds(self._people):
            others[out] = ~out / np.sum(~out)
        return {
            name: {
                "error": float(rms(offsets.reshape(-1, 3))),
                "mean_shape_error": float(rms(of_mean.reshape(-1, 3))),
                "coverage95": self._coverage(offsets, ridge),
            }
            for name, offsets, of_mean, ridge in zip(
                ("placed", "aligned"),
                self._offsets,
                self._missed(others, others),
                (self._place, self._form),
                strict=True,
            )
        }

    @cached_property
    def _offsets(self) -> tuple[Floats, Floats]:
        return self._missed(self._place.left_out, self._form.left_out)

    def _missed(self, places: Floats, forms: Floats) -> tuple[Floats, Floats]:
        """Each training shape less its prediction by these weights: as placed, and aligned."""
        guesses = self._blend(places, forms)
        fitted = [superimpose(x, to)(x) for x, to in zip(self._places, guesses, strict=True)]
        return self._places - guesses, np.array(fitted) - guesses

    def _framed(self, seen: Floats) -> tuple[Floats, Affine]:
        """The seen vertices aligned, and the way back from the frame of their contact."""
        motion = superimpose(seen, self._reference)
        inputs = motion(seen)
        return inputs, motion.inverse() @ Affine(translation=inputs[self._contact].mean(axis=0))

    def _blend(self, places: Floats, forms: Floats) -> Floats:
        """The forms in their places, (k, v, 3), from weights on the training shapes, (k, n)."""
        shapes = np.tensordot(forms, self._forms, 1)
        for shape, target in zip(shapes, np.tensordot(places, self._places, 1), strict=True):
            turned = superimpose(shape, target)(shape)
            shape[:] = turned + (target - turned)[self._hidden_contact].mean(axis=0)
        return shapes

    def _deviations(self, offsets: Floats, ridge: Ridge, weights: Floats) -> Floats:
        variances = np.mean(offsets**2 / _leverage(ridge.left_out), axis=0) * _leverage(weights)
        return np.asarray(np.sqrt(variances) * _widening(self._people.max() + 1))

    def _coverage(self, offsets: Floats, ridge: Ridge) -> float:
        """Each person is held against the spread of the others."""
        squares, inside = offsets**2 / _leverage(ridge.left_out), 0
        total = squares.sum(axis=0)
        for out in folds(self._people):
            variances = (total - squares[out].sum(axis=0)) / np.sum(~out)
            limit = Z95 * _widening(len(np.unique(self._people[~out])))
            inside += int(np.sum(squares[out] <= limit**2 * variances))
        return inside / squares.size


def _facing(part: Floats, other: Floats) -> Ints:
    return np.argsort(KDTree(other).query(part)[0])[: max(round(_CONTACT * len(part)), 1)]


def _over_rows(patient: ShapeDistribution) -> Mixture:
    """As weights on the centred training shapes. Those that no mode sees keep their spread."""
    model, shapes = patient.model, patient.coordinates
    rows = model.space.coordinates(model.training.shapes)
    inverse = np.linalg.pinv(rows)
    rest = (np.eye(len(rows)) - rows @ inverse) / np.sqrt(len(rows) - 1)
    factor = np.hstack([inverse.T @ shapes.factor, rest])
    return Mixture(shapes.centres @ inverse, factor, shapes.log_weights)


def _leverage(weights: Floats) -> Floats:
    """A prediction's variance in that of one shape's own noise, (..., n) to (..., 1, 1)."""
    return np.asarray(1 + np.sum(weights**2, axis=-1))[..., None, None]


def _widening(people: int) -> float:
    """For a spread that is estimated from so many people."""
    return student_widening(max(people - 1, 1))


def _rows(shapes: Floats) -> Floats:
    return shapes.reshape(len(shapes), -1)
