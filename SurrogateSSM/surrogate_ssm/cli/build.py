"""Build a model from surfaces or label maps."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from surrogate_ssm.cli import info, options
from surrogate_ssm.cli.layout import Result
from surrogate_ssm.errors import InputError
from surrogate_ssm.progress import Progress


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
    from surrogate_ssm.io.atomic import check_writable
    from surrogate_ssm.io.model_file import save
    from surrogate_ssm.workflows.build import build

    check_writable(given.out)
    if given.out.exists() and given.out.suffix.lower() != ".ssm" and not _is_model(given.out):
        raise InputError(f"{given.out} exists and is no model. Give --out a name ending in .ssm.")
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
    result = model.summary() | {"model": str(given.out)}
    save(model, given.out)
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
