"""What the commands' outputs have in common."""

import re
from collections.abc import Iterable
from pathlib import Path

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.atomic import check_writable
from surrogate_ssm.workflows.provenance import provenance

__all__ = ["provenance"]


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before the work, files that cannot be written or that would replace an input."""
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in taken:
            raise InputError(f"Writing {path} would replace an input. Choose another --out.")
        check_writable(path)


def own_files(folder: Path, own: re.Pattern[str]) -> list[Path]:
    """Those that an earlier run may have written, by their names."""
    return [file for file in folder.glob("*") if own.fullmatch(file.name) and file.is_file()]


def clear_own_files(folder: Path, own: re.Pattern[str]) -> None:
    """Remove what an earlier run wrote and this one might not, so that the two do not mix."""
    for file in own_files(folder, own):
        file.unlink()
