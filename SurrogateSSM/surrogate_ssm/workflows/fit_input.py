"""Reading what was seen of one patient."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.io.landmarks import read_points
from surrogate_ssm.io.matching import ShapeIndex
from surrogate_ssm.io.shapes import shape_id
from surrogate_ssm.wording import listed


def read_clicks(
    path: Path, files: Sequence[Path], side: Side | None
) -> tuple[dict[str, Floats], Side | None]:
    """A file's points and the side that it gives them.

    Of a table of several patients or sides, those of the patient's ``files`` and side are taken.
    """
    points = read_points(path)
    if len(cases := dict.fromkeys(point.shape or "" for point in points)) > 1:
        matches = ShapeIndex([*map(shape_id, files)]).match((case, None) for case in cases)
        if not (points := [each for each in points if matches[each.shape or "", None]]):
            raise InputError(
                f"{path} holds the points of {listed(cases)}, and none of those names the image or "
                "surface. Keep one patient's rows."
            )
    if len({point.side for point in points} - {None}) > 1:
        if not side:
            raise InputError(f"{path} holds points of both sides. Choose one with --side.")
        points = [point for point in points if point.side in (side, None)]
    if not points:
        raise InputError(f"{path} holds no placed points. Place them, and save it again.")
    named = [
        (f"surface {number}" if point.name.casefold() == "surface" else point.name, point.position)
        for number, point in enumerate(points, 1001)
    ]
    if twice := [name for name, count in Counter(name for name, _ in named).items() if count > 1]:
        raise InputError(f"{path} has {listed(twice)} more than once. Keep one of each.")
    return dict(named), side or next((point.side for point in points if point.side), None)
