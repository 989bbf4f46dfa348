"""A lock on a file that the system takes back when its holder ends, however it ends."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class BusyError(Exception):
    """Another holds the lock."""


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
