"""Join the models of several organs into one, whose parts can predict each other."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from surrogate_ssm.cli import saving
from surrogate_ssm.cli.layout import Result
from surrogate_ssm.errors import InputError
from surrogate_ssm.progress import Progress

text = saving.text


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "models",
        nargs="+",
        metavar="[NAME=]MODEL",
        help="the .ssm file of each organ; without a name, a part is named after its file",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="a .ssm file")


def run(given: Namespace, _progress: Progress) -> Result:
    from surrogate_ssm.workflows.combine import by_name, combine

    files = by_name(map(_named, given.models))
    if given.out.suffix.lower() != ".ssm":
        raise InputError(f"Cannot write {given.out}. End its name with .ssm.")
    return saving.make(given, map(Path, files.values()), lambda: combine(files))


def _named(argument: str) -> tuple[str, Path]:
    name, equals, file = argument.partition("=")
    if equals and not Path(argument).is_file():
        return name, Path(file)
    return Path(argument).stem, Path(argument)
