"""Whether a rough fit lies on the model's bone, or only on something like it."""

import numpy as np

from surrogate_ssm.fitting.latent import POSE
from surrogate_ssm.fitting.likelihoods.bone import BoneLikelihood
from surrogate_ssm.fitting.posterior import PoseShapePosterior
from surrogate_ssm.fitting.search.likeness import Likeness

_SITES = 600
_LEAST_IN_VIEW = 0.15  # of the telling parts; a scrap at the image's border fits anything
_BY_CHANCE = 0.4  # the mean strength of the edges that a fit finds on the wrong bones
_NATS = 160.0  # for a whole surface whose strength is greater by one
_METAL_BALL = 5.0  # nats, for a prosthesis where the model has its ball


def evidence_for(posterior: PoseShapePosterior, likeness: Likeness, image: BoneLikelihood) -> float:
    """Weigh the image's support against the strain that it took to reach it, in nats.

    With enough strain, a humerus supports a femur's head. Any long bone supports a shaft, so only
    telling parts count in favour, and a long shaft's strain is not held against them in full.
    """
    vertices, strengths = image.strengths(posterior, _SITES)
    telling, mesh = likeness.telling[vertices], posterior.mesh
    if telling.sum() / _SITES < _LEAST_IN_VIEW * (posterior.latent.areas @ likeness.telling):
        return -np.inf
    gains = strengths - _BY_CHANCE
    counted = np.where(gains > 0, telling, ~image.obscured(mesh, vertices))
    support = _NATS * (gains @ counted) / _SITES + _METAL_BALL * image.has_prosthesis(mesh)
    return float(support - min(2 * telling.mean(), 1) * _strain(posterior) / 2)


def _strain(posterior: PoseShapePosterior) -> float:
    """The χ² of the shape under its prior."""
    vector = posterior.mixture.mean
    prior = posterior.prior.marginal(slice(POSE, len(vector)))
    return float(np.sum(np.linalg.lstsq(prior.factor, vector[POSE:] - prior.mean)[0] ** 2))
