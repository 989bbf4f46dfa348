"""Shapes named by paths."""

from collections.abc import Iterable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path

from surrogate_ssm.correspondence.shape_set import ShapeSource
from surrogate_ssm.io.shapes import find_shapes, read_shape, shape_id

AnyPath = str | PathLike[str]


def shape_sources(
    paths: AnyPath | Iterable[AnyPath], labels: Sequence[int], segments: Sequence[str]
) -> list[ShapeSource]:
    """One for each file, and for each shape file in a folder."""
    listed = [paths] if isinstance(paths, str | PathLike) else paths
    return [
        ShapeSource(shape_id(file), partial(read_shape, file, labels, segments), str(file))
        for file in find_shapes([Path(path) for path in listed])
    ]
