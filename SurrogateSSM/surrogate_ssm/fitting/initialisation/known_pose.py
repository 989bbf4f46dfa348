"""Starts that need no search: the pose of the frame before, or the one that the prior names."""

from dataclasses import replace

import numpy as np

from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.fitting.initialisation.start import Problem, Start
from surrogate_ssm.fitting.latent import POSE
from surrogate_ssm.fitting.likelihoods.surface_points import SurfacePointLikelihood
from surrogate_ssm.fitting.posterior import PoseShapePosterior


def from_earlier(problem: Problem, earlier: PoseShapePosterior) -> Start:
    """Start from an earlier frame's pose and shape, moved as the expected shape has moved since.

    That frame only says where to look. It is no evidence, which would be counted again and again.
    """
    prior, seen = problem.prior.mixture, problem.likelihoods
    centres = earlier.mixture.centres + prior.mean - earlier.prior.mean
    moved = replace(
        earlier, prior=prior, mixture=replace(earlier.mixture, centres=centres), steps=0
    )
    return Start(seen.optimise(moved, problem.coarse), seen)


def from_prior(problem: Problem) -> Start | None:
    """With no evidence at all, hold the shape where a contralateral prior puts it."""
    prior, seen = problem.prior, problem.likelihoods
    if not prior.pose or seen.dense or seen.find(SurfacePointLikelihood):
        return None
    held = prior.mixture.observe(np.eye(POSE, len(prior.mixture.mean)), np.zeros(POSE))
    remark = Diagnostic(
        "pose_unknown",
        "Nothing says where the shape lies, so it was placed at the opposite side's mirror image "
        "in the plane x = 0.",
    )
    return Start(PoseShapePosterior.start(prior.latent, held, prior.pose), seen, [], [remark])
