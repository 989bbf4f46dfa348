"""A start from an image that is cropped around the organ, as the training images were."""

import numpy as np

from surrogate_ssm.diagnostics import Option
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.initialisation.start import Problem, Start
from surrogate_ssm.fitting.likelihoods.image import ImageLikelihood
from surrogate_ssm.fitting.posterior import SCANNER_TILT, PlaneConstraints, PoseShapePosterior
from surrogate_ssm.fitting.solver import FixedConstraints, Likelihoods
from surrogate_ssm.geometry.affine import Affine, mirroring
from surrogate_ssm.geometry.surfaces.anchors import BarycentricPoints

_CROP = 2.0  # an image up to this many times the training images' size is a crop like them


def from_crop(problem: Problem) -> Start | None:
    """Put the organ where it lay in the training images, on the side that the image supports."""
    model, latent, coarse = problem.prior.model, problem.prior.latent, problem.coarse
    image, appearance = problem.likelihoods.find(ImageLikelihood), model.appearance
    if not (image and appearance):
        return None
    crop = image.scan.images[0]
    if crop.diagonal > _CROP * appearance.extent or appearance.centre_spread > latent.size / 4:
        raise InputError(
            "The image is no crop around the organ like those that the model learned from, so the "
            "organ could be anywhere in it. Crop it, or give a named point with ",
            Option("points"),
            ".",
        )
    count, spread = len(latent.mesh.vertices), appearance.centre_spread + appearance.unit / 2
    middle = BarycentricPoints(np.arange(count)[None], np.full((1, count), 1 / count))
    starts = []
    for flip in map(mirroring, problem.sides if model.training.paired else problem.sides[:1]):
        centre, linear = crop.centre + flip(appearance.centre), flip.linear @ appearance.rotation
        hint = [PlaneConstraints.of_points(middle, centre[None], spread)]
        pose = Affine(linear, centre - linear @ latent.centre)
        posterior = PoseShapePosterior.start(latent, problem.prior.mixture, pose, SCANNER_TILT)
        seen = Likelihoods([FixedConstraints(hint), *problem.likelihoods])
        starts.append(Start(seen.optimise(posterior.given(hint, coarse.fields), coarse), seen))
    return max(starts, key=lambda start: image.support(start.posterior))
