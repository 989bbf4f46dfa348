"""Telling a label map from a scan, and the structures in it or in TotalSegmentator's folders."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.files import read_layers, read_mask, reading
from surrogate_ssm.io.images.labels import background_of, crisp_labels
from surrogate_ssm.io.shapes import shape_id

_SEGMENTED = re.compile(
    r"(femur|hip|humerus|scapula|clavicula|kidney(_cyst)?|adrenal_gland|autochthon|iliopsoas"
    r"|gluteus_[a-z]+|lung_[a-z_]+|heart_[a-z]+|[a-z_]+_(artery|vein|vena))_(left|right)"
    r"|rib_(left|right)_\d+|vertebrae_[CTLS]\d+|sacrum|sternum|skull|patella|tibia|fibula|ulna"
    r"|radius|(meta)?(tars|carp)al|phalanges_(feet|hand)|liver|spleen|stomach|pancreas|heart"
    r"|(gall|urinary_)bladder|prostate|colon|small_bowel|duodenum|aorta|brain|spinal_cord"
)
_ANY_STRUCTURE = re.compile(r"[a-z_]+")
_WHOLE_RUN = 10  # known masks, beside which any plain name is one too
_SCAN_NAMES = ("ct", "mri", "image")

_GLANCE = 50_000  # voxels
_FAT, _SOME = -30, 0.02  # HU, and the share of a CT that lies below
_FEW_LABELS, _CORTEX_UNSIGNED = 16, 1300


class Structure(NamedTuple):
    """One part of a segmentation. Its ``name`` may be empty, and ``read`` gives its mask."""

    name: str
    label: int | None
    file: Path
    read: Callable[[], Volume]


def scan_or_structures(path: Path) -> Volume | list[Structure]:
    """Read a file as the image that it is, or list its structures if it is a label map."""
    volume, segments = read_layers(path)
    if not segments and _shows_fat_or_air(volume.voxels):
        return volume
    with reading(path):
        voxels, present = (volume.voxels, []) if segments else crisp_labels(volume.voxels)
        if present is None or (len(present) > _FEW_LABELS and present[-1] > _CORTEX_UNSIGNED):
            return volume
        if not (segments or any(present)):
            raise InputError("it is empty: every voxel is 0. Check the segmentation.")
    layers = voxels.reshape(*voxels.shape[:3], -1)

    def mask(layer: int, label: int) -> Volume:
        return replace(volume, voxels=layers[..., layer] == label)

    if segments:
        return [Structure(x.name, x.label, path, partial(mask, x.layer, x.label)) for x in segments]
    background = background_of(voxels) if len(present) > 1 else 0
    labels = [each for each in present if each != background]
    return [Structure("", label, path, partial(mask, 0, label)) for label in labels]


def masks_among(images: Sequence[Path]) -> list[Path]:
    """Pick the masks from one folder's images, if most are named as TotalSegmentator's are."""
    others = [file for file in images if not is_named_as_scan(file)]
    known = [file for file in others if _SEGMENTED.fullmatch(shape_id(file))]
    if len(known) >= _WHOLE_RUN:
        return [x for x in others if x in known or _ANY_STRUCTURE.fullmatch(shape_id(x))]
    return known if 2 * len(known) > len(others) else []


def is_named_as_scan(file: Path) -> bool:
    """Whether it is called as the image that lies in or beside such a folder is."""
    return shape_id(file).casefold() in _SCAN_NAMES


def structure_in(file: Path) -> Structure:
    """Name the structure of a file that is one mask, which may be empty."""

    def mask() -> Volume:
        volume = read_layers(file)[0]
        return read_mask(file) if volume.voxels.any() else volume

    return Structure(shape_id(file), None, file, mask)


def _shows_fat_or_air(voxels: NDArray[Any]) -> bool:
    """A glance settles most CTs, at no cost. Two values are a mask, whatever they are."""
    stride = max(round((voxels.size / _GLANCE) ** (1 / 3)), 1)
    glance = voxels[::stride, ::stride, ::stride]
    return bool(np.mean(glance < _FAT) > _SOME and len(np.unique(glance)) > 2)
