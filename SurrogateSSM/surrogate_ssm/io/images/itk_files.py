"""What all image and transform files need from SimpleITK."""

import errno
import locale
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from threading import Lock

import SimpleITK as sitk

from surrogate_ssm.io.atomic import replacing

_process = Lock()


def read_header(path: Path, image_io: str) -> sitk.ImageFileReader:
    """A reader that knows the file's geometry and metadata, and has not read its voxels yet."""
    reader = sitk.ImageFileReader()
    reader.SetImageIO(image_io)
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    return reader


@contextmanager
def writing(path: Path) -> Iterator[str]:
    """Yield a name for ITK to write to. That file becomes ``path`` on success."""
    with replacing(path) as temporary, calling_itk():
        temporary.touch()  # unlike ITK, this says why a place cannot be written to
        try:
            yield str(temporary)
        except RuntimeError as error:
            raise OSError(errno.EIO, "the disk may be full") from error


@contextmanager
def calling_itk() -> Iterator[None]:
    """Let ITK open a file of any name, and print nothing. Both settings are the whole process's."""
    with _process, _silenced(), _utf8_names() if sys.platform == "win32" else nullcontext():
        yield


@contextmanager
def _utf8_names() -> Iterator[None]:
    """SimpleITK passes names on as UTF-8, which Windows reads in the C locale's code page."""
    original = locale.setlocale(locale.LC_CTYPE)
    locale.setlocale(locale.LC_CTYPE, ".UTF-8")
    try:
        yield
    finally:
        locale.setlocale(locale.LC_CTYPE, original)


@contextmanager
def _silenced() -> Iterator[None]:
    """Discard standard error, to which the libraries inside ITK print with no way to stop them."""
    with Path(os.devnull).open("wb") as nowhere:
        original = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original, 2)
            os.close(original)
