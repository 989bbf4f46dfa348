"""Long work, done by the command line in a child process."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, TypeVar

from surrogate_ssm.errors import InputError
from SurrogateSSMLib import child

T = TypeVar("T")

_USERS_MISTAKE = 2


class Folder:
    """Holds a job's inputs and outputs, until it is discarded or forgotten."""

    def __init__(self) -> None:
        self._directory = TemporaryDirectory(prefix="SurrogateSSM-", ignore_cleanup_errors=True)
        self.path = Path(self._directory.name)
        (self.path / child.LIFELINE).touch()

    def discard(self) -> None:
        """This also ends a child that is working in it."""
        self._directory.cleanup()


@dataclass(frozen=True)
class Job(Generic[T]):
    """A command whose inputs are written, and what will ``take`` its JSON result into the scene.

    Until then the scene is not touched, so a job that fails or is cancelled leaves no trace.
    """

    folder: Folder = field(repr=False)
    arguments: Sequence[str | Path]
    take: Callable[[dict[str, Any]], T] = field(repr=False)

    @property
    def command(self) -> list[str]:
        """The program, then its arguments. It writes ``label: done/total`` to standard error."""
        name, *rest = self.arguments
        parts = (child.__file__, self.folder.path, name, "--json", "--progress=lines", *rest)
        return [sys.executable, *map(str, parts)]

    def run(self) -> T:
        """Do it, and wait."""
        ended = subprocess.run(self.command, capture_output=True, encoding="utf-8", check=False)
        return self.finish(ended.returncode, ended.stdout, ended.stderr)

    def finish(self, status: int, output: str, errors: str) -> T:
        """Take the result of the command, or raise what went wrong."""
        try:
            if status == _USERS_MISTAKE:
                message = f"\n{errors}".rpartition("\nerror: ")[2].strip()
                raise InputError(message.replace(str(self.folder.path / "_")[:-1], ""))
            if status:
                raise ChildProcessError(f"The work stopped with status {status}.\n{errors}")
            return self.take(json.loads(output))
        finally:
            self.folder.discard()
