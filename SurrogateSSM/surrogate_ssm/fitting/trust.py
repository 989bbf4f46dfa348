"""Reasons not to trust a fit."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import chdtri

from surrogate_ssm.arrays import Floats
from surrogate_ssm.fitting.bone_edges import BoneEdges
from surrogate_ssm.fitting.estimate import Estimate
from surrogate_ssm.fitting.learned_edges import LearnedEdges
from surrogate_ssm.fitting.observations import Observations
from surrogate_ssm.fitting.partial import PartialSurface
from surrogate_ssm.fitting.search import LEAST_SUPPORT, ImageSearch
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.model.distribution import ShapeDistribution
from surrogate_ssm.model.values import error_of
from surrogate_ssm.wording import listed

_IMPLAUSIBLE = 1e-6
_SMALL_SAMPLE = 2.0  # a new person's variance along modes that few people gave, over the modes' own
_MOST_FIELDS = 1.3  # the mean square of the fields' weights; it is 1 before any evidence
_FAR_CLICK = 7.0  # click errors
_FAR_VALUE = 0.5  # of the population's standard deviation
_FEWEST_SITES = 10
_REGION = 0.06  # of the model's size: 15 mm on a femur
_ABOVE_CHANCE = 0.2
_LEAST_EXPLAINED = 0.5
_WEAK = 0.45  # of the support that the better half of the surface has
_MOST_WEAK = 0.04  # of the surface in the image
_FAR_SURFACE, _MOST_FAR = 6.0, 0.05  # in the surface's errors; of the known part


def objections(patient: ShapeDistribution, estimate: Estimate, seen: Observations) -> Iterator[str]:
    """One sentence for each. They judge the model's fit: a free-form step can follow anything."""
    if seen.image:
        yield from _from_image(patient, estimate, seen.image)
    if seen.surface:
        yield from _from_surface(estimate, seen.surface)
    yield from _from_entries(patient, estimate, seen)
    if _is_implausible(patient, estimate):
        yield "The fitted shape is implausible for this model. Check the points, side and units."


def _from_image(
    patient: ShapeDistribution, estimate: Estimate, image: ImageSearch
) -> Iterator[str]:
    vertices, strengths = image.strengths(estimate, 1500)
    in_ct = isinstance(image.boundary, BoneEdges)
    if len(vertices) < _FEWEST_SITES:
        yield "The fitted shape lies outside the image. Check that the inputs belong together."
    elif missed := image.missed(estimate):
        yield (
            f"The fitted shape does not reach image {listed(map(str, missed))}. "
            "Check that all images are in one frame, and place a point in each."
        )
    elif strengths.mean() < max(LEAST_SUPPORT, image.chance(estimate) + _ABOVE_CHANCE):
        limit = " This model recognises only bone in a CT of Hounsfield units." if in_ct else ""
        yield (
            "The image shows no surface where the fit lies. Check the points and the image." + limit
        )
    elif (
        isinstance(image.boundary, LearnedEdges)
        and image.boundary.explained(estimate.mesh, vertices) < _LEAST_EXPLAINED
    ):
        yield (
            "Around the fit, the image is unlike those that the model learned from. "
            "Check that it is of the same modality and contrast, and any points."
        )
    else:
        points = estimate.shape.vertices[vertices]
        near = np.exp(
            cdist(points, points, "sqeuclidean") / (-2 * (_REGION * estimate.latent.size) ** 2)
        )
        excused = image.hidden(estimate.mesh, vertices) * strengths.mean()
        regional = near @ np.maximum(strengths, excused) / near.sum(axis=1)
        weak = np.mean(regional < _WEAK * np.percentile(regional, 75))
        if weak > _MOST_WEAK:
            yield (
                f"The image does not support {weak:.0%} of the fitted surface"
                f"{_near(patient, estimate, points[regional.argmin()])}. "
                "Add a landmark or a point on the true surface there, and fit again."
            )
    if isinstance(image.boundary, BoneEdges) and image.boundary.holds_metal(
        estimate.vertices[vertices], estimate.normals[vertices]
    ):
        yield "There is metal in or on the bone, whose edges and streaks mislead the fit."


def _from_surface(estimate: Estimate, surface: PartialSurface) -> Iterator[str]:
    distances = surface.distances(estimate.mesh)
    if (far := np.mean(distances > _FAR_SURFACE * surface.error)) > _MOST_FAR:
        yield (
            f"The model cannot follow {far:.0%} of the given surface. "
            "Check that it is the same organ, of the side given, and in the frame of any points."
        )


def _from_entries(
    patient: ShapeDistribution, estimate: Estimate, seen: Observations
) -> Iterator[str]:
    model, clicks = patient.model, seen.clicks
    fitted, limit = (
        model.locate(estimate.vertices),
        _FAR_CLICK * np.hypot(clicks.error, estimate.latent.fine_error),
    )
    if far := [
        name for name, point in clicks.points.items() if length(fitted[name] - point) > limit
    ]:
        yield f"The fit ends over {limit:.0f} mm from {listed(far)}. Check where that was placed."
    for name, value in model.measure(estimate.shape.vertices).items():
        given = float(patient.used.get(name, value))
        slack = _FAR_VALUE * model.surrogates[name].tally.sd + 3 * error_of(patient.used.get(name))
        if abs(value - given) > slack:
            yield f"{name} was given as {given:g}, but the rest makes it {value:.4g}. Check it."


def _is_implausible(patient: ShapeDistribution, estimate: Estimate) -> bool:
    model, mean, coordinates = patient.model, estimate.belief.mean, estimate.latent.coordinates
    squared = np.sum(model.space.coefficients(mean[coordinates]) ** 2 / model.variances)
    along_modes = squared > _SMALL_SAMPLE * chdtri(len(model.variances), _IMPLAUSIBLE)
    return bool(along_modes or np.mean(mean[coordinates.stop :] ** 2) > _MOST_FIELDS)


def _near(patient: ShapeDistribution, estimate: Estimate, point: Floats) -> str:
    landmarks = patient.model.landmarks.on(estimate.shape.vertices)
    nearest = min(landmarks, key=lambda name: float(length(landmarks[name] - point)), default=None)
    where = ", ".join(str(round(each)) for each in estimate.pose(point))
    towards = f", towards {nearest}" if nearest else ""
    return f", worst around LPS ({where}){towards}"
