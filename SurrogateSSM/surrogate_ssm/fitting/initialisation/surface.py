"""A start from a piece of surface, by searching the whole model for its place."""

import numpy as np

from surrogate_ssm.correspondence.locate import PieceSearch
from surrogate_ssm.diagnostics import Diagnostic, Option
from surrogate_ssm.fitting.initialisation.start import CLEARLY, Problem, Start, turning
from surrogate_ssm.fitting.likelihoods.image import ImageLikelihood
from surrogate_ssm.fitting.likelihoods.landmarks import LandmarkLikelihood
from surrogate_ssm.fitting.likelihoods.surface import SurfaceLikelihood
from surrogate_ssm.fitting.posterior import PoseShapePosterior
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.vectors import rms

_POSES_PER_SIDE, _FINALISTS = 4, 3
_ELSEWHERE = 0.08  # of the model's size


def from_surface(problem: Problem) -> Start | None:
    """Try the likeliest poses on each side, unless three landmarks give the pose already."""
    seen, (coarse, medium, _) = problem.likelihoods, problem.settings.levels
    surface, clicks = seen.find(SurfaceLikelihood), seen.find(LandmarkLikelihood)
    if not surface or (clicks and len(clicks.points) >= 3):
        return None
    model, latent, prior = problem.prior.model, problem.prior.latent, problem.prior.mixture
    search = PieceSearch(latent.shape(prior.mean))
    poses = [
        x for flag in problem.sides for x in search.poses(surface.cloud, flag, _POSES_PER_SIDE)
    ]
    if model.space.alignment == "none" and False in problem.sides:
        poses.append(Affine())
    optimise = seen.replacing(seen.find(ImageLikelihood)).optimise
    rough = [optimise(PoseShapePosterior.start(latent, prior, pose), coarse, 4) for pose in poses]
    rough.sort(key=lambda each: surface.cost(each, coarse) + turning(each) / 2)
    finalists = [optimise(optimise(each, coarse), medium) for each in rough[:_FINALISTS]]
    sideless = not (model.side or model.training.paired)  # so a mirror image is unexpected
    costs = [
        surface.cost(each, medium) + turning(each) + CLEARLY * (sideless and each.pose.mirrors)
        for each in finalists
    ]
    best = finalists[int(np.argmin(costs))]
    ambiguous = any(
        cost < min(costs) + CLEARLY
        and rms(each.vertices - best.vertices) > _ELSEWHERE * latent.size
        for each, cost in zip(finalists, costs, strict=True)
    )
    doubt = Diagnostic(
        "pose_ambiguous",
        "The piece fits in more than one place or on both sides. Give ",
        Option("side"),
        ", or a named point.",
    )
    return Start(best, seen, [doubt] if ambiguous else [])
