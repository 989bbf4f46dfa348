"""Finding and reading the landmark files of a set of shapes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from surrogate_ssm.errors import InputError, each_or_all_faults
from surrogate_ssm.io import parcel
from surrogate_ssm.io.matching import ShapeIndex
from surrogate_ssm.io.names import bare_id, identify
from surrogate_ssm.io.points.files import POINT_SUFFIXES, read_points
from surrogate_ssm.io.points.placed_point import PlacedPoint, none_placed
from surrogate_ssm.io.suffixes import MARKUP_SUFFIXES, suffix_of


def read_landmarks(path: Path, shape_ids: Sequence[str]) -> list[PlacedPoint]:
    """The points of a file, or of a folder's files. A file that is named after a shape is on it."""
    if path.suffix == parcel.SUFFIX:
        return parcel.unpack_points(path)
    index = ShapeIndex(shape_ids)

    def owner(file: Path) -> str | None:
        folders = file.relative_to(path).parts[:-1]  # p01/F.mrk.json, or p01/left/F.mrk.json
        side = identify(bare_id(file.name)).side or ""
        in_folder = "_".join([*folders, side[:1]]).rstrip("_")
        return named(bare_id(file.name)) or (named(in_folder) if folders else None)

    def named(name: str) -> str | None:
        ends = [len(name), *(gap.start() for gap in re.finditer(r"[\W_]+", name))]
        starts = (name[:end] for end in sorted(ends, reverse=True))  # z001_L of z001_L_points
        return next(
            (s for s in starts if any(index.match([(s, None)], partial=False).values())), None
        )

    files = [path]
    if path.is_dir():
        below = (f for f in path.glob("*/**/*") if suffix_of(f) in MARKUP_SUFFIXES)
        here = [f for f in path.iterdir() if f.name.lower().endswith(POINT_SUFFIXES) and owner(f)]
        surer = [f for f in here if suffix_of(f) != ".txt"]  # beside other kinds, text is a note
        candidates = sorted(surer or below) or sorted(here)
        if not (files := [f for f in candidates if not f.name.startswith(".") and owner(f)]):
            raise InputError(
                f"No landmark file in {path} is named after a shape. "
                f"Name each like {shape_ids[0]}.mrk.json."
            )
    read = each_or_all_faults(read_points, files, "landmark files")
    points = [
        replace(point, shape=point.shape or name)
        for name, own in zip(map(owner, files), read, strict=True)
        for point in own
    ]
    if not points:
        raise none_placed(path)
    return points
