"""Reading what a build is given."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from operator import call
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from surrogate_ssm.anatomy.definitions import Definitions
from surrogate_ssm.correspondence.shape_set import ShapeSet, ShapeSource
from surrogate_ssm.diagnostics import Option
from surrogate_ssm.errors import InputError, each_or_all_faults
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.io.ids import bare_id
from surrogate_ssm.io.models.definitions import read_definitions
from surrogate_ssm.io.models.ssm import load
from surrogate_ssm.io.points.placed_point import PlacedPoint
from surrogate_ssm.io.stamps import Stamp
from surrogate_ssm.io.suffixes import MODEL_SUFFIXES
from surrogate_ssm.io.tables.files import Table
from surrogate_ssm.io.tables.id_column import ID_COLUMNS, table_sides
from surrogate_ssm.progress import silent
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows.building.from_study import StudyBones
from surrogate_ssm.workflows.building.landmarks import read_landmarks
from surrogate_ssm.workflows.building.plan import Inputs
from surrogate_ssm.workflows.building.training_images import ImageSources, find_images
from surrogate_ssm.workflows.inputs import (
    IMAGE,
    POINTS,
    SHAPE,
    AnyPath,
    Images,
    Input,
    PointsLike,
    ShapeLike,
    Shapes,
    TableLike,
    inputs_of,
    named_table,
    wrong_type,
)
from surrogate_ssm.workflows.sources import one_source, sources_of, stamp_of

LandmarksLike: TypeAlias = (
    PointsLike | Mapping[str, Mapping[str, ArrayLike]] | Sequence[Mapping[str, ArrayLike] | None]
)


def read_inputs(
    shapes: Shapes,
    table: TableLike | None,
    landmarks: LandmarksLike | None,
    measurements: AnyPath | Definitions | None,
    template: ShapeLike | ShapeModel | None,
    labels: Sequence[int],
    segments: Sequence[str],
    images: Images | None,
) -> Inputs:
    """Read the arguments of `build`, and name every bad one in one error."""
    bones = StudyBones.among(inputs_of(shapes, "shapes", SHAPE))
    start, given, rows = _template(template, labels, segments), bones.shapes, None
    start, warnings = bones.template() if bones.studies and start is None else (start, [])
    if bones.studies and table is None:
        rows = bones.table()
    like = start if isinstance(start, ShapeModel) else None
    if given and not any(each.path or each.name for each in given) and (rows := named_table(table)):
        given, rows = _named_by_rows(given, rows)
    besides = (table, landmarks, measurements)
    sources = [*map(_with_its_stamp, sources_of(given, labels, segments, besides, like))]
    ids = [each.id for each in sources]
    readers: dict[str, Callable[[], Any]] = {
        "table": lambda: rows or named_table(table),
        "points": lambda: _landmarks(_by_id(landmarks, "landmarks", given), ids),
        "definitions": lambda: None if measurements is None else read_definitions(measurements),
        "images": lambda: _images(_by_id(images, "images", given), ids),
    }
    try:
        read = each_or_all_faults(call, readers.values(), "inputs")
    except InputError as error:
        try:  # so that one run names every bad file
            ShapeSet(sources, silent)
        except InputError as more:
            raise InputError(error.diagnostic, "\n", more.diagnostic) from error
        raise
    found = dict(zip(readers, read, strict=True))
    return Inputs(
        sources, template=start, warnings=[*bones.warnings, *warnings], slid=bones.slid, **found
    )


def is_guess(stamp: Stamp | None) -> bool:
    """Whether a shape with this stamp is a prediction or an untrusted fit."""
    return stamp is not None and (stamp.basis == "predicted" or not stamp.trusted)


def _with_its_stamp(source: ShapeSource) -> ShapeSource:
    try:
        return replace(source, guessed=is_guess(stamp_of(source)))
    except InputError:  # the file is named when its shape is read, with every other bad one
        return source


def _template(
    given: ShapeLike | ShapeModel | None, labels: Sequence[int], segments: Sequence[str]
) -> Mesh | ShapeModel | None:
    if given is None or isinstance(given, ShapeModel):
        return given
    shape = Input.of(given, "template", SHAPE._replace(objects=f"a ShapeModel, {SHAPE.objects}"))
    if shape.path and shape.path.name.lower().endswith(MODEL_SUFFIXES):
        return load(shape.path)
    return one_source(shape, labels, segments).read()


def _named_by_rows(shapes: Sequence[Input], table: Table) -> tuple[list[Input], Table]:
    """Give each shape the ID of the row in its place, or each row the ID of its shape."""
    if len(shapes) != len(table.rows):
        raise InputError(
            f"There are {len(shapes)} shapes without IDs, and {table.source} has {len(table.rows)} "
            "rows. Give a row for each in their order, or give the shapes as a mapping by ID."
        )
    if (column := table.find(*ID_COLUMNS)) is None:
        rows = tuple((each.id, *row) for each, row in zip(shapes, table.rows, strict=True))
        return [*shapes], replace(table, header=("id", *table.header), rows=rows)
    ids = [*map(bare_id, table.column(column))]
    if {*ids} == {f"shape{number}" for number in range(1, len(ids) + 1)}:  # they say the order
        ids = [f"shape{number}" for number in range(1, len(ids) + 1)]
    elif {*ids} == {each.id for each in shapes}:
        return [*shapes], table
    if len({*ids}) < len(ids):  # they are people's
        sides = (f"_{side[0].upper()}" if side else "" for side in table_sides(table))
        ids = [name + side for name, side in zip(ids, sides, strict=True)]
    return [replace(x, id=name or x.id) for x, name in zip(shapes, ids, strict=True)], table


def _by_id(given: Any, argument: str, shapes: Sequence[Input]) -> Any:
    """Turn a list with an entry for each shape into a mapping. Anything else stays as it is."""
    if not isinstance(given, list | tuple):
        return given
    if len(given) != len(shapes) or any(each.path and not each.name for each in shapes):
        raise InputError(
            "A list of ",
            Option(argument),
            " needs an entry, or None, for each shape in memory. "
            "Otherwise give a mapping by the shapes' IDs.",
        )
    return {x.id: entry for x, entry in zip(shapes, given, strict=True) if entry is not None}


def _landmarks(landmarks: object, ids: Sequence[str]) -> list[PlacedPoint]:
    return (
        [] if landmarks is None else read_landmarks(Input.of(landmarks, "landmarks", POINTS), ids)
    )


def _images(images: object, ids: list[str]) -> ImageSources | None:
    if images is None:
        return None
    if isinstance(images, Mapping):
        return {each.id: each.image for each in inputs_of(images, "images", IMAGE)}
    if not isinstance(images, str | PathLike):
        raise wrong_type(images, "images", f"a folder, or by shape {IMAGE.objects}")
    return find_images(Path(images), ids)
