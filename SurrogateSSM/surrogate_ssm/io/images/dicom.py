"""A DICOM series as a volume, with each frame where its own header says that it lies."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from surrogate_ssm.arrays import Floats
from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.vectors import length, unit
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.checks import check_grid, check_size
from surrogate_ssm.io.images.dicom_frames import DamagedFileError, Frame, stored_values
from surrogate_ssm.io.images.dicom_stacks import Stack, chosen_stack, positions_of

UNSEEN = -3024
"""The value of a CT's padding. Nothing real is that far below air, so a fit sees nothing there."""

_LOWEST_REAL = -1100  # HU; below it lies a CT's padding
_WIDEST_GAP = 10.0  # mm that are bridged between unevenly spaced slices


def read_dicom(path: Path, series: str | None = None) -> Volume:
    """A series in a folder tree or a file, in LPS. A tilted gantry shears its grid.

    ``series`` is its number, description or UID. Uneven slices are interpolated linearly.
    """
    with leniently():
        stack, notes = chosen_stack(path, series)
        volume = volume_of(stack, path.absolute().name)
    return replace(volume, warnings=(*notes, *volume.warnings))


def leniently() -> AbstractContextManager[object]:
    """Silence pydicom's warnings on values that break the standard, which may quote a name."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)


def volume_of(stack: Stack, name: str) -> Volume:
    """Read a stack's pixels. Warnings call it by the ``name``."""
    first, read = stack.slices[0], lru_cache(maxsize=2)(stored_values)
    if first.spacing is None or first.directions is None:
        raise InputError("its slices state no Pixel Spacing, so have no size. Export them again.")
    if stack.repeats:
        raise InputError("several of its slices lie at one position. Keep one phase or echo.")

    def section(number: int) -> NDArray[np.float32]:
        frame = stack.slices[number]
        if frame.index >= len(stored := read(frame.file)):
            raise DamagedFileError(frame.file)
        return _rescaled(stored[frame.index], frame)

    plane = unit(first.directions) * first.spacing[:, None]
    return stacked(section, positions_of(stack.slices), plane, name)


def _rescaled(stored: NDArray[Any], frame: Frame) -> NDArray[np.float32]:
    """Padding reaches the edge of its slice. Inside the scan, the same value is a measured one."""
    values = np.asarray(stored * float(frame.slope) + frame.intercept, np.float32)
    if frame.padding and frame.series.modality == "CT":
        marked = (stored >= frame.padding[0]) & (stored <= frame.padding[1])
        if marked.any():
            parts = ndimage.label(np.pad(marked, 1, constant_values=True))[0]
            values[parts[1:-1, 1:-1] == parts[0, 0]] = UNSEEN
    return values


def stacked(
    section: Callable[[int], NDArray[Any]], origins: Floats, plane: Floats, name: str
) -> Volume:
    """Uneven slices are interpolated linearly, with a warning that calls them by ``name``.

    ``section`` gives a slice's values, [j, i], by its number. ``origins``, (n, 3), are the slices'
    first pixels, in order. ``plane``, (2, 3), has the steps from pixel to pixel along i and j.
    """
    heights = np.abs((origins - origins[0]) @ unit(np.cross(*plane)))
    on_line = origins[0] + np.outer(heights / heights[-1], origins[-1] - origins[0])
    if np.abs(origins - on_line).max() > length(plane).min() / 2:
        raise InputError("its slices are shifted against each other. Keep one stack of them.")
    places = _places(heights)
    step = (origins[-1] - origins[0]) / (len(places) - 1)
    grid = check_grid(Affine(np.column_stack([*plane, step]), origins[0]))
    gaps = length(np.diff(origins, axis=0))
    warning = Diagnostic(
        "uneven_slices",
        f"The slices of {name} lie {gaps.min():.3g} to {gaps.max():.3g} mm apart, "
        f"and were interpolated every {length(step):.3g} mm. Check that none is missing.",
    )
    even = np.array_equal(places, np.arange(len(origins)))
    return Volume(_voxels(lru_cache(maxsize=2)(section), places), grid, () if even else (warning,))


def _places(heights: Floats) -> Floats:
    """Evenly spaced slices, as fractional indices into the real ones."""
    gaps, numbers = np.diff(heights), np.arange(len(heights), dtype=float)
    # Headers round positions, some to a tenth of a millimetre.
    rounding = np.clip(0.1, 0.02 * gaps.mean(), 0.2 * gaps.mean())
    if np.abs(heights - numbers * gaps.mean()).max() <= rounding:
        return numbers
    if gaps.max() > _WIDEST_GAP:
        raise InputError(
            f"its slices are unevenly spaced, with a gap of {gaps.max():.1f} mm. "
            "Restore the missing slices, or put each stack in its own folder."
        )
    # The finest spacing that a run of slices keeps: where two runs meet, a gap may be any size.
    kept = gaps[1:][np.abs(np.diff(gaps)) < 0.2 * gaps[1:]]
    finest = np.median(kept[kept < 1.2 * kept.min()]) if len(kept) else np.median(gaps)
    even = np.linspace(0, heights[-1], max(round(heights[-1] / finest), 1) + 1)
    return np.asarray(np.interp(even, heights, numbers).round(3))


def _voxels(section: Callable[[int], NDArray[Any]], places: Floats) -> NDArray[Any]:
    """Stack the slices as int16 for as long as that holds their values, and else as float32."""
    shape = (len(places), *section(0).shape)
    check_size(shape[::-1])
    voxels: NDArray[Any] = np.empty(shape, np.int16)
    for number, place in enumerate(places):
        below, above = section(int(place)), section(int(np.ceil(place)))
        if voxels.dtype == np.int16 and not (_fits_int16(below) and _fits_int16(above)):
            done, voxels = voxels[:number], np.empty(shape, np.float32)
            voxels[:number] = done
        if share := place % 1:
            blend, lowest = (1 - share) * below + share * above, np.minimum(below, above)
            blend = blend.round() if voxels.dtype == np.int16 else blend
            below = np.where(lowest < _LOWEST_REAL, lowest, blend)  # padding is not blended
        voxels[number] = below
    return voxels


def _fits_int16(values: NDArray[Any]) -> bool:
    return bool(np.abs(values).max() < 2**15 and np.array_equal(values, values.round()))
