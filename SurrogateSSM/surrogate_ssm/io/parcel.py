"""Inputs that are in no file, packed so that a command in another process gets them unchanged.

Unlike a file's name, a parcel can hold any ID, and says what messages should call each thing.
It passes between two processes of one release, and is no format to keep.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from surrogate_ssm.correspondence.shape_set import ShapeSource
from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.disk import replacing
from surrogate_ssm.io.points.placed_point import PlacedPoint
from surrogate_ssm.io.tables.files import Table
from surrogate_ssm.io.text import read_json

SUFFIX = ".ssm-parcel"


def pack_shapes(path: Path, sources: Iterable[ShapeSource]) -> Path:
    """Pack shapes. Each ``pack`` function returns ``path`` with the parcel's ending."""
    labels = []
    for index, source in enumerate(sources):
        mesh = source.read()
        _write_arrays(
            path, index, vertices=mesh.vertices, triangles=mesh.triangles, voxel=mesh.voxel
        )
        labels.append(
            (source.id, source.origin, [*map(Diagnostic.encoded, mesh.warnings)], source.guessed)
        )
    return _write(path, labels)


def unpack_shapes(path: Path) -> list[ShapeSource]:
    """Unpack shapes, each of which is read when it is needed."""

    def read(index: int, warnings: list[object]) -> Mesh:
        with np.load(_arrays(path, index)) as arrays:
            return Mesh(**arrays, warnings=tuple(map(Diagnostic.decoded, warnings)))

    return [
        ShapeSource(name, partial(read, index, warnings), origin, guessed=guessed)
        for index, (name, origin, warnings, guessed) in enumerate(read_json(path))
    ]


def pack_images(path: Path, images: Mapping[str, Callable[[], Volume]]) -> Path:
    """Pack images by their shapes' IDs."""
    for index, image in enumerate(read() for read in images.values()):
        _write_arrays(path, index, voxels=image.voxels, matrix=image.index_to_lps.matrix)
    return _write(path, [*images])


def unpack_images(path: Path) -> dict[str, Callable[[], Volume]]:
    """Unpack images, each of which is read when it is needed."""

    def read(index: int) -> Volume:
        with np.load(_arrays(path, index)) as arrays:
            return Volume(arrays["voxels"], Affine.from_matrix(arrays["matrix"]))

    return {name: partial(read, index) for index, name in enumerate(read_json(path))}


def pack_table(path: Path, table: Table) -> Path:
    """Pack a table with the name that messages call it by."""
    return _write(path, asdict(table))


def unpack_table(path: Path) -> Table:
    """Unpack the table that `pack_table` was given."""
    source, header, rows, lines = read_json(path).values()
    return Table(source, tuple(header), tuple(map(tuple, rows)), tuple(lines))


def pack_points(path: Path, points: Iterable[PlacedPoint]) -> Path:
    """Pack points with the IDs of the shapes that they lie on."""
    return _write(path, [(p.name, p.position.tolist(), p.shape, p.side) for p in points])


def unpack_points(path: Path) -> list[PlacedPoint]:
    """Unpack the points that `pack_points` was given."""
    return [PlacedPoint(name, np.array(at), *on) for name, at, *on in read_json(path)]


def _write(path: Path, content: object) -> Path:
    with replacing(path.with_suffix(SUFFIX)) as temporary:
        temporary.write_text(json.dumps(content), encoding="ascii")
    return path.with_suffix(SUFFIX)


def _write_arrays(path: Path, index: int, **arrays: Any) -> None:
    with replacing(_arrays(path, index)) as temporary:
        np.savez(temporary, **arrays)


def _arrays(path: Path, index: int) -> Path:
    return path.with_suffix(f".{index}.npz")
