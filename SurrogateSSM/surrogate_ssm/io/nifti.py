"""NIfTI files. ITK places the image, but the voxels are read here.

ITK's reader holds them twice, and fills a file that is cut short with zeros without a word.
"""

import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import SimpleITK as sitk

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.itk import index_to_lps
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.itk_files import check_3d, read_header

_HEADER_BYTES = 348
_DATATYPE_AT, _OFFSET_AT = 70, 108
_TYPES = {
    **{2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8"},
    **{256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"},
}


def read_nifti(path: Path) -> Volume:
    """A NIfTI-1 image in LPS. Rescaled values are float32, and NaN is zero as in ITK."""
    with path.open("rb") as file:
        compressed = file.read(2) == b"\x1f\x8b"
    with gzip.open(path) if compressed else path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
        if not header.endswith(b"n+1\0"):
            raise InputError("it is not a NIfTI-1 file. Save it as NIfTI-1 or NRRD.")
        information = _information(header)
        order = "<" if int.from_bytes(header[:4], "little") == _HEADER_BYTES else ">"
        stored = np.dtype(order + _TYPES[np.frombuffer(header, order + "i2", 1, _DATATYPE_AT)[0]])
        offset, slope, intercept = np.nan_to_num(np.frombuffer(header, order + "f4", 3, _OFFSET_AT))
        rescaled = slope != 0 and (slope, intercept) != (1, 0)

        shape = information.GetSize()[2::-1]
        voxels = np.empty(shape, np.float32 if rescaled else stored.newbyteorder("="))
        file.seek(max(int(offset), _HEADER_BYTES))
        for section in voxels:
            values = np.frombuffer(file.read(section.size * stored.itemsize), stored, section.size)
            values = np.nan_to_num(values, posinf=0, neginf=0).reshape(section.shape)
            section[:] = values * slope + intercept if rescaled else values
        file.read(1)  # gzip verifies its checksum at the end
    return Volume(voxels, index_to_lps(information))


def _information(header: bytes) -> sitk.ImageFileReader:
    """ITK's reading of a header, under a name that it takes whatever the file's own is like."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "header.nii")
        path.write_bytes(header + bytes(4))
        return check_3d(read_header(path, "NiftiImageIO"))
