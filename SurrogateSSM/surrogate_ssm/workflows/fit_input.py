"""Reading what was seen of one patient."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from surrogate_ssm.anatomy.side import Side, opposite
from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.survey import twins
from surrogate_ssm.diagnostics import Diagnostic, Option
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.result import FittedShape
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.repair import pieces
from surrogate_ssm.io.ids import ShapeIndex, identify
from surrogate_ssm.io.points.files import read_points
from surrogate_ssm.io.points.placed_point import none_placed
from surrogate_ssm.io.shapes import read_shape, shape_id
from surrogate_ssm.io.stamps import UNSEEN
from surrogate_ssm.wording import listed


def read_surface(
    path: Path, labels: Sequence[int], segments: Sequence[str], side: Side | None
) -> Mesh:
    """Of a file that holds both sides, the one that is asked for."""
    return one_side(read_shape(path, labels, segments), side, str(path))


def one_side(mesh: Mesh, side: Side | None, origin: str) -> Mesh:
    """The mesh itself, unless it holds a left and a right shape."""
    parts = pieces(mesh)
    if not (numbers := twins(parts)):
        return mesh
    if side is None:
        raise InputError(
            f"{origin} holds a left and a right shape. Choose one with ", Option("side"), "."
        )
    left, right = numbers
    return parts[right if side == "right" else left]


def read_clicks(
    path: Path, files: Sequence[Path], side: Side | None
) -> tuple[dict[str, Floats], Side | None, list[Diagnostic]]:
    """A file's points, the side that it gives them, and any warning.

    Of a table of several patients or sides, those of the patient's ``files`` and side are taken.
    Those that an earlier fit marked as predicted or untrusted are not.
    """
    points = read_points(path)
    cases = dict.fromkeys(point.shape or "" for point in points)
    if len(cases) > 1:
        matches = ShapeIndex([*map(shape_id, files)]).match((case, None) for case in cases)
        if not (points := [each for each in points if matches[each.shape or "", None]]):
            raise InputError(
                f"{path} holds the points of {listed(cases)}, and none of those names the image or "
                "surface. Keep one patient's rows."
            )
    if len({point.side for point in points} - {None}) > 1:
        if not side:
            raise InputError(
                f"{path} holds points of both sides. Choose one with ", Option("side"), "."
            )
        points = [point for point in points if point.side in (side, None)]
    if not points:
        raise none_placed(path)
    guesses = [point.name for point in points if point.description in UNSEEN]
    points = [point for point in points if point.description not in UNSEEN]
    warnings = about_guesses(guesses, len(points), str(path))
    named = [
        (f"surface {number}" if point.name.casefold() == "surface" else point.name, point.position)
        for number, point in enumerate(points, 1001)
    ]
    if twice := [name for name, count in Counter(name for name, _ in named).items() if count > 1]:
        raise InputError(f"{path} has {listed(twice)} more than once. Keep one of each.")
    side = side or next((point.side for point in points if point.side), None)
    return dict(named), side, warnings


def held_against_names(
    fit: FittedShape, own: Iterable[str], opposites: Iterable[str] = ()
) -> FittedShape:
    """Distrusted if its ``own`` files are named for the other side, or the opposite for this."""
    if not fit.side:
        return fit
    other = opposite(fit.side)
    named = [identify(name).side == other for name in own]
    if not any([*named, *(identify(name).side == fit.side for name in opposites)]):
        return fit
    reason = Diagnostic(
        "side_misnamed",
        f"By the files' names this is a {other} one, but it has the form of a {fit.side} one. "
        "Check whether the scan is mirrored. If not, correct the name or give ",
        Option("side"),
        ".",
    )
    return replace(fit, reasons=(*fit.reasons, reason))


def about_guesses(guesses: Sequence[str], others: int, origin: str) -> list[Diagnostic]:
    """The warning that these points were left out. It is an error if there are no ``others``."""
    if not guesses:
        return []
    advice = "Clear the description of any that you have since placed yourself."
    if not others:
        raise InputError(
            f"All points of {origin} are marked as predicted or untrusted, so none counts. {advice}"
        )
    return [
        Diagnostic(
            "predicted_points_left_out",
            f"Points that are marked as predicted were left out: {listed(guesses)}. {advice}",
        )
    ]
