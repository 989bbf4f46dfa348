"""One posterior over shape and pose from any mix of surrogates, points, a surface and images."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Bools, Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.bone_edges import BoneEdges
from surrogate_ssm.fitting.freeform import freed
from surrogate_ssm.fitting.latent import Latent
from surrogate_ssm.fitting.learned_edges import LearnedEdges
from surrogate_ssm.fitting.levels import LEVELS
from surrogate_ssm.fitting.observations import Observations
from surrogate_ssm.fitting.partial import PartialSurface
from surrogate_ssm.fitting.pins import Pins
from surrogate_ssm.fitting.placement import check_not_collinear, named_points
from surrogate_ssm.fitting.points import Clicks
from surrogate_ssm.fitting.result import Fit
from surrogate_ssm.fitting.scan import Scan
from surrogate_ssm.fitting.search import ImageSearch
from surrogate_ssm.fitting.starts import find_start
from surrogate_ssm.fitting.trust import objections
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.model.distribution import ShapeDistribution
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.progress import Progress, silent
from surrogate_ssm.wording import listed, spelled_as

CLICK_ERROR = 2.0
"""In mm, along each axis."""

# "surface", "surface 2", and the labels that Slicer gives to new points, such as "F-3".
_UNNAMED = re.compile(r"surface[\W_]*\d*|.+-\d+|\d+", re.IGNORECASE)


def fit_patient(
    patient: ShapeDistribution,
    *,
    points: Mapping[str, ArrayLike] | None = None,
    surface: Mesh | None = None,
    images: Sequence[Volume] = (),
    side: Side | None = None,
    free_form: bool = True,
    click_error: float = CLICK_ERROR,
    progress: Progress = silent,
) -> Fit:
    """Fit a conditional distribution to what was seen of the patient, all in one LPS frame."""
    model = patient.model
    mirrored = model.to_side(side).mirrors if side else None
    seen = _observations(model, points or {}, surface, images, click_error)
    latent = Latent.of(model)
    start = find_start(model, latent.prior(patient), seen, mirrored)
    seen, estimate = start.observations, start.estimate
    if seen.sources or len(seen.pins.points):
        for level in progress(LEVELS[1:], "Fitting"):
            estimate = seen.settle(estimate, level)

    shape = estimate.shape
    if free_form and seen.sources:
        shape = freed(estimate, seen)
    if free_form:
        shape = seen.pins.through(shape.transformed(estimate.pose)).transformed(
            estimate.pose.inverse()
        )
    placed = model.locate(estimate.pose(shape.vertices))
    return Fit(
        patient,
        estimate,
        shape.vertices,
        _vertices_seen(shape.transformed(estimate.pose), seen),
        seen.clicks,
        reasons=(*start.doubts, *objections(patient, estimate, seen)),
        remarks=tuple(start.warnings),
        placeable=tuple(n for n, at in placed.items() if not images or Scan(images).contains(at)),
    )


def _observations(
    model: ShapeModel,
    points: Mapping[str, ArrayLike],
    surface: Mesh | None,
    images: Sequence[Volume],
    click_error: float,
) -> Observations:
    known, latent, scan = model.locate(model.space.mean), Latent.of(model), Scan(images)
    unnamed = {
        n: p for n, p in points.items() if not spelled_as(n, known) and _UNNAMED.fullmatch(n)
    }
    named = named_points(model, {n: p for n, p in points.items() if n not in unnamed})
    pins = np.array([*unnamed.values()], float).reshape(-1, 3)
    if not 0 < click_error < np.inf:
        raise InputError(f"The click error must be a positive number of mm, not {click_error}.")
    if (surface or images or unnamed) and not model.mean_mesh.is_surface:
        raise InputError("The model is bare points, so it can be fitted to named points only.")
    if len(named) >= 3 and not surface:
        check_not_collinear(named)
    everyone = {**named, **dict(zip(unnamed, pins, strict=True))}
    if (
        images
        and not surface
        and (lost := [n for n, at in everyone.items() if not scan.contains(at)])
    ):
        raise InputError(
            f"The points {listed(lost)} lie outside the image. "
            "Check that they belong to it, and whether their file is in RAS or LPS."
        )
    boundary = (
        LearnedEdges(scan, latent.mesh, model.appearance) if model.appearance else BoneEdges(scan)
    )
    return Observations(
        Clicks(model, named, click_error),
        Pins(pins, latent.size),
        PartialSurface(surface, latent) if surface else None,
        ImageSearch(boundary, latent) if images else None,
    )


def _vertices_seen(mesh: Mesh, seen: Observations) -> Bools:
    """Those that have a match, or lie among others that do."""
    weights: Floats = np.zeros(len(mesh.vertices))
    for source in seen.sources:
        weights = np.maximum(weights, source.shows(mesh))
    return np.asarray(weights > 0.5)
