"""Choosing a structure in a label map or a Slicer segmentation."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from surrogate_ssm.arrays import Bools
from surrogate_ssm.errors import InputError
from surrogate_ssm.io.images.soft_labels import FEWEST_BLENDS, sharpened

_FEW_LABELS, _MOST_LABELS = 16, 2000


class Segment(NamedTuple):
    """The voxels of one layer of a segmentation that have one value."""

    name: str
    layer: int
    label: int


def segments_in(metadata: Mapping[str, str]) -> list[Segment]:
    """The segments that a header lists. In Slicer's older files each has a layer of its own."""
    return [
        Segment(
            metadata[f"Segment{number}_Name"],
            int(metadata.get(f"Segment{number}_Layer", number)),
            int(metadata.get(f"Segment{number}_LabelValue", 1)),
        )
        for number in takewhile(lambda each: f"Segment{each}_Name" in metadata, count())
    ]


def segment_mask(
    voxels: NDArray[Any], present: Sequence[Segment], labels: Sequence[int], names: Sequence[str]
) -> Bools:
    """The union of segments in voxels, [k, j, i] or [k, j, i, layer]: by name, else by label."""
    advice = f"Choose with --segment from {_listed(repr(each.name) for each in present)}."
    chosen = []
    for name in names:
        if not (found := [each for each in present if each.name == name]):
            raise InputError(f"it has no segment {name!r}. {advice}")
        chosen += found
    for label in () if names else labels:
        found = [each for each in present if each.label == label]
        if len(found) != 1:
            raise InputError(f"{len(found) or 'none'} of its segments have label {label}. {advice}")
        chosen += found
    if not chosen and len(present) > 1:
        raise InputError(f"it has {len(present)} segments. {advice}")
    layers = voxels.reshape(*voxels.shape[:3], -1)
    mask = np.zeros(layers.shape[:3], bool)
    for segment in chosen or present:
        if not (inside := layers[..., segment.layer] == segment.label).any():
            raise InputError(f"its segment {segment.name!r} is empty. {advice}")
        mask |= inside
    return mask


def label_mask(voxels: NDArray[Any], labels: Sequence[int]) -> Bools:
    """The union of labels in voxels, [k, j, i]. With none given, the only one that there is."""
    if voxels.dtype.kind == "f" and np.isnan(voxels.min()):  # how some tools mark the background
        voxels = np.nan_to_num(voxels)
    present = _values_in(voxels)
    may_be_blurred = present is None or len(present) > FEWEST_BLENDS
    if may_be_blurred and (sharp := sharpened(voxels)) is not None:
        voxels, present = sharp, _values_in(sharp)
    if present is None:
        raise InputError(
            "it holds grey levels, not labels. Give a segmentation of this image. "
            "Where scans lie among the shapes, name those by "
            "a pattern such as 'study/*/femur.nii.gz'."
        )
    if not any(present):
        raise InputError("it is empty: every voxel is 0. Check the segmentation.")
    background = _background(voxels) if len(present) > 1 else 0
    choices = [value for value in present if value != background]
    if background and 0 in present and not labels:
        raise InputError(
            f"its border holds {background} and not 0, so its background is in doubt. "
            f"Choose with --label from {_listed(present)}."
        )
    advice = f"Choose with --label from {_listed(choices)}."
    if absent := [label for label in labels if label not in present or label == background == 0]:
        raise InputError(f"it has no label {_listed(absent)}. {advice}")
    if not labels and len(choices) > 1:
        raise InputError(f"it has {len(choices)} labels. {advice} Repeat it for their union.")
    mask = np.zeros(voxels.shape, bool)
    for target, section in zip(mask, voxels, strict=True):
        target[:] = np.isin(section, labels or choices)
    return mask


def _values_in(voxels: NDArray[Any]) -> list[int] | None:
    """None for grey levels. Slice by slice, a large image needs no copy and fails early."""
    values = np.empty(0, voxels.dtype)
    labelled = changes = 0
    for section in voxels:
        inside = section[section != 0]
        values = np.union1d(values, inside)
        if len(values) > _MOST_LABELS or not np.isfinite(values).all() or (values % 1).any():
            return None
        labelled += len(inside)
        changes += int(np.count_nonzero(inside[1:] != inside[:-1]))
    # Labels come in runs, whereas noise makes most grey levels differ from their neighbours.
    if len(values) > _FEW_LABELS and (values[0] < 0 or changes > labelled / 2):
        return None
    return sorted([*map(int, values), *([0] if labelled < voxels.size else [])])


def _background(voxels: NDArray[Any]) -> int:
    """The value that fills most of the image's corners and most of its faces, or else 0."""
    corners = voxels[np.ix_(*[[0, -1]] * 3)]
    faces = np.concatenate([np.moveaxis(voxels, axis, 0)[[0, -1]].ravel() for axis in range(3)])
    value = np.median(corners)
    return int(value) if min(np.mean(corners == value), np.mean(faces == value)) > 0.5 else 0


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
