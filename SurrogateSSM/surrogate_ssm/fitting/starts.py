"""Finding the right basin: the side, the pose, and what the clicks leave open."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.locate import PieceSearch
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.estimate import Estimate, Evidence
from surrogate_ssm.fitting.latent import POSE, Latent
from surrogate_ssm.fitting.levels import LEVELS
from surrogate_ssm.fitting.observations import Observations
from surrogate_ssm.fitting.partial import PartialSurface
from surrogate_ssm.fitting.points import SCANNER_TILT, Clicks
from surrogate_ssm.fitting.prior import prior_of
from surrogate_ssm.fitting.result import Fit
from surrogate_ssm.fitting.search import ImageSearch
from surrogate_ssm.geometry.affine import Affine, mirroring
from surrogate_ssm.geometry.anchors import Anchors
from surrogate_ssm.geometry.sampling import spread_distinct
from surrogate_ssm.geometry.vectors import principal_axes, rms
from surrogate_ssm.model.distribution import ShapeDistribution
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.stats.mixture import Mixture
from surrogate_ssm.wording import listed

_COARSE, _MEDIUM = LEVELS[:2]
_BOLD = replace(_COARSE, bold=True)
_USUAL_TURN = np.radians(25)
_MOST_FOR_TURNING = 10.0  # in χ²: a shape may also come in any pose at all
_CLEARLY = 4.0  # in χ²: odds of seven to one
_BEYOND_DOUBT = 20.0
_POSES_PER_SIDE, _FINALISTS = 4, 3
_ELSEWHERE = 0.08  # of the model's size
_DEVIATIONS = (0, -1, 1, -2, 2, -3, 3)
_BETTER_SUPPORT = 0.02
_CROP = 2.0  # an image up to this many times the training images' size is a crop like them


@dataclass(frozen=True, eq=False)
class Start:
    """An estimate that has settled at the coarsest level. ``doubts`` make the fit untrusted."""

    estimate: Estimate
    observations: Observations
    doubts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def find_start(
    patient: ShapeDistribution,
    seen: Observations,
    mirrored: bool | None,
    alone: Affine | None = None,
) -> Start:
    """``mirrored`` is what the user's side implies. With no evidence the pose is ``alone``."""
    model, points = patient.model, len(seen.clicks.points)
    prior = prior_of(patient)
    sides = (False, True) if mirrored is None else (mirrored,)
    if seen.surface and points < 3:
        return _from_surface(model, prior, seen, seen.surface, sides)
    if points:
        return _from_points(patient, prior, seen, mirrored)
    if seen.image and model.appearance:
        return _from_crop(model, prior, seen, seen.image, sides)
    if alone and not (seen.image or seen.pins.labels):
        held = prior.observe(np.eye(POSE, len(prior.mean)), np.zeros(POSE))
        remark = "Nothing says where the shape lies, so it is the opposite's mirror image in x = 0."
        return Start(Estimate.start(Latent.of(model), held, alone), seen, [], [remark])
    names = listed(model.locate(model.space.mean), 30)
    if seen.pins.labels:
        raise InputError(
            f"None of {listed(seen.pins.labels)} says where on the shape it lies. "
            f"Rename them as the model's landmarks ({names})."
        )
    raise InputError(
        "Nothing says where the shape is. "
        f"Give a --surface, or --points named as the model's landmarks ({names})."
    )


def carried_on(last: Fit, patient: ShapeDistribution, seen: Observations) -> Start:
    """From an earlier frame's pose and shape, moved as the expected shape has moved since.

    That frame only says where to look. It is no evidence, which would be counted again and again.
    """
    prior, before = prior_of(patient), last.estimate
    belief = replace(before.belief, centres=before.belief.centres + prior.mean - before.prior.mean)
    estimate = replace(before, prior=prior, belief=belief, steps=0)
    return Start(seen.settle(estimate, _COARSE), seen)


def _from_points(
    patient: ShapeDistribution, prior: Mixture, seen: Observations, mirrored: bool | None
) -> Start:
    model, latent = patient.model, Latent.of(patient.model)
    # Points are held against each other alone, so that a mistyped value is not blamed on them.
    anyone = prior_of(model.condition()) if patient.used else prior
    clicks, repairs = seen.clicks.reconciled(latent, anyone)
    seen = replace(seen, clicks=clicks)
    # Where there is a surface or an image, that will show whether the repairs were right.
    doubts, warnings = ([], repairs) if seen.sources else (repairs, [])
    likely, on_sides = _likely_sides(clicks, prior, mirrored, bool(seen.sources))
    first = likely[0]
    if not clicks.agree(first):
        doubts.append(
            f"The points contradict what was given ({listed(patient.used)}). Check the values."
            if patient.used and clicks.agree(clicks.fit(latent, anyone, first.pose.mirrors))
            else "No shape of the model has such points. Check their names and places."
        )
    if not seen.sources and clicks.flattened():
        doubts.append(
            "The points all lie in one plane, as on a radiograph, and the model's do not. "
            "Give each its true depth."
        )
    if strays := seen.pins.strays(first):
        doubts.append(f"The landmarks put the surface far from {listed(strays)}. Check its place.")
    if not seen.sources:
        return Start(first, seen, doubts, warnings + on_sides)
    rivals = [_explored(seen, each) for each in likely]
    if model.side and len(clicks.points) < 3:
        rivals += _face_down(seen, _best(seen, rivals), mirrored)
    best = _best(seen, rivals)
    if seen.image and not seen.surface and model.side and len(rivals) > 1:
        supported = max(rivals, key=seen.image.support)
        if supported.pose.mirrors != best.pose.mirrors:
            doubts.append("The image fits the other side, face down, as well. Give --side.")
    return Start(best, seen, doubts, warnings + on_sides)


def _face_down(seen: Observations, face_up: Estimate, mirrored: bool | None) -> list[Estimate]:
    """A rival to a pose that few points left to the scanner's axes, if there can be one.

    A bone that lies face down looks much like the other side's face up.
    """
    if not seen.image or (mirrored is not None and seen.image.support(face_up) > 0):
        return []
    side = not face_up.pose.mirrors if mirrored is None else mirrored
    return [_explored(seen, seen.clicks.fit(face_up.latent, face_up.prior, side, prone=True))]


def _likely_sides(
    clicks: Clicks, prior: Mixture, mirrored: bool | None, more_to_come: bool
) -> tuple[list[Estimate], list[str]]:
    """The points' fit on each side that they leave open, and warnings."""
    model, warnings = clicks.model, []
    both = [clicks.fit(Latent.of(model), prior, flag) for flag in (False, True)]
    lead = both[0].belief.surprise - both[1].belief.surprise
    if mirrored is not None and abs(lead) > _BEYOND_DOUBT and mirrored != (lead > 0):
        warnings.append("The points are of the other side than the one given, and were followed.")
    elif mirrored is not None:
        both = [both[1] if mirrored else both[0]]
    both.sort(key=lambda each: each.belief.surprise + _turning(each))
    costs = [each.belief.surprise + _turning(each) for each in both]
    likely = [each for each, cost in zip(both, costs, strict=True) if cost < costs[0] + _CLEARLY]
    if more_to_come:  # and that, not how patients usually lie, has the last word
        either = both[-1].belief.surprise < both[0].belief.surprise + _CLEARLY
        return both if either else likely, warnings
    if not model.side:
        return likely, warnings
    if len(likely) > 1:
        raise InputError(
            "These points fit a left and a right shape alike. Give --side, or more points."
        )
    if abs(lead) < _CLEARLY and mirrored is None:
        warnings.append("The side was chosen as for a patient who lies on their back. Check it.")
    elif abs(lead) < _CLEARLY and np.linalg.norm(likely[0].turn) > np.pi / 2:
        warnings.append(
            "The shape does not lie as a patient on their back does. "
            "If it should, check the side, and whether two points are swapped."
        )
    return likely, warnings


def _from_surface(
    model: ShapeModel,
    prior: Mixture,
    seen: Observations,
    surface: PartialSurface,
    sides: Sequence[bool],
) -> Start:
    latent = Latent.of(model)
    search = PieceSearch(latent.shape(prior.mean))
    poses = [pose for flag in sides for pose in search.poses(surface.cloud, flag, _POSES_PER_SIDE)]
    if model.space.alignment == "none" and False in sides:
        poses.append(Affine())
    alone = replace(seen, image=None)
    rough = [alone.settle(Estimate.start(latent, prior, pose), _COARSE, 4) for pose in poses]
    rough.sort(key=lambda each: surface.cost(each, _COARSE) + _turning(each) / 2)
    finalists = [alone.settle(alone.settle(each, _COARSE), _MEDIUM) for each in rough[:_FINALISTS]]
    costs = [
        surface.cost(each, _MEDIUM) + _turning(each) + _CLEARLY * _unexpected_mirror(model, each)
        for each in finalists
    ]
    best = finalists[int(np.argmin(costs))]
    ambiguous = any(
        cost < min(costs) + _CLEARLY
        and rms(each.vertices - best.vertices) > _ELSEWHERE * latent.size
        for each, cost in zip(finalists, costs, strict=True)
    )
    doubt = "The piece fits in more than one place or on both sides. Give --side, or a named point."
    return Start(best, seen, [doubt] if ambiguous else [])


def _from_crop(
    model: ShapeModel, prior: Mixture, seen: Observations, image: ImageSearch, sides: Sequence[bool]
) -> Start:
    latent, appearance, crop = Latent.of(model), model.appearance, image.boundary.scan.images[0]
    assert appearance
    if crop.diagonal > _CROP * appearance.extent or appearance.centre_spread > latent.size / 4:
        raise InputError(
            "The image is no crop around the organ like those that the model learned from, so the "
            "organ could be anywhere in it. Crop it, or give a named point with --points."
        )
    if len(sides) > 1 and not model.training.paired:
        sides = (False,)
    count = len(latent.mesh.vertices)
    middle = Anchors(np.arange(count)[None], np.full((1, count), 1 / count))
    starts = []
    for flip in map(mirroring, sides):
        centre, linear = crop.centre + flip(appearance.centre), flip.linear @ appearance.rotation
        hint = Evidence.of_points(
            middle, centre[None], appearance.centre_spread + appearance.unit / 2
        )
        estimate = Estimate.start(
            latent, prior, Affine(linear, centre - linear @ latent.centre), SCANNER_TILT
        )
        hinted = replace(seen, hints=[hint])
        starts.append(Start(hinted.settle(estimate.given([hint], _COARSE.fields), _COARSE), hinted))
    return max(starts, key=lambda start: image.support(start.estimate))


def _explored(seen: Observations, estimate: Estimate) -> Estimate:
    """Settled; and where the clicks leave more open than a search reaches, from several shapes.

    Three points at the hip say little of a femur's length, and a knee that starts far too low
    settles on the tibia. So the shape is also held at steps of its length.
    """
    found, image = seen.settle(estimate, _COARSE), seen.image
    if not image or not image.beyond_reach(estimate):
        return found

    def grown(start: Estimate) -> Estimate:
        """A second series has no neighbours to grow from, so it is searched regardless."""
        start = seen.settle(start, _COARSE, 8)
        return seen.settle(start, _BOLD, 6) if image.beyond_reach(start) else start

    row, support = _elongation(estimate), image.support(found) + _BETTER_SUPPORT
    step = np.sqrt(row @ estimate.belief.covariance @ row)
    for deviations in _DEVIATIONS:
        value = row @ estimate.belief.mean + deviations * step
        held = replace(estimate, prior=estimate.prior.observe(row[None], value[None], step / 5))
        held = grown(held.given(seen.clicks.evidence(held), _COARSE.fields))
        other = seen.settle(replace(held, prior=estimate.prior), _COARSE, 8)
        if (own := image.support(other)) > support:
            found, support = other, own
    return found


def _elongation(estimate: Estimate) -> Floats:
    """How much each part of the latent vector draws the shape out along its longest axis."""
    latent, shape = estimate.latent, estimate.shape.vertices
    some = spread_distinct(shape, latent.areas, 300)
    centred = shape[some] - shape[some].mean(axis=0)
    axis = principal_axes(centred)[1][:, -1]
    outward = np.outer(centred @ axis, axis)
    rows = latent.rows(Anchors.at_vertices(some), outward, shape, latent.length(_COARSE.fields))
    row = np.pad(rows.mean(axis=0), (0, latent.length() - rows.shape[1]))
    row[:POSE] = 0
    return np.asarray(row)


def _best(seen: Observations, estimates: Sequence[Estimate]) -> Estimate:
    """Where the evidence hardly tells them apart, the one that lies as patients do."""
    image, surface = seen.image, seen.surface
    if len(estimates) > 1 and surface:
        return min(estimates, key=lambda each: surface.cost(each, _COARSE) + _turning(each))
    if len(estimates) > 1 and image:
        per_turn = _BETTER_SUPPORT / _MOST_FOR_TURNING
        return max(estimates, key=lambda each: image.support(each) - per_turn * _turning(each))
    return estimates[0]


def _turning(estimate: Estimate) -> float:
    """The χ² of lying so, for a patient in a scanner, unless the estimate has counted it."""
    if np.isfinite(estimate.tilt):
        return _MOST_FOR_TURNING * estimate.prone
    squared = np.sum(estimate.turn**2) / _USUAL_TURN**2
    return float(_MOST_FOR_TURNING * np.tanh(squared / _MOST_FOR_TURNING))


def _unexpected_mirror(model: ShapeModel, estimate: Estimate) -> bool:
    """Whether it mirrors an organ that has shown no sign of having sides."""
    return estimate.pose.mirrors and not (model.side or model.training.paired)
