"""A request for long work, together with what takes its result into the scene."""

from __future__ import annotations

import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, TypeVar

from surrogate_ssm.cli.main import USERS_MISTAKE
from surrogate_ssm.errors import InputError
from surrogate_ssm.progress import Progress, silent
from SurrogateSSMLib.jobs import child
from SurrogateSSMLib.scene.vocabulary import for_slicer

T = TypeVar("T")


class Folder:
    """Holds a job's files, until it is discarded or forgotten."""

    def __init__(self) -> None:
        self._directory = TemporaryDirectory(prefix="SurrogateSSM-", ignore_cleanup_errors=True)
        self.path = Path(self._directory.name)
        self.out = self.path / "out"
        (self.path / child.LIFELINE).touch()

    def discard(self) -> None:
        """Delete the folder, which also ends a child that is working in it."""
        self._directory.cleanup()


@dataclass(frozen=True, eq=False, repr=False)
class Job(Generic[T]):
    """A ``request``, and what will ``take`` its result into the scene.

    The request is a function of the library or of `tasks` with all its arguments but ``progress``.
    It holds no node, so a job that fails or is cancelled leaves no trace in the scene.
    """

    request: partial[Any]
    take: Callable[[Any], T]
    folder: Folder = field(default_factory=Folder)

    @cached_property
    def command(self) -> list[str]:
        """The child's program and arguments. It writes ``label: done/total`` to standard error."""
        child.write(self.folder.path / child.REQUEST, self.request)
        return child.command(self.folder.path)

    def run(self) -> T:
        """Carry out the request in a child process, and wait."""
        try:
            ended = subprocess.run(
                self.command, capture_output=True, encoding="utf-8", errors="replace", check=False
            )
            return self.finish(ended.returncode, ended.stdout, ended.stderr)
        finally:
            self.folder.discard()

    def run_here(self, progress: Progress = silent) -> T:
        """Carry out the request in this process, which saves starting another."""
        return self._conclude(partial(self.request, progress=progress))

    def finish(self, status: int, output: str, errors: str) -> T:
        """Take the result of the ended `command`, or raise what went wrong."""

        def outcome() -> Any:
            path = self.folder.path / child.OUTCOME
            if status not in (0, USERS_MISTAKE) or not path.exists():
                raise ChildProcessError(f"The work stopped with status {status}.\n{output}{errors}")
            if isinstance(found := child.read(path), InputError):
                raise found
            return found

        return self._conclude(outcome)

    def _conclude(self, outcome: Callable[[], Any]) -> T:
        """Wherever the work was done, its diagnostics get Slicer's words here."""
        try:
            return self.take(for_slicer(outcome()))
        except InputError as error:
            raise InputError(for_slicer(error.diagnostic)) from error
        finally:
            self.folder.discard()
