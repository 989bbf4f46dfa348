"""Trying several lengths of a bone, where what is known of one end says little of the other."""

from dataclasses import replace

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.fitting.latent import POSE
from surrogate_ssm.fitting.likelihoods.image import ImageLikelihood
from surrogate_ssm.fitting.posterior import PoseShapePosterior
from surrogate_ssm.fitting.settings import Level
from surrogate_ssm.fitting.solver import Likelihood, Likelihoods
from surrogate_ssm.geometry.surfaces.anchors import BarycentricPoints
from surrogate_ssm.geometry.surfaces.sampling import spread_distinct
from surrogate_ssm.geometry.vectors import principal_axes

BETTER_SUPPORT = 0.02
"""The least gain in an image's support that is worth another start."""

_DEVIATIONS = (0, -1, 1, -2, 2, -3, 3)


def over_lengths(
    seen: Likelihoods, clicks: Likelihood, coarse: Level, first: PoseShapePosterior
) -> PoseShapePosterior:
    """Optimise; and where the clicks leave more open than a search reaches, from several shapes.

    Three points at the hip say little of a femur's length, and a knee that starts far too low
    settles on the tibia. So the shape is also held at steps of its length.
    """
    optimise = seen.optimise
    found, image = optimise(first, coarse), seen.find(ImageLikelihood)
    if not image or not image.beyond_reach(first):
        return found
    row, support = _elongation(first, coarse.fields), image.support(found) + BETTER_SUPPORT
    step = np.sqrt(row @ first.mixture.covariance @ row)
    for deviations in _DEVIATIONS:
        value = row @ first.mixture.mean + deviations * step
        held = replace(first, prior=first.prior.observe(row[None], value[None], step / 5))
        held = optimise(held.given(clicks.constraints(held, coarse), coarse.fields), coarse, 8)
        if image.beyond_reach(held):  # a second series has no neighbours to grow from
            held = optimise(held, replace(coarse, bold=True), 6)
        other = optimise(replace(held, prior=first.prior), coarse, 8)
        if (own := image.support(other)) > support:
            found, support = other, own
    return found


def _elongation(posterior: PoseShapePosterior, fields: int) -> Floats:
    """Say how much each part of the latent vector draws the shape out along its longest axis."""
    latent, shape = posterior.latent, posterior.shape.vertices
    some = spread_distinct(shape, latent.areas, 300)
    centred = shape[some] - shape[some].mean(axis=0)
    axis = principal_axes(centred)[1][:, -1]
    outward = np.outer(centred @ axis, axis)
    rows = latent.rows(BarycentricPoints.at_vertices(some), outward, shape, latent.length(fields))
    row = np.pad(rows.mean(axis=0), (0, latent.length() - rows.shape[1]))
    row[:POSE] = 0
    return np.asarray(row)
