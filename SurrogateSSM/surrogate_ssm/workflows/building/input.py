"""Reading the files that a build is given."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from operator import call
from pathlib import Path
from typing import Any

from surrogate_ssm.correspondence.shape_set import ShapeSet, ShapeSource
from surrogate_ssm.errors import InputError, each_or_all_faults
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.io import parcel
from surrogate_ssm.io.models.definitions import read_definitions
from surrogate_ssm.io.models.ssm import load
from surrogate_ssm.io.stamps import Stamp, read_stamp
from surrogate_ssm.io.suffixes import MODEL_SUFFIXES
from surrogate_ssm.io.tables.files import Table, read_table
from surrogate_ssm.progress import silent
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows.building.landmarks import read_landmarks
from surrogate_ssm.workflows.building.plan import Inputs
from surrogate_ssm.workflows.building.training_images import ImageSources, find_images
from surrogate_ssm.workflows.sources import AnyPath, one_source, shape_sources


def read_inputs(
    shapes: AnyPath | Iterable[AnyPath],
    table: AnyPath | None,
    landmarks: AnyPath | None,
    measurements: AnyPath | None,
    template: AnyPath | ShapeModel | None,
    labels: Sequence[int],
    segments: Sequence[str],
    images: AnyPath | None,
) -> Inputs:
    """The arguments are those of `build`."""
    start = _template(template, labels, segments)
    like = start if isinstance(start, ShapeModel) else None
    besides = (table, landmarks, measurements)
    sources = [
        *map(_with_its_stamp, shape_sources(shapes, labels, segments, besides=besides, like=like))
    ]
    ids = [each.id for each in sources]
    readers: dict[str, Callable[[], Any]] = {
        "table": lambda: _table(Path(table)) if table else None,
        "points": lambda: read_landmarks(Path(landmarks), ids) if landmarks else (),
        "definitions": lambda: read_definitions(measurements) if measurements else None,
        "images": lambda: _images(Path(images), ids) if images else None,
    }
    try:
        read = each_or_all_faults(call, readers.values(), "inputs")
    except InputError as error:
        try:  # so that one run names every bad file
            ShapeSet(sources, silent)
        except InputError as more:
            raise InputError(error.diagnostic, "\n", more.diagnostic) from error
        raise
    return Inputs(sources, template=start, **dict(zip(readers, read, strict=True)))


def is_guess(stamp: Stamp | None) -> bool:
    """Whether a shape with this stamp is a prediction or an untrusted fit."""
    return stamp is not None and (stamp.basis == "predicted" or not stamp.trusted)


def _with_its_stamp(source: ShapeSource) -> ShapeSource:
    try:
        return replace(source, guessed=source.guessed or is_guess(read_stamp(Path(source.origin))))
    except InputError:  # the file is named when its shape is read, with every other bad one
        return source


def _template(
    given: AnyPath | ShapeModel | None, labels: Sequence[int], segments: Sequence[str]
) -> Mesh | ShapeModel | None:
    if given is None or isinstance(given, ShapeModel):
        return given
    if Path(given).name.lower().endswith(MODEL_SUFFIXES):
        return load(given)
    return one_source(given, labels, segments).read()


def _table(path: Path) -> Table:
    """Warnings stay in the model, which may be shared, so they name the file and not its folder."""
    if path.suffix == parcel.SUFFIX:
        return parcel.unpack_table(path)
    return replace(read_table(path), source=path.name)


def _images(path: Path, ids: list[str]) -> ImageSources:
    return parcel.unpack_images(path) if path.suffix == parcel.SUFFIX else find_images(path, ids)
