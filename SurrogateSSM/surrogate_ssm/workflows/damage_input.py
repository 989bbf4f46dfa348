"""Reading what is known of a damaged bone: its pieces, its opposite and what to ignore."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from surrogate_ssm.anatomy.side import Side, opposite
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
                f"{twice[0]} is given twice. Give each --surface once, "
                "or once for each --label or --segment."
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
def _advising(flag: str) -> Iterator[None]:
    """A reader's advice on ``--label`` and ``--segment``, for the file of another flag."""
    try:
        yield
    except InputError as error:
        raise InputError(re.sub(r"--(label|segment)\b", rf"--{flag}-\1", str(error))) from error
