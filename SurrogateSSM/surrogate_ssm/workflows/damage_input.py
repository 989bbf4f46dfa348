"""Reading what is known of a damaged bone: its pieces, its opposite and what to ignore."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from surrogate_ssm.anatomy.side import Side, opposite
from surrogate_ssm.diagnostics import Option, Term
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.regions import Region, union
from surrogate_ssm.io.regions import read_region
from surrogate_ssm.workflows.fit_input import read_surface


def read_pieces(
    paths: Sequence[Path], labels: Sequence[int], segments: Sequence[str], side: Side | None
) -> list[Mesh]:
    """One for each path. A file that is named once for each label or segment gives them in turn."""
    choices: list[tuple[Sequence[int], Sequence[str]]] = [([each], ()) for each in labels]
    choices += [((), [each]) for each in segments]
    if len({*paths}) > 1 or len(paths) != len(choices):
        if twice := [path for path in paths if paths.count(path) > 1]:
            raise InputError(
                f"{twice[0]} is given twice. Give each ",
                Option("surface"),
                " once, or once for each ",
                Option("labels"),
                " or ",
                Option("segments"),
                ".",
            )
        choices = [(labels, segments)] * len(paths)
    return [read_surface(path, *each, side) for path, each in zip(paths, choices, strict=True)]


def read_ignored(paths: Sequence[Path], labels: Sequence[int], segments: Sequence[str]) -> Region:
    """The union of the files' regions."""
    with _advising("ignore"):
        return union([read_region(path, labels, segments) for path in paths])


def read_opposite(
    path: Path, labels: Sequence[int], segments: Sequence[str], side: Side | None
) -> Mesh:
    """``side`` is that of the damaged one."""
    with _advising("opposite"):
        return read_surface(path, labels, segments, opposite(side) if side else None)


@contextmanager
def _advising(option: str) -> Iterator[None]:
    """Turn a reader's advice on labels and segments into that for the file of this option."""

    def own(term: Term) -> Term:
        if isinstance(term, Option) and term.name in ("labels", "segments"):
            return Option(f"{option}_{term.name}")
        return term

    try:
        yield
    except InputError as error:
        raise InputError(error.diagnostic.worded(own)) from error
