"""Label maps whose edges were interpolated like an image's, and maps of probability."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from surrogate_ssm.arrays import Bools, Ints
from surrogate_ssm.geometry.masks.morphology import bounds

FEWEST_BLENDS = 3
"""Fewer values between a label and the background may be thin labels of their own."""

_HIGHEST_LABEL = 2**17
_RIPPLE = 0.1  # of a label's value: how far its inside and the background may stray
_RINGING = 0.4  # likewise: how far a spline or a sinc overshoots at an edge
_WIDEST_EDGE = 6  # in voxels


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
    if blends < FEWEST_BLENDS:
        return None
    if np.isin(values[_outline(values > 0)], plateaus).mean() > 0.9:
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
