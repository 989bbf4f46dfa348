"""The stamp in the header of each shape that comes from a model, which says what it rests on.

It lies in the file itself, so that it survives copying and renaming.
"""

from __future__ import annotations

import json
import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.disk import unreadable
from surrogate_ssm.io.meshes.files import read_mesh_header
from surrogate_ssm.io.points.files import read_points
from surrogate_ssm.io.suffixes import IMAGE_SUFFIXES, MARKUP_SUFFIXES, MESH_SUFFIXES, suffix_of

if TYPE_CHECKING:
    import SimpleITK as sitk

Basis = Literal["measured", "fitted", "predicted"]
"""A copy of a whole surface; a fit that saw all of its surface; or at least in part a guess."""

UNSEEN = ("predicted", "untrusted")
"""The descriptions of points that a fit placed, and that nobody is known to have seen."""

_STAMP = re.compile(
    r"SurrogateSSM(?!, synthetic)"  # those are the demo's patients, which come from no model
    r"(?:, (?P<basis>measured|fitted|predicted))?(?P<synthetic>, from a synthetic model)?"
    r"(?P<untrusted>, not trusted)?(?:; (?P<record>[\w+/= ]+);)?",
    re.ASCII,
)
_BEFORE_VOXELS = (0, 352)  # compressed bytes in NRRD, and in NIfTI
_IMAGE_HEADER = 4096


@dataclass(frozen=True)
class Stamp:
    """What a model's shape rests on. STL and legacy VTK have no room for the JSON ``record``."""

    basis: Basis
    trusted: bool
    synthetic: bool
    record: Mapping[str, Any] | None = None

    @property
    def comment(self) -> str:
        """Words for people to read, then the record in words that any header can hold."""
        words = ["SurrogateSSM", self.basis]
        words += ["from a synthetic model"] * self.synthetic + ["not trusted"] * (not self.trusted)
        if self.record is None:
            return ", ".join(words)
        packed = b64encode(zlib.compress(json.dumps(self.record).encode())).decode()
        return f"{', '.join(words)}; {' '.join(wrap(packed, 64))};"


def read_stamp(path: Path) -> Stamp | None:
    """Read the stamp of a surface, label map or point list. A file from no model has None."""
    suffix = suffix_of(path) if path.is_file() else ""
    if suffix in MESH_SUFFIXES:
        return parse_stamp(re.sub(r"\r?\ncomment ", " ", read_mesh_header(path)))
    if suffix in IMAGE_SUFFIXES:
        return _of_labels(path)
    points = read_points(path) if suffix in MARKUP_SUFFIXES else []
    marks = {each.description for each in points}.intersection(UNSEEN)
    return Stamp("predicted", "untrusted" not in marks, synthetic=False) if marks else None


def parse_stamp(text: str) -> Stamp | None:
    """Find a stamp in text. No basis means a prediction, and a damaged record means none."""
    if not (found := _STAMP.search(text)):
        return None
    record = None
    with suppress(ValueError, zlib.error):
        record = json.loads(zlib.decompress(b64decode(found["record"] or "")))
    basis: Any = found["basis"] or "predicted"
    return Stamp(basis, not found["untrusted"], bool(found["synthetic"]), record)


def stamped_labels(mask: Volume, stamp: Stamp) -> sitk.Image:
    """Make a label image with the stamp, less its record, and a checksum of the voxels."""
    from surrogate_ssm.geometry.itk import to_itk

    image, words = to_itk(mask), stamp.comment.partition(";")[0]
    image.SetMetaData("ITK_FileNotes", f"{words} {_checksum(mask)}")  # NIfTI takes 79 letters
    return image


def stamp_of_labels(header: str, labels: Callable[[], Volume]) -> Stamp | None:
    """Find the stamp in a header. Once its voxels are corrected, a label map is the user's."""
    stamp = parse_stamp(header)
    return stamp if stamp and _checksum(labels()) in header else None


def write_labels(path: Path, mask: Volume, stamp: Stamp, segment: str = "") -> None:
    """Write the `stamped_labels`. A ``.seg.nrrd`` takes the name of its one ``segment``."""
    import SimpleITK as sitk

    from surrogate_ssm.io.images.itk_files import writing

    image = stamped_labels(mask, stamp)
    for key, value in (_segment_fields(segment, mask) if segment else {}).items():
        image.SetMetaData(key, value)
    with writing(path) as name:
        sitk.WriteImage(image, name, useCompression=True)
    # ITK does not notice when the end of a compressed file finds no room. That end holds the size.
    if int.from_bytes(path.read_bytes()[-4:], "little") - mask.voxels.size not in _BEFORE_VOXELS:
        raise InputError("Cannot write ", path, ": the disk may be full. Choose another place.")


def _segment_fields(name: str, mask: Volume) -> dict[str, str]:
    """What makes a NRRD file a segmentation for Slicer, in its colour for bone."""
    from surrogate_ssm.geometry.masks.morphology import bounds

    box = bounds(mask.voxels)[::-1] if mask.voxels.any() else [slice(0, 0)] * 3
    return {
        "Segment0_ID": name,
        "Segment0_Name": name,
        "Segment0_NameAutoGenerated": "0",
        "Segment0_Color": "0.945098 0.839216 0.568627",
        "Segment0_LabelValue": "1",
        "Segment0_Layer": "0",
        "Segment0_Extent": " ".join(f"{each.start} {each.stop - 1}" for each in box),
        "Segmentation_MasterRepresentation": "Binary labelmap",
        "Segmentation_ContainedRepresentationNames": "Binary labelmap|",
        "Segmentation_ReferenceImageExtentOffset": "0 0 0",
    }


def _of_labels(path: Path) -> Stamp | None:
    from surrogate_ssm.io.images.files import read_volume

    try:
        with path.open("rb") as file:
            start = file.read(_IMAGE_HEADER)
    except OSError as error:
        raise unreadable(path, error) from error
    with suppress(zlib.error):
        start = zlib.decompressobj(31).decompress(start, _IMAGE_HEADER)  # 31: as gzip
    return stamp_of_labels(start.decode("latin-1"), lambda: read_volume(path))


def _checksum(mask: Volume) -> str:
    packed = b"".join(np.packbits(section != 0).tobytes() for section in mask.voxels)
    return f"{zlib.crc32(packed):08x}"
