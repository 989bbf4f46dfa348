"""Image and label map files."""

import math
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from surrogate_ssm.diagnostics import Option
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.itk import from_itk, index_to_lps, to_itk
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.disk import unreadable
from surrogate_ssm.io.images.checks import check_grid, check_size, is_sheared
from surrogate_ssm.io.images.dicom import read_dicom
from surrogate_ssm.io.images.dicom_frames import is_dicom
from surrogate_ssm.io.images.itk_files import (
    calling_itk,
    nrrd_fields,
    nrrd_grid,
    read_header,
    writing,
)
from surrogate_ssm.io.images.labels import Segment, chosen_mask, segments_in
from surrogate_ssm.io.images.nifti import label_names, read_nifti
from surrogate_ssm.io.suffixes import IMAGE_SUFFIXES, suffix_of

_HEADER_BYTES = 65_536
_BEST_COMPRESSION = 1032  # of gzip
_WRITTEN = (".nii", ".nii.gz", ".nrrd", ".mha")  # one file each, so that it is replaced at once


def read_volume(path: Path, series: str | None = None) -> Volume:
    """The 3D image in a file or a DICOM folder, in LPS. Its voxels may be read-only.

    ``series`` chooses among several in DICOM, by number, description or UID.
    """
    with reading(path):
        return read_dicom(path, series) if series else _read(path, layered=False)[0]


def read_volumes(paths: Sequence[Path], series: int | str | Sequence[int | str]) -> list[Volume]:
    """The series go to the DICOM among the paths in turn, or all to one, or one to all."""
    wanted = [*map(str, [series] if isinstance(series, int | str) else series)]
    if not wanted:
        return [*map(read_volume, paths)]
    count = sum(not _is_image_file(path) for path in paths)
    if not count:
        raise InputError(
            Option("series"), " chooses from DICOM. Give its folder with ", Option("image"), "."
        )
    if count > 1 and len(wanted) not in (1, count):
        raise InputError(
            "Give ", Option("series"), f" once, or once for each of the {count} DICOM folders."
        )
    names, volumes = cycle(wanted), []
    for path in paths:
        chosen = [None] if _is_image_file(path) else wanted if count == 1 else [next(names)]
        volumes += [read_volume(path, name) for name in chosen]
    return volumes


def read_mask(path: Path, labels: Sequence[int] = (), segments: Sequence[str] = ()) -> Volume:
    """A boolean volume in LPS: the union of the labels, or of the named segments.

    Where both are given, names serve the files that have them and labels serve the rest. Where
    neither is, the file must hold one segment or one label.
    """
    with reading(path):
        return chosen_mask(*_read(path, layered=True), labels, segments)


def read_layers(path: Path) -> tuple[Volume, list[Segment]]:
    """An image or a label map as it is, and the segments that its header names."""
    with reading(path):
        volume, segments = _read(path, layered=True)
        if suffix_of(path).startswith(".nii"):
            segments = [Segment(name, 0, label) for label, name in label_names(path).items()]
        return volume, segments


def write_volume(path: Path, volume: Volume, *, compress: bool = True) -> None:
    """Write an LPS volume, by default compressed where the format allows. Booleans become bytes."""
    if not path.name.endswith(_WRITTEN):
        raise InputError(
            "Cannot write ", path, f". End its name with one of {', '.join(_WRITTEN)}."
        )
    if suffix_of(path).startswith(".nii") and not suits_nifti(volume):
        raise InputError(
            "Cannot write ",
            path,
            ": the grid is sheared, as by a tilted gantry, "
            "and Slicer would misplace it as NIfTI. Use .nrrd.",
        )
    with writing(path) as name:
        sitk.WriteImage(to_itk(volume), name, useCompression=compress)
        try:  # ITK does not notice if the disk fills as it closes a file
            _read(Path(name), layered=False)
        except (ValueError, EOFError, zlib.error) as error:
            raise RuntimeError("the file is not whole") from error


def suits_nifti(volume: Volume) -> bool:
    """Whether the grid's axes are at right angles."""
    return not is_sheared(volume.index_to_lps)


def _is_image_file(path: Path) -> bool:
    return suffix_of(path) in IMAGE_SUFFIXES and not path.is_dir()


def _read(path: Path, *, layered: bool) -> tuple[Volume, list[Segment]]:
    if not _is_image_file(path):
        if path.is_dir() or is_dicom(path):
            return read_dicom(path), []
        raise InputError(f"it is no image. Give {', '.join(IMAGE_SUFFIXES)} or a DICOM folder.")
    with path.open("rb") as file:
        start = file.read(_HEADER_BYTES)
    suffix = suffix_of(path)
    if suffix.startswith(".nii"):
        return read_nifti(path), []
    is_meta = suffix in (".mha", ".mhd")
    if is_meta and not re.search(rb"NDims\s*=\s*[1-9]\s", start):  # a negative one crashes ITK
        raise InputError("it has no valid MetaImage header. Export it again.")
    header = read_header(path, "MetaImageIO" if is_meta else "NrrdImageIO")
    keys = filter(str.isascii, header.GetMetaDataKeys())  # SimpleITK cannot look up every other
    segments = segments_in({key: header.GetMetaData(key) for key in keys})
    check_size(header.GetSize(), header.GetNumberOfComponents(), layered=layered and bool(segments))
    fields = {} if is_meta else nrrd_fields(start)
    grid = check_grid(nrrd_grid(fields, index_to_lps(header)))
    # ITK fills the memory that a NRRD header claims before it finds that the voxels are missing.
    attached = not is_meta and "datafile" not in fields
    if attached and math.prod(header.GetSize()) > _BEST_COMPRESSION * path.stat().st_size:
        raise InputError("it is far too short for the voxels that it lists. Export it again.")
    image = header.Execute()
    voxels = from_itk(image[:, :, :, 0] if image.GetDimension() == 4 else image).voxels
    return Volume(voxels, grid), segments


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn any failure into one message that names the file."""
    damaged = "it is damaged or cut short. Export it again."
    try:
        with calling_itk(), np.errstate(over="raise", invalid="ignore"):
            yield
    except InputError as error:
        raise InputError(f"Cannot use {path}: ", error.diagnostic) from error
    except MemoryError as error:
        raise InputError(f"Cannot read {path}: it does not fit in memory. Crop it.") from error
    except OSError as error:
        if error.strerror:
            raise unreadable(path, error) from error
        raise InputError(f"Cannot read {path}: {damaged}") from error
    except (RuntimeError, ValueError, ArithmeticError, LookupError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {damaged}") from error
