"""Choosing a structure in a label map, crisp or blurred, or in a Slicer segmentation."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from surrogate_ssm.arrays import Bools, Ints
from surrogate_ssm.diagnostics import Diagnostic, Option
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.masks.morphology import bounds
from surrogate_ssm.geometry.volume import Volume

_FEW_LABELS, _MOST_LABELS = 16, 2000

FEWEST_BLENDS = 3
"""Fewer values between a label and the background may be thin labels of their own."""

_HIGHEST_LABEL = 2**17
_RIPPLE = 0.1  # of a label's value: how far its inside and the background may stray
_RINGING = 0.4  # likewise: how far a spline or a sinc overshoots at an edge
_WIDEST_EDGE = 6  # in voxels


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


def chosen_mask(
    volume: Volume, present: Sequence[Segment], labels: Sequence[int], segments: Sequence[str]
) -> Volume:
    """Make the mask of what is chosen in a label map that has the ``present`` segments."""
    if present:
        mask = segment_mask(volume.voxels, present, labels, segments)
    elif segments and not labels:
        raise InputError(
            "it has no named segments. Choose with ",
            Option("labels"),
            ", not ",
            Option("segments"),
            ".",
        )
    else:
        mask = label_mask(volume.voxels, labels)
    return Volume(mask, volume.index_to_lps, volume.warnings)


def segment_mask(
    voxels: NDArray[Any], present: Sequence[Segment], labels: Sequence[int], names: Sequence[str]
) -> Bools:
    """The union of segments in voxels, [k, j, i] or [k, j, i, layer]: by name, else by label."""
    advice = _choose("segments", (repr(each.name) for each in present))
    chosen = []
    for name in names:
        if not (found := [each for each in present if each.name == name]):
            raise InputError(f"it has no segment {name!r}. ", advice)
        chosen += found
    for label in () if names else labels:
        found = [each for each in present if each.label == label]
        if len(found) != 1:
            raise InputError(f"{len(found) or 'none'} of its segments have label {label}. ", advice)
        chosen += found
    if not chosen and len(present) > 1:
        raise InputError(f"it has {len(present)} segments. ", advice)
    layers = voxels.reshape(*voxels.shape[:3], -1)
    mask = np.zeros(layers.shape[:3], bool)
    for segment in chosen or present:
        if not (inside := layers[..., segment.layer] == segment.label).any():
            raise InputError(f"its segment {segment.name!r} is empty. ", advice)
        mask |= inside
    return mask


def label_mask(voxels: NDArray[Any], labels: Sequence[int]) -> Bools:
    """The union of labels in voxels, [k, j, i]. With none given, the only one that there is."""
    voxels, present = crisp_labels(voxels)
    if present is None:
        raise InputError(
            "it holds grey levels, not labels. Give a segmentation of this image. "
            "Where scans lie among the shapes, name those by "
            "a pattern such as 'study/*/femur.nii.gz'."
        )
    if not any(present):
        raise InputError("it is empty: every voxel is 0. Check the segmentation.")
    background = background_of(voxels) if len(present) > 1 else 0
    choices = [value for value in present if value != background]
    if background and 0 in present and not labels:
        raise InputError(
            f"its border holds {background} and not 0, so its background is in doubt. ",
            _choose("labels", present),
        )
    advice = _choose("labels", choices)
    if absent := [label for label in labels if label not in present or label == background == 0]:
        raise InputError(f"it has no label {_listed(absent)}. ", advice)
    if not labels and len(choices) > 1:
        raise InputError(f"it has {len(choices)} labels. ", advice, " Several give their union.")
    mask = np.zeros(voxels.shape, bool)
    for target, section in zip(mask, voxels, strict=True):
        target[:] = np.isin(section, labels or choices)
    return mask


def crisp_labels(voxels: NDArray[Any]) -> tuple[NDArray[Any], list[int] | None]:
    """The voxels with any blur undone, and their values, which are None for grey levels."""
    if voxels.dtype.kind == "f" and np.isnan(voxels.min()):  # how some tools mark the background
        voxels = np.nan_to_num(voxels)
    present = _values_in(voxels)
    may_be_blurred = present is None or len(present) > FEWEST_BLENDS or present == [0, 1, 2]
    if may_be_blurred and (sharp := sharpened(voxels)) is not None:
        return sharp, _values_in(sharp)
    return voxels, present


def _values_in(voxels: NDArray[Any]) -> list[int] | None:
    """List the labels, or give None for grey levels. Slice by slice, an image needs no copy."""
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


def background_of(voxels: NDArray[Any]) -> int:
    """The value that fills most of the image's corners and most of its faces, or else 0."""
    corners = voxels[np.ix_(*[[0, -1]] * 3)]
    faces = np.concatenate([np.moveaxis(voxels, axis, 0)[[0, -1]].ravel() for axis in range(3)])
    value = np.median(corners)
    return int(value) if min(np.mean(corners == value), np.mean(faces == value)) > 0.5 else 0


def _choose(option: str, choices: Iterable[object]) -> Diagnostic:
    return Diagnostic("choice_needed", "Choose with ", Option(option), f" from {_listed(choices)}.")


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def sharpened(voxels: NDArray[Any]) -> NDArray[Any] | None:
    """The labels that were blurred into these voxels, each cut off at half of its value.

    None if the voxels are no such blur: crisp labels, or an image's grey levels.
    """
    low, high = float(voxels.min()), float(voxels.max())
    if not (0.5 < high < _HIGHEST_LABEL and low >= -_RINGING * high):
        return None
    box = bounds(np.array([section > 0.01 for section in voxels]), margin=1)
    values = voxels[box]
    plateaus, blends = _plateaus_and_blends(values, round(high))
    small = plateaus.tolist() == [blends + 1] == [high]  # a 2 or a 3 has no room for more blends
    if blends < FEWEST_BLENDS and not small:
        return None
    if np.isin(values[_outline(values > 0)], plateaus).mean() > (0.5 if small else 0.9):
        return None  # the outline is crisp, so the blends are thin labels
    plateaus = np.setdiff1d(plateaus, _terraces(values, plateaus))
    if len(plateaus) > 1:
        levels = np.where(np.isin(values, plateaus), values, 0)
    else:  # a spline's ripples, or probabilities, may leave nothing exactly flat
        level = round(float(plateaus[0] if len(plateaus) else np.median(values[values > high / 2])))
        if high > (1 + _RINGING) * level:
            return None
        plateaus = np.array([level])
        levels = (np.abs(values / np.float32(level) - 1) <= _RIPPLE) * np.float32(level)
    levels = _spread(levels)
    if np.mean(levels[values > _RIPPLE * plateaus.min()] > 0) < 0.95:
        return None  # the values between do not keep to the edges
    levels[levels == 0] = plateaus.max()
    labels = np.zeros(voxels.shape, np.min_scalar_type(plateaus.max()))
    if small:  # so few steps leave a whole layer at about half, which its neighbours must decide
        values = ndimage.gaussian_filter(values, 0.4, output=np.float32).round(2)
    labels[box] = np.where(values >= levels / np.float32(2), levels, 0)
    return labels


def _plateaus_and_blends(voxels: NDArray[Any], highest: int) -> tuple[Ints, int]:
    """The whole values that fill regions, and the number of those that lie on slopes instead."""
    flats, slopes = np.zeros((2, highest + 1), int)
    fractions = 0
    for below, section, above in zip(voxels, voxels[1:], voxels[2:], strict=False):
        middle = section[1:-1, 1:-1]
        flat, sloping = middle > 0, np.zeros(middle.shape, bool)
        for one, other in (
            (below[1:-1, 1:-1], above[1:-1, 1:-1]),
            (section[:-2, 1:-1], section[2:, 1:-1]),
            (section[1:-1, :-2], section[1:-1, 2:]),
        ):
            flat &= (one == middle) & (other == middle)
            sloping |= (np.minimum(one, other) < middle) & (middle < np.maximum(one, other))
        on_flat, on_slope = middle[flat], middle[sloping & (middle > 0)]
        for counts, values in ((flats, on_flat), (slopes, on_slope)):
            counts += np.bincount(values[values % 1 == 0].astype(int), minlength=len(counts))
        fractions += int(np.count_nonzero(on_slope % 1))
    is_plateau = flats > slopes
    return np.flatnonzero(is_plateau), fractions + int(np.count_nonzero(slopes[~is_plateau]))


def _outline(mask: Bools) -> Bools:
    return np.asarray(mask & ~ndimage.binary_erosion(mask))


def _terraces(voxels: NDArray[Any], plateaus: Ints) -> list[int]:
    """The plateaus that wrap the next higher one, as a filter's rounding leaves them."""
    terraces = []
    for value in np.intersect1d(plateaus, plateaus - 1).tolist():
        around = voxels[bounds(voxels == value + 1, margin=1)]
        inside = around == value + 1
        if np.mean(around[ndimage.binary_dilation(inside) & ~inside] == value) > 0.5:
            terraces.append(value)
    return terraces


def _spread(levels: NDArray[Any]) -> NDArray[Any]:
    """The flat inside of each label, grown outward over the width of an edge."""
    cross = ndimage.generate_binary_structure(3, 1)
    lowest, highest = (
        each(levels, footprint=cross) for each in (ndimage.minimum_filter, ndimage.maximum_filter)
    )
    levels = np.where(lowest == highest, levels, 0)
    for _ in range(_WIDEST_EDGE):
        levels = np.where(levels > 0, levels, ndimage.maximum_filter(levels, 3))
    return levels
