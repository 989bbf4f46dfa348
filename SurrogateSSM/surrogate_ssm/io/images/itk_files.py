"""Reading and writing files through SimpleITK, and what it misses in a NRRD header."""

import errno
import locale
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from threading import Lock

import numpy as np
import SimpleITK as sitk

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.io.disk import replacing

_process = Lock()

_LAS_TO_LPS = Affine(np.diag([1.0, -1.0, 1.0]))
_MILLIMETRES = {
    **dict.fromkeys(("mm", "millimeter", "millimetre", "", "pixel", "voxel", "unknown"), 1.0),
    **dict.fromkeys(("m", "meter", "metre"), 1e3),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 10.0),
    **dict.fromkeys(("um", "μm", "micron", "micrometer", "micrometre"), 1e-3),
    **dict.fromkeys(("nm", "nanometer", "nanometre"), 1e-6),
    **dict.fromkeys(("in", "inch", "inche"), 25.4),
}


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


def nrrd_fields(start: bytes) -> dict[str, str]:
    """The fields at the start of a file, by their names in lower case and without spaces."""
    header = re.split(rb"\r?\n\r?\n", start, maxsplit=1)[0].decode(errors="replace")
    pairs = re.findall(r"^([a-zA-Z ]+): (.*)$", header, re.MULTILINE)
    return {name.lower().replace(" ", ""): value.strip() for name, value in pairs}


def nrrd_grid(fields: dict[str, str], as_itk_reads_it: Affine) -> Affine:
    """The map from (i, j, k) to LPS millimetres."""
    grid = as_itk_reads_it
    if fields.get("space", "").lower().replace("-", "") in ("las", "leftanteriorsuperior"):
        axes, origin = fields["spacedirections"], fields.get("spaceorigin", "(0,0,0)")
        *columns, corner = (each.split(",") for each in re.findall(r"\((.*?)\)", axes + origin))
        grid = _LAS_TO_LPS @ Affine(np.array(columns, float).T, np.array(corner, float))
    units = re.findall(r'"(.*?)"', fields.get("spaceunits") or fields.get("units", ""))
    if len(units) != 3:
        return grid
    return Affine(np.diag([*map(_in_millimetres, units)])) @ grid


def _in_millimetres(unit: str) -> float:
    if (name := unit.strip().casefold().removesuffix("s")) not in _MILLIMETRES:
        raise InputError(f"its unit, {unit!r}, is no known length. Save it in millimetres.")
    return _MILLIMETRES[name]
