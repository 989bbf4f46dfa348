"""Try the whole pipeline on synthetic femurs. It needs no data."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from surrogate_ssm.cli import condition
from surrogate_ssm.cli.layout import Result
from surrogate_ssm.progress import Progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("surrogate-ssm-demo"),
        metavar="DIR",
        help="(default: %(default)s)",
    )
    parser.add_argument(
        "--quick", action="store_true", help="write only a coarser example, and draw no picture"
    )


def run(given: Namespace, progress: Progress) -> Result:
    if given.quick:
        from surrogate_ssm.workflows.example import quick_example

        return quick_example(given.out, progress, given.overwrite)

    from surrogate_ssm.workflows.demo import run_demo

    return run_demo(given.out, progress, given.overwrite)


def text(demo: Result) -> str:
    if "picture" not in demo:
        return f"SYNTHETIC example\nModel:  {demo['model']}\nCT:     {demo['image']}"
    errors = demo["surface_error"]
    return (
        f"{condition.text(demo)}\n\n"
        f"The predicted surface lies {errors['conditional']:.1f} mm from the patient's on average; "
        f"the model's mean lies {errors['mean']:.1f} mm from it.\n"
        f"Model:   {demo['model']}\nPicture: {demo['picture']}"
    )
