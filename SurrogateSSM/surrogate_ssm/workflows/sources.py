"""Shapes named by paths."""

from collections.abc import Iterable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path

from surrogate_ssm.correspondence.shape_set import ShapeSource
from surrogate_ssm.errors import InputError
from surrogate_ssm.io import parcel
from surrogate_ssm.io.shapes import find_shapes, read_shape, shape_id

AnyPath = str | PathLike[str]


def shape_sources(
    paths: AnyPath | Iterable[AnyPath], labels: Sequence[int], segments: Sequence[str]
) -> list[ShapeSource]:
    """One for each file, and for each shape in a folder or a parcel."""
    listed = [*map(Path, [paths] if isinstance(paths, str | PathLike) else paths)]
    packed = [path for path in listed if path.suffix == parcel.SUFFIX]
    return [
        ShapeSource(shape_id(file), partial(read_shape, file, labels, segments), str(file))
        for file in find_shapes([path for path in listed if path not in packed])
    ] + [source for path in packed for source in parcel.unpack_shapes(path)]


def one_source(path: AnyPath, labels: Sequence[int], segments: Sequence[str]) -> ShapeSource:
    """The shape in one file."""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder. Give the file of one shape.")
    return shape_sources(path, labels, segments)[0]
