"""Sorting and checking what was seen of a patient, before any of it is used."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.balls import balls_of
from surrogate_ssm.fitting.bone_edges import BoneEdges
from surrogate_ssm.fitting.bone_search import BoneSearch
from surrogate_ssm.fitting.latent import Latent
from surrogate_ssm.fitting.learned_edges import LearnedEdges
from surrogate_ssm.fitting.observations import Observations
from surrogate_ssm.fitting.partial import PartialSurface
from surrogate_ssm.fitting.pins import Pins
from surrogate_ssm.fitting.placement import check_not_collinear, checked_point, named_points
from surrogate_ssm.fitting.points import Clicks
from surrogate_ssm.fitting.scan import Scan
from surrogate_ssm.fitting.search import ImageSearch
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.regions import Region, nowhere
from surrogate_ssm.geometry.vectors import rms_radius
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.model.parts import require_one_part
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.wording import listed, spelled_as

# "surface", "surface 2", and the labels that Slicer gives to new points, such as "F-3".
_UNNAMED = re.compile(r"surface[\W_]*\d*|.+-\d+|\d+", re.IGNORECASE)
_NUMBER = re.compile(r"-\d+$")
_OTHER_UNIT = 6.0  # a ratio of sizes; the closest units that get mixed up differ by 10
_SMALLEST_PIECE = 0.01  # of the model's size


def observations(
    model: ShapeModel,
    points: Mapping[str, ArrayLike],
    surface: Mesh | None,
    images: Sequence[Volume],
    click_error: float,
    ignored: Region = nowhere,
) -> Observations:
    """All in one LPS frame."""
    latent, scan = Latent.of(model), Scan(images, ignored, ct=not model.appearance)
    named, unnamed = _sorted(model, points)
    if not 0 < click_error < np.inf:
        raise InputError(f"The click error must be a positive number of mm, not {click_error}.")
    if (surface or images or unnamed) and not model.mean_mesh.is_surface:
        raise InputError("The model is bare points, so it can be fitted to named points only.")
    if surface or images or unnamed:
        require_one_part(model, "Fitting to anything but named points")
    if len(named) >= 3 and not surface:
        check_not_collinear(named)
    _check_units(model, named, surface)
    lost = [name for name, point in (named | unnamed).items() if images and not scan.holds(point)]
    if lost and not surface:
        raise InputError(
            f"These points lie outside the image: {listed(lost)}. "
            "Check that they belong to it, and whether their file is in RAS or LPS."
        )
    return Observations(
        Clicks(model, named, click_error),
        Pins(unnamed, latent.size),
        PartialSurface(surface, latent, ignored) if surface else None,
        _search(model, scan) if images else None,
    )


def _search(model: ShapeModel, scan: Scan) -> ImageSearch:
    latent = Latent.of(model)
    if model.appearance:
        return ImageSearch(LearnedEdges(scan, latent.mesh, model.appearance), latent)
    return BoneSearch(BoneEdges(scan), latent, balls_of(model))


def _sorted(
    model: ShapeModel, points: Mapping[str, ArrayLike]
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """The model's own points, and the unnamed. Slicer calls the first in a list "LT" "LT-1"."""
    known, named, unnamed = model.locate(model.space.mean), dict(points), {}
    stems = [_NUMBER.sub("", label) for label in points]
    for label, stem in zip(points, stems, strict=True):
        if spelled_as(label, known):
            continue
        number = label.removeprefix(f"{stem}-")  # a model of Slicer's point lists knows them so
        if number in known and not model.mean_mesh.is_surface:
            named[number] = named.pop(label)
        elif spelled_as(stem, known) and stems.count(stem) == 1:
            named[stem] = named.pop(label)
        elif _UNNAMED.fullmatch(label):
            unnamed[label] = checked_point(label, named.pop(label))
    return named_points(model, named), unnamed


def _check_units(model: ShapeModel, named: Mapping[str, Floats], surface: Mesh | None) -> None:
    known, size = model.locate(model.space.mean), Latent.of(model).size
    if len(named) >= 3:
        ours = rms_radius(np.array([known[name] for name in named], float))
        ratio = rms_radius(np.array([*named.values()], float)) / max(ours, 1e-9)
        if not 1 / _OTHER_UNIT < ratio < _OTHER_UNIT:
            raise InputError(
                f"The points lie {ratio:.2g} times as far apart as the model's. "
                "Check their names, and that they are in millimetres."
            )
    if not surface:
        return
    ratio = rms_radius(np.asarray(surface.vertices, float)) / size
    if not _SMALLEST_PIECE < ratio < _OTHER_UNIT:
        raise InputError(
            f"The surface is far too {'small' if ratio < 1 else 'large'} to be part of this "
            "model's shapes. Check that it is in millimetres."
        )
