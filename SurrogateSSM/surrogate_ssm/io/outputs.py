"""How a command's result gets to its place: whole, and at the cost of nobody's files.

The place is locked and checked before the work. The result is written into a hidden folder there.
Only when all of it is on the disk does the old one move out, and then the new one in. A ledger of
checksums proves which files a command wrote, and that nobody has changed them.
"""

import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TypeVar

from surrogate_ssm.diagnostics import Option, Term
from surrogate_ssm.errors import InputError
from surrogate_ssm.io.disk import check_writable, replacing, unwritable
from surrogate_ssm.io.shapes import shape_id
from surrogate_ssm.wording import listed

Folder = TypeVar("Folder", Path, Path | None)

_LEDGER = ".surrogate-ssm"
_VERDICTS = (".html", ".csv")  # they leave first and come last, so they vouch for no half result

Entries = dict[str, list[str]]
"""By a file's path within the ledger's folder, the digests of what a command wrote there."""


@contextmanager
def output_folder(
    folder: Folder,
    command: str,
    names: Iterable[str],
    *,
    inputs: Iterable[Path] = (),
    overwrite: bool = False,
    adds: bool = False,
) -> Iterator[Folder]:
    """Yield an empty folder, whose files replace the command's last result if the block succeeds.

    ``names`` are those that may be written. A result that ``adds`` to the last one leaves the files
    of other shapes. ``overwrite`` lets files go that are not the command's own, but no ``inputs``.
    With no ``folder`` nothing is to be written, and None is yielded.
    """
    if folder is None:
        yield folder
        return
    place = _Place(folder / _LEDGER, command, [*inputs], overwrite, adds)
    with place.claimed({*names}, folder) as staging:
        yield staging


@contextmanager
def output_file(
    path: Path, command: str, *, inputs: Iterable[Path] = (), overwrite: bool = False
) -> Iterator[Path]:
    """Yield the path to write a result of one file to, guarded as by `output_folder`."""
    check_writable(path)
    place = _Place(path.with_name(f".{path.name}{_LEDGER}"), command, [*inputs], overwrite, False)
    with place.claimed({path.name}, path) as staging:
        yield staging / path.name


def present(folder: Path | None, pattern: str) -> list[str]:
    """List the folder's files that match a pattern, for ``names`` that only the work decides."""
    files = folder.glob("*") if folder else ()
    return [each.name for each in files if re.fullmatch(pattern, each.name)]


def written(folder: Path, *commands: str) -> Entries:
    """Give the digests of the files that these commands wrote in a folder, by their names."""
    ledger = read_ledger(folder / _LEDGER)
    return {name: x for command in commands for name, x in ledger.get(command, {}).items()}


@dataclass(frozen=True)
class _Place:
    """The folder of a ``ledger``, as one command sees it."""

    ledger: Path
    command: str
    inputs: Collection[Path]
    overwrite: bool
    adds: bool

    @property
    def folder(self) -> Path:
        return self.ledger.parent

    def _hidden(self, purpose: str) -> Path:
        return self.ledger.with_name(f"{self.ledger.name}.{purpose}")

    @contextmanager
    def claimed(self, names: set[str], out: Path) -> Iterator[Path]:
        staging = self._hidden("new")

        def unstaged(term: Term) -> Term:
            if isinstance(term, Path) and term.is_relative_to(staging):
                return self.folder / term.relative_to(staging)
            return term

        with ExitStack() as stack:
            with _blaming(out):
                stack.enter_context(_made(self.folder))
                stack.enter_context(locked(self._hidden("lock")))
                self._settle()
                stack.callback(_blaming(out)(self._settle))
                own = self._own()
                self._check(names if self.adds else names | own.keys(), own)
                staging.mkdir()
            try:
                yield staging
            except InputError as error:
                raise InputError(error.diagnostic.worded(unstaged)) from error
            with _blaming(out):
                self._commit(staging)

    def _own(self) -> Entries:
        return read_ledger(self.ledger).get(self.command, {})

    def _check(self, names: Iterable[str], own: Entries) -> None:
        """Refuse if one of these files may not, or cannot, be replaced or removed."""
        there = {name: path for name in sorted(names) if (path := self.folder / name).exists()}
        inputs = {str(each.resolve()).casefold(): each for each in self.inputs if each.exists()}
        for path in there.values():
            if (twin := inputs.get(str(path.resolve()).casefold())) and twin.samefile(path):
                raise InputError(
                    f"Writing {path} would replace an input. Choose another ", Option("out"), "."
                )
            check_writable(path)
        if self.overwrite:
            return
        if others := [str(x) for name, x in there.items() if digest(x) not in own.get(name, ())]:
            raise InputError(
                f"{listed(others)} would be lost: `{self.command}` replaces only files that it "
                "wrote and that are unchanged. Choose another ",
                Option("out"),
                ", or use ",
                Option("overwrite"),
                ".",
            )

    def _commit(self, staging: Path) -> None:
        new = {name: [digest(_flushed(staging / name))] for name in _files(staging)}
        ledger, shapes = read_ledger(self.ledger), {shape_id(Path(name)) for name in new}
        own = ledger.get(self.command, {})
        kept = {n: x for n, x in own.items() if self.adds and shape_id(Path(n)) not in shapes}
        leaving = (new.keys() | own.keys()) - kept.keys()
        self._check(leaving, own)  # again, since the work took time
        # Whichever result a failure leaves, the ledger must prove it.
        both = {name: own.get(name, []) + new.get(name, []) for name in own | new}
        write_ledger(self.ledger, ledger | {self.command: both})
        if len(leaving) > 1 or not new:  # one file is replaced in one step
            there = [name for name in leaving if (self.folder / name).exists()]
            _move(reversed(_in_order(there)), self.folder, self._hidden("old"))
            staging = staging.rename(self._hidden("ready"))
        _move(_in_order(new), staging, self.folder)
        with suppress(InputError):  # the result is whole even so
            write_ledger(self.ledger, ledger | {self.command: kept | new})

    def _settle(self) -> None:
        """Finish or undo an exchange that was cut short, here or in a run that was killed."""
        old, ready = self._hidden("old"), self._hidden("ready")
        source = ready if ready.exists() else old
        missing = [name for name in _files(source) if not (self.folder / name).exists()]
        _move(_in_order(missing), source, self.folder)
        for each in (self._hidden("new"), old, ready):  # `ready` says that `old` is done with
            if each.exists():
                shutil.rmtree(each)


@contextmanager
def _blaming(out: Path) -> Iterator[None]:
    try:
        yield
    except BusyError as error:
        raise InputError(
            f"Another run is writing {out}. Wait for it to end, or choose another ",
            Option("out"),
            ".",
        ) from error
    except OSError as error:
        raise unwritable(out, error) from error


@contextmanager
def _made(folder: Path) -> Iterator[None]:
    """Make the folder. What was made is removed again if it stays empty."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"Cannot write {folder}: it is a file. Give the name of a folder.")
    absent = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        with suppress(OSError):
            for each in absent:
                each.rmdir()


def _files(folder: Path) -> list[str]:
    return [each.relative_to(folder).as_posix() for each in folder.rglob("*") if each.is_file()]


def _in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (name.endswith(_VERDICTS), name))


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    moves = [(source / name, target / name) for name in names]
    for folder in {new.parent for _, new in moves}:
        folder.mkdir(parents=True, exist_ok=True)
    for old, new in moves:
        try:
            old.replace(new)
        except OSError as error:
            raise unwritable(min(old, new, key=lambda x: len(x.parts)), error) from error


def _flushed(path: Path) -> Path:
    """A network drive may say only now that it is full."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
    return path


def digest(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_ledger(path: Path) -> dict[str, Entries]:
    """Read each command's entries for the files that remain. A damaged ledger proves nothing."""
    with suppress(OSError, ValueError, AttributeError, TypeError):
        return {
            command: {name: [*digests] for name, digests in entries.items() if _is_at(path, name)}
            for command, entries in json.loads(path.read_bytes()).items()
        }
    return {}


def write_ledger(path: Path, ledger: Mapping[str, Entries]) -> None:
    """Write each command's entries as JSON."""
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(ledger, indent=1, sort_keys=True), encoding="ascii")


def _is_at(ledger: Path, name: str) -> bool:
    within = not PurePath(name).anchor and ".." not in PurePath(name).parts
    return within and (ledger.parent / name).is_file()


class BusyError(Exception):
    """Another process holds the lock."""


if sys.platform == "win32":

    @contextmanager
    def locked(path: Path) -> Iterator[None]:
        """Windows removes a temporary file once it is closed, so the file is the lock."""
        try:
            handle = os.open(path, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        except FileExistsError as error:
            raise BusyError from error
        try:
            yield
        finally:
            os.close(handle)

else:
    import fcntl

    @contextmanager
    def locked(path: Path) -> Iterator[None]:
        """The file is there only meanwhile, or after its holder was killed."""
        with path.open("ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise BusyError from error
            except OSError:
                pass  # a cluster's file system may have no locks
            if not os.fstat(file.fileno()).st_nlink:  # the last holder has just removed it
                raise BusyError
            try:
                yield
            finally:
                path.unlink(missing_ok=True)
