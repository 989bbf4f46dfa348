"""Morphology on boolean arrays."""

import numpy as np
from scipy import ndimage

from surrogate_ssm.arrays import Bools, Floats
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.volume import Volume


def bounds(mask: Bools, margin: int = 0) -> tuple[slice, ...]:
    """The box around the true elements, of which there must be one."""
    axes = set(range(mask.ndim))
    used = (np.flatnonzero(mask.any(axis=tuple(axes - {axis}))) for axis in range(mask.ndim))
    return tuple(slice(max(each[0] - margin, 0), each[-1] + 1 + margin) for each in used)


def cropped(mask: Volume) -> Volume:
    """A copy of the box around the mask, with one empty layer wherever the image has room."""
    box = bounds(mask.voxels, margin=1)
    corner = np.array([side.start for side in box[::-1]], float)
    return Volume(mask.voxels[box].astype(bool), mask.index_to_lps @ Affine(translation=corner))


def filled(mask: Bools) -> Bools:
    """``binary_fill_holes`` in one pass, rather than one for each layer of background."""
    background = ndimage.label(np.pad(~mask, 1, constant_values=True))[0]
    return np.asarray(background[(slice(1, -1),) * mask.ndim] != background.flat[0])


def without_cavities(mask: Volume) -> Volume:
    """The mask cropped, without cavities, even those that the edge of the image cuts open."""
    mask = cropped(mask)
    for axis in range(3):
        faces = np.moveaxis(mask.voxels, axis, 0)
        faces[0], faces[-1] = filled(faces[0]), filled(faces[-1])
    return Volume(filled(mask.voxels), mask.index_to_lps)


def depth_in_slice(section: Bools, spacing: Floats, reach: float) -> Floats:
    """Millimetres inside the outline of a 2D mask, negative outside, limited to ``reach``."""
    depth = np.full(section.shape, -reach, np.float32)
    if section.any():
        box = bounds(section, margin=int(reach / spacing.min()) + 1)
        inside = section[box]
        across = sum(ndimage.distance_transform_edt(side, spacing) for side in (inside, ~inside))
        depth[box] = np.where(inside, 1, -1) * np.minimum(across - spacing.min() / 2, reach)
    return depth
