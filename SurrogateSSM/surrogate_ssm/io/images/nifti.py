"""NIfTI-1 files.

ITK's reader holds the voxels twice, fills a file that is cut short with zeros, turns NaN into zero
and passes over a sheared sform, all without a word.
"""

import gzip
import re
from itertools import product
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np
from scipy.spatial.transform import Rotation

from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import RAS_TO_LPS, Affine
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.checks import check_grid, check_size, is_sheared

_FIELDS: Any = {  # each one's type and offset
    "dim": ("8i2", 40),
    "datatype": ("i2", 70),
    "pixdim": ("8f4", 76),
    "vox_offset": ("f4", 108),
    "scl": ("2f4", 112),
    "xyzt_units": ("u1", 123),
    "qform_code": ("i2", 252),
    "sform_code": ("i2", 254),
    "quatern": ("3f4", 256),
    "qoffset": ("3f4", 268),
    "srow": ("(3,4)f4", 280),
    "magic": ("S4", 344),
}
_HEADER = np.dtype(_FIELDS)
_TYPES = {
    **{2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8"},
    **{256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"},
}
_COMPONENTS = {32: 2, 1792: 2, 128: 3, 2304: 4}  # complex and colour types
_MILLIMETRES = {1: 1000.0, 3: 0.001}  # in a metre and a micrometre
_LABEL = re.compile(rb'<Label Key="(\d{1,6})"[^>]*><!\[CDATA\[(.*?)\]\]>')
_LONGEST_EXTENSION = 2**17
_SCANNER, _ALIGNED = 1, 2  # codes of a form; higher ones are an atlas's space


def read_nifti(path: Path) -> Volume:
    """A NIfTI-1 image in LPS millimetres. Rescaled values are float32."""
    with _opened(path) as file:
        content = file.read(_HEADER.itemsize)
        if not content.endswith(b"n+1\0"):
            raise InputError("it is not a NIfTI-1 file. Save it as NIfTI-1 or NRRD.")
        little = int.from_bytes(content[:4], "little") == _HEADER.itemsize
        order: Literal["<", ">"] = "<" if little else ">"
        header = np.frombuffer(content, _HEADER.newbyteorder(order))[0]
        size = _size(header)
        grid, warnings = _grid(header, size)
        stored = np.dtype(order + _TYPES[header["datatype"]])
        slope, intercept = np.nan_to_num(header["scl"])
        rescaled = slope != 0 and (slope, intercept) != (1, 0)

        voxels = np.empty(size[::-1], np.float32 if rescaled else stored.newbyteorder("="))
        file.seek(max(int(header["vox_offset"]), _HEADER.itemsize))
        for section in voxels:
            values = np.frombuffer(file.read(section.size * stored.itemsize), stored, section.size)
            values = np.nan_to_num(values, nan=np.nan, posinf=np.nan, neginf=np.nan)
            section.flat = values * slope + intercept if rescaled else values
        file.read(1)  # gzip verifies its checksum at the end
    return Volume(voxels, grid, warnings)


def label_names(path: Path) -> dict[int, str]:
    """The names in a Caret label table, which TotalSegmentator puts after the header."""
    with _opened(path) as file:
        start = file.read(_LONGEST_EXTENSION)
    return {int(x): name.decode(errors="replace") for x, name in _LABEL.findall(start) if int(x)}


def _opened(path: Path) -> IO[bytes] | gzip.GzipFile:
    with path.open("rb") as file:
        compressed = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if compressed else path.open("rb")


def _size(header: np.void) -> list[int]:
    """Check and give the size along i, j and k. A fifth axis counts the values in a voxel."""
    rank, *counts = header["dim"].tolist()
    size, values = counts[: min(rank, 4)], np.prod(counts[4:rank], dtype=int)
    check_size(size, int(values) * _COMPONENTS.get(header["datatype"], 1))
    return [*size[:3]]


def _grid(header: np.void, size: list[int]) -> tuple[Affine, tuple[Diagnostic, ...]]:
    """Choose the qform or sform as Slicer does, but keep a shear, which only an sform holds."""
    unit = _MILLIMETRES.get(header["xyzt_units"] & 7, 1.0)
    in_mm = Affine(unit * np.eye(3))
    forms = {
        name: check_grid(RAS_TO_LPS @ in_mm @ form(header))
        for name, form in (("qform", _qform), ("sform", _sform))
        if header[f"{name}_code"] > 0
    }
    if not forms:
        grid = check_grid(in_mm @ Affine(np.diag(np.abs(header["pixdim"][1:4]).astype(float))))
        return grid, (
            Diagnostic(
                "no_orientation",
                "The image states no orientation, so left and right may be swapped.",
            ),
        )
    if len(forms) == 1:
        return forms.popitem()[1], ()
    qform, sform = forms.values()
    if qform.mirrors != sform.mirrors:
        raise InputError(
            "its qform and sform disagree on left and right. "
            "Clear the code of the wrong one, or convert the scan again."
        )
    corners = np.array([*product(*((0.0, count - 1) for count in size))])
    apart = length(qform(corners) - sform(corners)).max()
    # A qform's angles are coarse near a half turn, which is the usual turn from RAS.
    if apart < 1e-3 * length(qform.linear @ size):
        return sform, ()
    code = header["sform_code"]
    used = "sform" if code == _SCANNER or (code == _ALIGNED and is_sheared(sform)) else "qform"
    warning = Diagnostic(
        "orientation_conflict",
        f"The image's qform and sform disagree by up to {apart:.3g} mm; the {used} was used.",
    )
    return forms[used], (warning,)


def _sform(header: np.void) -> Affine:
    return Affine.from_matrix(header["srow"].astype(float))


def _qform(header: np.void) -> Affine:
    vector, spacing = header["quatern"].astype(float), np.abs(header["pixdim"][1:4]).astype(float)
    rest = 1 - vector @ vector  # the standard takes less than 1e-7 for rounding
    rotation = Rotation.from_quat([*vector, np.sqrt(rest) if rest > 1e-7 else 0]).as_matrix()
    spacing[2] *= -1 if header["pixdim"][0] < 0 else 1
    return Affine(rotation * spacing, header["qoffset"].astype(float))
