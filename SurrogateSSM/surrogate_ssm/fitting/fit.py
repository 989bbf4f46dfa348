"""One posterior over shape and pose from any mix of surrogates, points, a surface and images."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Bools
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.edge_doubt import EdgeDoubt
from surrogate_ssm.fitting.fragments import put_back
from surrogate_ssm.fitting.freeform import freed
from surrogate_ssm.fitting.intake import observations
from surrogate_ssm.fitting.levels import LEVELS
from surrogate_ssm.fitting.partial import PartialSurface
from surrogate_ssm.fitting.piece import Piece
from surrogate_ssm.fitting.result import Fit
from surrogate_ssm.fitting.starts import carried_on, find_start
from surrogate_ssm.fitting.trust import objections
from surrogate_ssm.geometry.affine import MIRROR
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.regions import Region, nowhere
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.model.distribution import ShapeDistribution
from surrogate_ssm.progress import Progress, silent

CLICK_ERROR = 2.0
"""In mm, along each axis."""


def fit_patient(
    patient: ShapeDistribution,
    *,
    points: Mapping[str, ArrayLike] | None = None,
    surface: Mesh | None = None,
    images: Sequence[Volume] = (),
    side: Side | None = None,
    free_form: bool = True,
    click_error: float = CLICK_ERROR,
    after: Fit | None = None,
    opposite: Fit | None = None,
    loose: Sequence[Mesh] = (),
    ignored: Region = nowhere,
    progress: Progress = silent,
) -> Fit:
    """Fit a conditional distribution to what was seen of the patient, all in one LPS frame.

    A fit that comes ``after`` another of the same organ starts where that one ended. One with
    an ``opposite`` is of the other side. ``loose`` pieces belong with the surface, but have moved.
    """
    model = patient.model
    mirrored = model.to_side(side).mirrors if side else None
    beside = MIRROR @ opposite.estimate.pose if opposite else None
    if opposite:
        if mirrored == opposite.estimate.pose.mirrors:
            raise InputError(f"The opposite shape is a {side} one too. Check it, and --side.")
        mirrored = not opposite.estimate.pose.mirrors
    seen = observations(model, points or {}, surface, images, click_error, ignored)
    others = [observations(model, {}, each, (), click_error, ignored).surface for each in loose]
    start = (
        carried_on(after, patient, seen) if after else find_start(patient, seen, mirrored, beside)
    )
    pieces = [Piece(surface)] if surface else []
    if surface and loose:
        start, pieces = put_back(patient, start, [*filter(None, others)], [surface, *loose])
    seen, estimate = start.observations, start.estimate
    if not loose and (seen.sources or len(seen.pins.points)):
        for level in progress(LEVELS[1:], "Fitting"):
            seen = seen.near(estimate)
            estimate = seen.settle(estimate, level)

    shape = estimate.shape
    if free_form and seen.sources:
        shape = freed(estimate, seen)
    if free_form:
        pinned = seen.pins.through(shape.transformed(estimate.pose))
        shape = pinned.transformed(estimate.pose.inverse())
    placed = shape.transformed(estimate.pose)
    edges = seen.image.doubt(placed) if seen.image else None
    return Fit(
        patient,
        estimate,
        shape.vertices,
        _vertices_seen(placed, seen.surface, edges),
        seen.clicks,
        reasons=(
            *start.doubts,
            *objections(patient, estimate, seen),
            *(f"The opposite side: {x}" for x in (opposite.reasons if opposite else ())),
        ),
        remarks=(
            *(seen.image.boundary.scan.warnings if seen.image else ()),
            *start.warnings,
            *seen.pins.remarks,
        ),
        pieces=tuple(pieces),
        intact=seen.surface,
        opposite=opposite,
        edges=edges,
        placeable=tuple(
            name
            for name, point in model.locate(placed.vertices).items()
            if not seen.image or seen.image.boundary.scan.shows(point)
        ),
    )


def _vertices_seen(mesh: Mesh, surface: PartialSurface | None, edges: EdgeDoubt | None) -> Bools:
    """Those that have a match, or lie among others that do."""
    seen = surface.shows(mesh) if surface else np.zeros(len(mesh.vertices), bool)
    return seen | edges.shown if edges else seen
