"""The frames in DICOM files: where each lies, and its pixels.

A file of one slice and an enhanced file of many give frames of the same kind.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from pydicom import Dataset, dcmread
from pydicom.uid import UID, ExplicitVRLittleEndian, ImplicitVRLittleEndian

from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.itk import from_itk
from surrogate_ssm.io.images.itk_files import read_header
from surrogate_ssm.limits import MOST_VOXELS

_NO_SCANS = ("SEG", "RTDOSE")
_PHASES = ("AcquisitionNumber", "TemporalPositionIdentifier", "EchoNumbers", "TriggerTime")
_FRAME_PHASES = ("FrameAcquisitionNumber", "TemporalPositionIndex", "StackID")
_SESSION = ("PatientID", "StudyInstanceUID", "FrameOfReferenceUID")
_FOR_DECODING = {
    *("SOPClassUID", "SOPInstanceUID", "SamplesPerPixel", "NumberOfFrames", "Rows", "Columns"),
    *("BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation", "PixelData"),
}


class DamagedFileError(InputError):
    """A file of a series that cannot be read."""

    def __init__(self, file: Path) -> None:
        super().__init__(
            f"its file {file.name} is damaged or cut short. Copy it again, or remove it."
        )


@dataclass(frozen=True)
class Series:
    """The UID, number, modality and description by which a person knows a series."""

    uid: str
    number: str
    modality: str
    description: str


@dataclass(frozen=True, eq=False)
class Frame:
    """One 2D image, the ``index``-th of its file, whose instance has the ``uid``.

    ``position`` is that of its first pixel, in LPS. ``directions``, (2, 3), and ``spacing`` are
    along i and j. A header may lack any of the three. ``phase`` tells apart the frames that lie at
    one position, and ``padding`` is the range of stored values that mean "outside the scan".
    ``session`` holds the IDs of its patient, study and frame of reference.
    """

    file: Path
    index: int
    uid: str
    series: Series
    size: tuple[int, int]
    position: Floats | None
    directions: Floats | None
    spacing: Floats | None
    slope: float
    intercept: float
    padding: tuple[int, int] | None
    phase: tuple[float, ...]
    is_scan: bool
    session: tuple[str, ...]


def is_dicom(file: Path) -> bool:
    """Tell DICOM by its first bytes. Old files have no preamble, and start with group 2 or 8."""
    with file.open("rb") as stream:
        start = stream.read(132)
    return start[128:] == b"DICM" or start[:2] in (b"\2\0", b"\x08\0")


def frames_in(file: Path) -> list[Frame]:
    """Read the headers of a file's frames. A report or other object that is no image has none."""
    try:
        header = dcmread(file, stop_before_pixels=True, force=True)
        if "Rows" in header:
            return [*_frames(file, header)]
        kind = UID(header.file_meta.get("MediaStorageSOPClassUID") or header.SOPClassUID)
    except MemoryError:
        raise
    except Exception as error:  # pydicom fails in many ways on bytes that are not what they claim
        raise DamagedFileError(file) from error
    if "Image Storage" in kind.name or not len(header):
        raise DamagedFileError(file)
    return []


def stored_values(file: Path) -> NDArray[Any]:
    """The pixels of a file's frames, [frame, j, i], before any rescaling."""
    try:
        data = dcmread(file, force=True)
        plain = (ExplicitVRLittleEndian, ImplicitVRLittleEndian)
        is_plain = data.file_meta.get("TransferSyntaxUID") in plain
        pixels = data.pixel_array if is_plain else _decoded_by_itk(data)
        spare = 8 * pixels.itemsize - data.BitsStored if pixels.dtype.kind in "iu" else 0
        pixels = pixels.reshape(-1, data.Rows, data.Columns)
        if spare:  # those bits may hold an overlay, and lack the sign
            pixels = np.require(pixels, requirements="W")
            pixels <<= spare
            pixels >>= spare
        return pixels
    except MemoryError:
        raise
    except Exception as error:  # likewise
        raise DamagedFileError(file) from error


def _decoded_by_itk(data: Dataset) -> NDArray[Any]:
    """pydicom lacks decoders. ITK gets the pixels alone, so that it neither rescales nor judges."""
    for tag in {*data.keys()} - {data[name].tag for name in _FOR_DECODING if name in data}:
        del data[tag]
    data.PhotometricInterpretation = "MONOCHROME2"
    with TemporaryDirectory() as folder:
        data.save_as(path := Path(folder, "pixels.dcm"))
        image: sitk.Image = read_header(path, "GDCMImageIO").Execute()
    return from_itk(image).voxels


def _frames(file: Path, header: Dataset) -> Iterator[Frame]:
    series = Series(
        *(
            " ".join(str(header.get(name) or "").split())
            for name in ("SeriesInstanceUID", "SeriesNumber", "Modality", "SeriesDescription")
        )
    )
    size, count = (int(header.Columns), int(header.Rows)), int(header.get("NumberOfFrames") or 1)
    if count > 2**16 or count * size[0] * size[1] > MOST_VOXELS:
        raise ValueError("more frames than any scan has")
    shared = header.get("SharedFunctionalGroupsSequence") or [Dataset()]
    each = header.get("PerFrameFunctionalGroupsSequence")
    is_scan = (
        header.get("PhotometricInterpretation", "MONOCHROME2").startswith("MONOCHROME")
        and series.modality not in _NO_SCANS
        and "LOCALIZER" not in (header.get("ImageType") or ())
    )
    for index in range(count):
        own = _Attributes(header, shared[0], *([each[index]] if each else []))
        position = own.numbers("PlanePositionSequence", "ImagePositionPatient", 3)
        directions = own.numbers("PlaneOrientationSequence", "ImageOrientationPatient", 6)
        spacing = own.numbers("PixelMeasuresSequence", "PixelSpacing", 2)
        if index and not each and position is not None and directions is not None:
            step = own.number("PixelMeasuresSequence", "SpacingBetweenSlices", 0)
            position = position + index * step * np.cross(directions[:3], directions[3:])
        yield Frame(
            file,
            index,
            str(header.get("SOPInstanceUID") or file),
            series,
            size,
            position,
            None if directions is None else directions.reshape(2, 3),
            spacing[::-1] if spacing is not None and spacing.min() > 0 else None,
            own.number("PixelValueTransformationSequence", "RescaleSlope", 1) or 1,
            own.number("PixelValueTransformationSequence", "RescaleIntercept", 0),
            _padding(header),
            tuple(own.number("FrameContentSequence", name, 0) for name in _PHASES + _FRAME_PHASES),
            is_scan,
            tuple(str(header.get(name) or "") for name in _SESSION),
        )


def _padding(header: Dataset) -> tuple[int, int] | None:
    """A header may give the values with a sign where the pixels have none, or the reverse."""
    ends = [header.get(name) for name in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    span = 2 ** int(header.BitsStored)
    lowest = -span // 2 if header.PixelRepresentation else 0
    values = [(each - lowest) % span + lowest for each in ends if isinstance(each, int)]
    return (min(values), max(values)) if values else None


class _Attributes:
    """A frame's attributes: from its functional groups, the shared ones, or the file's header."""

    def __init__(self, header: Dataset, *groups: Dataset) -> None:
        self._header, self._groups = header, groups[::-1]

    def numbers(self, macro: str, name: str, count: int) -> Floats | None:
        items = [item for group in self._groups for item in group.get(macro) or ()]
        stated = (each.get(name) for each in (*items, self._header))
        try:
            values = np.array(next(each for each in stated if each is not None), float)
        except (StopIteration, ValueError):
            return None
        return values.ravel() if values.size == count and np.isfinite(values).all() else None

    def number(self, macro: str, name: str, default: float) -> float:
        return default if (values := self.numbers(macro, name, 1)) is None else float(values[0])
