"""Build a model from surfaces or label maps."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from surrogate_ssm.cli import info, options
from surrogate_ssm.cli.layout import Result
from surrogate_ssm.errors import InputError
from surrogate_ssm.progress import Progress

if TYPE_CHECKING:
    from surrogate_ssm.model.shape_model import ShapeModel


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", required=True, type=Path, metavar="MODEL", help="the .ssm file to write")
    options.add_shapes(parser)
    add("--table", type=Path, metavar="FILE", help="patient variables, with a column of IDs")
    add("--landmarks", type=Path, metavar="FILE|DIR", help="points on shapes, or on the template")
    add("--measurements", metavar="femur|FILE", help="definitions in terms of those landmarks")
    add("--template", type=Path, metavar="MESH|MODEL", help="(default: made from the shapes)")
    add("--vertices", type=int, metavar="N", help="of the template that is made (default: 6000)")
    add(
        "--correspondence",
        choices=("auto", "given", "surface", "demons"),
        default="auto",
        help="(default: auto, which is 'given' where the shapes share a mesh, else 'surface')",
    )
    add(
        "--align", choices=("rigid", "similarity", "none"), default="rigid", help="(default: rigid)"
    )
    add("--variance", type=float, default=0.999, help="the share to keep (default: 0.999)")
    add(
        "--images",
        type=Path,
        metavar="DIR",
        help="an image per shape, to learn its appearance from",
    )
    options.add_side(parser, "the model's side, where no femur landmarks tell it")


def run(given: Namespace, progress: Progress) -> Result:
    from surrogate_ssm.workflows.build import build

    check_out(given.out)
    model = build(
        given.shapes,
        table=given.table,
        landmarks=given.landmarks,
        measurements=given.measurements,
        template=given.template,
        vertices=given.vertices,
        correspondence=given.correspondence,
        align=given.align,
        variance=given.variance,
        labels=given.label,
        segments=given.segment,
        images=given.images,
        side=given.side,
        progress=progress,
    )
    return written(model, given.out)


def check_out(path: Path) -> None:
    """Refuse, before the work, a place where a model cannot or should not be written."""
    from surrogate_ssm.io.atomic import check_writable

    check_writable(path)
    if path.exists() and path.suffix.lower() != ".ssm" and not _is_model(path):
        raise InputError(f"{path} exists and is no model. Give --out a name ending in .ssm.")


def written(model: ShapeModel, path: Path) -> Result:
    """Save a model, and describe it."""
    from surrogate_ssm.io.model_file import save

    result = model.summary() | {"model": str(path)}
    save(model, path)
    return result


def _is_model(path: Path) -> bool:
    from surrogate_ssm.io.model_file import load

    try:
        load(path)
    except InputError:
        return False
    return True


def text(model: Result) -> str:
    return f"{info.text(model)}\n\nWrote {model['model']}"
