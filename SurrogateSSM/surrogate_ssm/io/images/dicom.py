"""A DICOM series as a volume, with each frame where its own header says that it lies."""

import warnings
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.vectors import unit
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.dicom_frames import DamagedFileError, Frame, stored_values
from surrogate_ssm.io.images.dicom_stacks import Stack, chosen_stack, positions_of
from surrogate_ssm.io.images.slices import stacked

UNSEEN = -3024
"""The value of a CT's padding. Nothing real is that far below air, so a fit sees nothing there."""


def read_dicom(path: Path, series: str | None = None) -> Volume:
    """A series in a folder tree or a file, in LPS. A tilted gantry shears its grid.

    ``series`` is its number, description or UID. Uneven slices are interpolated linearly.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # pydicom's, on values that break the standard
        stack, notes = chosen_stack(path, series)
        volume = _volume(stack, path.absolute().name)
    return replace(volume, warnings=(*notes, *volume.warnings))


def _volume(stack: Stack, name: str) -> Volume:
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
