"""Write the transform between two images of a patient, from a fit of one model to each."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from surrogate_ssm.cli.layout import Result, distrust, paragraphs
from surrogate_ssm.progress import Progress


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("moving", type=Path, metavar="MOVING", help="the folder of the fit to move")
    add("fixed", type=Path, metavar="FIXED", help="the folder of the fit to move it onto")
    add("--out", required=True, type=Path, metavar="FILE.h5", help="a transform that Slicer loads")


def run(given: Namespace, _progress: Progress) -> Result:
    from surrogate_ssm.workflows.register import register

    return register(given.moving, given.fixed, given.out, overwrite=given.overwrite)


def text(result: Result) -> str:
    return paragraphs(
        result,
        distrust(result["reasons"]),
        f"Beyond moving and scaling, the surface deforms by {result['deformation']:.2f} mm (RMS).",
        f"Wrote {result['transform']}",
    )
