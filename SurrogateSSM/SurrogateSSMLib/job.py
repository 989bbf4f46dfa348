"""Long work, done by the command line in a child process."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, Self, TypeVar

from surrogate_ssm.cli.main import NOT_TRUSTED, USERS_MISTAKE, execute
from surrogate_ssm.cli.options import as_flag
from surrogate_ssm.errors import InputError
from surrogate_ssm.progress import Progress, silent
from SurrogateSSMLib import child

T = TypeVar("T")

_MESSAGE = re.compile(r"^(?:surrogate-ssm[ \w]*: )?error: (.*)", re.MULTILINE | re.DOTALL)


def flags(**options: object) -> list[str]:
    """``--name=value``, which suits any value: once for each item of a list, and not for None."""
    return [
        f"{_flag(name)}={value}"
        for name, given in options.items()
        for value in (given if isinstance(given, list) else [given])
        if value is not None
    ]


def switches(**options: bool) -> list[str]:
    """``--name`` for each that is on."""
    return [_flag(name) for name, on in options.items() if on]


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


class Folder:
    """Holds a job's inputs and outputs, until it is discarded or forgotten."""

    def __init__(self) -> None:
        self._directory = TemporaryDirectory(prefix="SurrogateSSM-", ignore_cleanup_errors=True)
        self.path = Path(self._directory.name)
        self.model_file = self.path / "model.ssm"
        (self.path / child.LIFELINE).touch()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """A ``with`` block that fails to write the inputs discards them. Otherwise they stay."""
        if failure:
            self.discard()

    def unnamed_in(self, message: str) -> str:
        """A message without this folder's path, which means nothing to the user."""
        return message.replace(f"{self.path}{os.sep}", "")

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

    def __post_init__(self) -> None:
        name, *rest = map(str, self.arguments)
        arguments = json.dumps([name, "--json", "--progress=lines", *rest])
        (self.folder.path / child.ARGUMENTS).write_text(arguments, encoding="ascii")

    @property
    def command(self) -> list[str]:
        """The program, then its arguments. It writes ``label: done/total`` to standard error."""
        return child.command(self.folder.path)

    def run(self) -> T:
        """Do it, and wait."""
        try:
            ended = subprocess.run(
                self.command, capture_output=True, encoding="utf-8", errors="replace", check=False
            )
            return self.finish(ended.returncode, ended.stdout, ended.stderr)
        finally:
            self.folder.discard()

    def run_here(self, progress: Progress = silent) -> T:
        """Do it in this process, which saves starting another."""
        try:
            return self.take(execute([*map(str, self.arguments)], progress))
        except InputError as error:
            raise InputError(self._for_the_user(error.diagnostic.worded(as_flag))) from error
        finally:
            self.folder.discard()

    def finish(self, status: int, output: str, errors: str) -> T:
        """Take the result of the command, or raise what went wrong."""
        try:
            if status == USERS_MISTAKE and (found := _MESSAGE.search(errors)):
                raise InputError(self._for_the_user("\n".join(found[1].strip().splitlines())))
            if status not in (0, NOT_TRUSTED):
                raise ChildProcessError(f"The work stopped with status {status}.\n{errors}")
            return self.take(json.loads(output))
        finally:
            self.folder.discard()

    def _for_the_user(self, message: str) -> str:
        return self.folder.unnamed_in(message)
