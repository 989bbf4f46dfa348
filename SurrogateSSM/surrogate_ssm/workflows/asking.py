"""Which of a model's points to ask a user for next, and how to describe it."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from surrogate_ssm.anatomy.femur import femur_frame
from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.geometry.affine import MIRROR, Affine
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.vectors import length, unit
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.shape_model import ShapeDistribution, ShapeModel
from surrogate_ssm.wording import spelled_as

_LEEWAY = 0.2  # of the distance from the placed points, for the patient's size and tilt
_APART = 0.05  # of the points' extent: any nearer to those placed, and a point adds no pose


def described(model: ShapeModel) -> dict[str, str]:
    """Say for each of the model's points where to find it, if that is known."""
    own = {name: each.description for name, each in model.definitions.of("points").items()}
    known = own | _guide(model).get("descriptions", {})
    return {name: known.get(name, "") for name in model.locate(model.space.mean)}


def landmarks_among(model: ShapeModel, points: Mapping[str, Floats]) -> dict[str, Floats]:
    """Keep the points that are landmarks of the model, under its spelling of their names."""
    known = model.locate(model.space.mean)
    return {name: at for typed, at in points.items() if (name := spelled_as(typed, known))}


def next_point(
    patient: ShapeDistribution,
    points: Mapping[str, Floats],
    images: Sequence[Volume] = (),
    side: Side | None = None,
    skipped: Collection[str] = (),
) -> str | None:
    """Choose the landmark to ask for, among those that can lie in the images, or None.

    Until the points fix the pose it is easy to find or far from them, and then the most useful.
    """
    model, ours = patient.model, patient.model.locate(patient.mean_shape())
    placed = landmarks_among(model, points)
    names = [name for name in ours if name not in placed and name not in skipped]
    if len(placed) >= 3:
        with suppress(InputError):  # they lie on a line, or leave the side open
            fit = fit_patient(patient, PatientData(points=placed, side=side))
            inside = (name for name in names if _outside(images, fit.landmarks[name]) == 0)
            return replace(fit, placeable=tuple(inside)).next_point
    if placed:
        here, there = np.mean([ours[n] for n in placed], 0), np.mean([*placed.values()], 0)
        flips = [model.to_side(side)] if side else [Affine(), MIRROR]
        names = [
            name
            for name in names
            if min(_outside(images, there + flip(ours[name] - here)) for flip in flips)
            <= _LEEWAY * length(ours[name] - here)
        ]
    if not names:
        return None
    gaps, passed = _gaps(ours, [*placed]), [ours[name] for name in skipped if name in ours]
    near = _APART * length(np.ptp([*ours.values()], axis=0))
    for name in _guide(model).get("easiest", ()):
        if (
            name in names
            and gaps[name] > near
            and all(length(ours[name] - at) > near for at in passed)
        ):
            return str(name)
    return max(names, key=gaps.__getitem__)


def stand_in(
    patient: ShapeDistribution,
    points: Mapping[str, Floats],
    side: Side | None,
    middle: Floats | None,
) -> Mesh:
    """The expected shape to point at, before the points fix a pose.

    It is shifted but not turned: onto the points, on the side that suits them, or to ``middle``.
    """
    model = patient.model
    mesh, placed = Mesh(patient.mean_shape(), model.triangles), landmarks_among(model, points)
    flips = [model.to_side(side)] if side or not model.side else [Affine(), MIRROR]
    if not placed:
        shift = np.zeros(3) if middle is None else middle - flips[0](mesh.vertices.mean(axis=0))
        return mesh.transformed(Affine(translation=shift) @ flips[0])
    known = model.locate(mesh.vertices)
    ours, theirs = np.array([known[name] for name in placed]), np.array([*placed.values()])
    flip = min(flips, key=lambda each: float(np.var(theirs - each(ours), axis=0).sum()))
    return mesh.transformed(Affine(translation=(theirs - flip(ours)).mean(axis=0)) @ flip)


def _gaps(points: Mapping[str, Floats], placed: Sequence[str]) -> dict[str, float]:
    """How far each lies from the centre of all, from the one placed, or from the line of two."""
    away = np.array([*points.values()])
    away -= points[placed[0]] if placed else away.mean(axis=0)
    if len(placed) > 1:
        away = np.cross(away, unit(points[placed[1]] - points[placed[0]]))
    return dict(zip(points, length(away).tolist(), strict=True))


def _outside(images: Sequence[Volume], point: Floats) -> float:
    """How far a point lies beyond the nearest image, in mm; 0 if there is no image."""

    def beyond(image: Volume) -> float:
        index = image.index_to_lps.inverse()(point)
        excess = index - np.clip(index, -0.5, np.array(image.size) - 0.5)
        return float(length(image.index_to_lps.linear @ excess))

    return min(map(beyond, images), default=0.0)


def _guide(model: ShapeModel) -> dict[str, Any]:
    return _femur_guide() if femur_frame(model.locate(model.space.mean)) else {}


@cache
def _femur_guide() -> dict[str, Any]:
    return dict(json.loads((files("surrogate_ssm.anatomy") / "femur_points.json").read_bytes()))
