"""A start from a CT alone: which of a search's sightings are bones, and of which side."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from itertools import combinations

from scipy.spatial.distance import cdist

from surrogate_ssm.diagnostics import Diagnostic, Option, Part, Position, joined
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.appearance.metal import large_implants
from surrogate_ssm.fitting.initialisation.lengths import over_lengths
from surrogate_ssm.fitting.initialisation.start import Problem, Start
from surrogate_ssm.fitting.likelihoods.bone import BoneLikelihood
from surrogate_ssm.fitting.likelihoods.landmarks import LandmarkLikelihood
from surrogate_ssm.fitting.likelihoods.surface_points import SurfacePointLikelihood
from surrogate_ssm.fitting.posterior import PoseShapePosterior
from surrogate_ssm.fitting.search.sightings import Sighting, hinted, sightings
from surrogate_ssm.fitting.solver import FixedConstraints, Likelihoods
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.model.sides import own_side

_CLOSE_CALL = 1.5  # nats
_AT_A_POINT = 0.08  # of the model's size: 20 mm on a femur


def from_search(problem: Problem) -> Start | None:
    """Search a CT for the one bone that the side and any points allow."""
    if not problem.likelihoods.find(BoneLikelihood):
        return None
    start, *others = every_start(problem)
    if others:
        raise _both_sides(problem, [start, *others])
    return start


def every_start(problem: Problem) -> list[Start]:
    """Start on every such bone in a CT, of the side if that is known. It is an error to find none.

    Both sides are always searched, since a bone fits its own mirror image well enough to pass.
    """
    image = problem.likelihoods.find(BoneLikelihood)
    assert image
    found = [x for x in sightings(problem.prior, image) if _meets_the_points(problem, x)]
    bones = _bones(problem, found)
    implants = _implants_apart(problem, image, bones)
    if not (wanted := [each for each in bones if each.mirrored in problem.sides]):
        raise _not_found(problem, bones, implants)
    return [
        Start(
            _settled(problem, image, x),
            problem.likelihoods,
            [*_doubts(problem, x, bones, found)],
            implants,
        )
        for x in wanted
    ]


def leaves_the_pose_open(problem: Problem) -> bool:
    """Whether a CT comes with only one or two landmarks, so that a usual pose had to be assumed."""
    seen = problem.likelihoods
    clicks = seen.find(LandmarkLikelihood)
    only_ct = [type(each) for each in seen.dense] == [BoneLikelihood]
    return bool(only_ct and clicks and 0 < len(clicks.points) < 3)


def _meets_the_points(problem: Problem, sighting: Sighting) -> bool:
    """Whether all named points lie near their places on it, and some unnamed one near it."""
    clicks = problem.likelihoods.find(LandmarkLikelihood)
    pins, vertices = problem.likelihoods.find(SurfacePointLikelihood), sighting.posterior.vertices
    own = problem.prior.model.locate(vertices)
    gaps = [length(own[name] - at) for name, at in clicks.points.items()] if clicks else []
    if pins:
        gaps.append(cdist(pins.points, vertices).min())
    return all(gap < _AT_A_POINT * problem.prior.latent.size for gap in gaps)


def _bones(problem: Problem, found: Sequence[Sighting]) -> Sequence[Sighting]:
    """Choose the one, or the left and the right, with most evidence. The left comes first.

    A close call between sides goes to the one that was given, or else to a sideless model's own.
    """
    side = problem.prior.model.side
    favoured = False if problem.mirrored is None and not side else problem.mirrored
    pairs = (x for x in combinations(found, 2) if x[0].mirrored != x[1].mirrored)
    best = max(
        [*([each] for each in found), *(x for x in pairs if not x[0].overlaps(x[1]))],
        key=lambda bones: sum(x.evidence + _CLOSE_CALL * (x.mirrored == favoured) for x in bones),
        default=[],
    )
    return sorted(best, key=lambda each: own_side(side, each.mirrored) != "left")


def _doubts(
    problem: Problem, bone: Sighting, bones: Sequence[Sighting], found: Sequence[Sighting]
) -> Iterator[Diagnostic]:
    """Doubt a bone that barely passes, or whose place or side has a rival."""
    if bone.evidence < _CLOSE_CALL or bone.is_mostly_shaft:
        yield Diagnostic(
            "barely_found",
            "Too little in view is typical of the model's bone to be sure that this is one. "
            "If it is, place a landmark on it with ",
            Option("points"),
            ".",
        )
    twins = (x for x in found if x.mirrored != bone.mirrored and x.overlaps(bone))
    if (
        problem.prior.model.side
        and problem.mirrored is None
        and len(bones) == 1
        and any(each.evidence > bone.evidence - _CLOSE_CALL for each in twins)
    ):
        yield Diagnostic(
            "side_ambiguous",
            "What is in view fits the other side as well. Give ",
            Option("side"),
            ".",
        )
    for other in found:
        alike = other.mirrored == bone.mirrored and other.evidence > bone.evidence / 2
        if alike and not any(map(other.overlaps, bones)):
            yield Diagnostic(
                "pose_ambiguous",
                "The model also fits a bone around ",
                other.position,
                ". Put a point on the right one with ",
                Option("points"),
                ".",
            )
            return


def _settled(problem: Problem, image: BoneLikelihood, bone: Sighting) -> PoseShapePosterior:
    """Go on with the patient's own prior. The hint says where to look, and is no evidence."""
    seen, coarse, prior = problem.likelihoods, problem.coarse, problem.prior.mixture
    posterior = replace(bone.posterior, prior=prior)
    if bone.has_loose_end:
        hint, first = (
            FixedConstraints([bone.hint]),
            hinted(problem.prior.latent, prior, bone.hint, bone.mirrored),
        )
        other = over_lengths(Likelihoods([hint, *seen]), hint, coarse, first)
        posterior = max(seen.optimise(posterior, coarse), other, key=image.support)
    return posterior


def _implants_apart(
    problem: Problem, image: BoneLikelihood, bones: Sequence[Sighting]
) -> list[Diagnostic]:
    """Name each large implant that lies in none of the bones. It may stand where one was."""
    reach = 2 * _AT_A_POINT * problem.prior.latent.size
    return [
        Diagnostic(
            "prosthesis",
            "There is a large metal implant, such as a prosthesis, at ",
            place,
            ". No bone of the model was found around it.",
        )
        for ct in image.scan.cts
        for place in large_implants(ct)
        if all(length(x.posterior.vertices - astuple(place)).min() > reach for x in bones)
    ]


def _not_found(
    problem: Problem, others: Sequence[Sighting], implants: Sequence[Diagnostic]
) -> InputError:
    side, cause = problem.prior.model.side, list[Part]()
    if others:
        asked, there = (own_side(side, x) for x in (not others[0].mirrored, others[0].mirrored))
        cause = [f" on the {asked} side, only a {there} one around ", others[0].position]
    return InputError(
        Diagnostic(
            "not_found",
            "The model's bone was not found in the image",
            *cause,
            *joined(" ", [".", *implants]),
            " The search needs a CT that shows more than a shaft. If the bone is there, "
            "place landmarks on it with ",
            Option("points"),
            ".",
        )
    )


def _both_sides(problem: Problem, starts: Sequence[Start]) -> InputError:
    side, image = problem.prior.model.side, problem.likelihoods.find(BoneLikelihood)
    assert image
    first, second = (
        Position(*x.posterior.vertices[image.covers(x.posterior.vertices)].mean(axis=0).tolist())
        for x in starts
    )
    parts: list[Part] = (
        ["a left one around ", first, " and a right one around ", second]
        if side
        else ["one around ", first, " and its mirror image around ", second]
    )
    remedy: list[Part] = (
        ["Choose one with ", Option("side")]
        if side
        else ["The model has no side, so put a point on one with ", Option("points")]
    )
    return InputError(
        Diagnostic("both_sides", "Both sides are in view: ", *parts, ". ", *remedy, ".")
    )
