"""What an image's header must show, in any format, before its voxels are read."""

import math
from collections.abc import Sequence

import numpy as np

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.vectors import unit
from surrogate_ssm.limits import MOST_VOXELS


def check_size(size: Sequence[int], values: int = 1, *, layered: bool = False) -> None:
    """Refuse all but a 3D image with one value in a voxel, or one for each layer."""
    shown = " × ".join(map(str, size))
    if len(size) < 3 or min(size[:3]) < 2:
        raise InputError(f"it is a 2D image ({shown}). Give a 3D image.")
    if math.prod(size[3:]) > 1:
        raise InputError(f"it is a {len(size)}D image ({shown}). Save one of its 3D frames.")
    if values > 1 and not layered:
        raise InputError(
            f"it has {values} values in each voxel, as colour, vector and 4D images do. "
            "Save one of them as a 3D image."
        )
    if math.prod(size) * values > MOST_VOXELS:
        raise InputError(f"it has more than {MOST_VOXELS:,} voxels ({shown}). Crop it.")


def check_grid(grid: Affine) -> Affine:
    """The map from indices to space, if it gives each voxel a place of its own."""
    if not np.isfinite(grid.matrix).all():
        raise InputError("its origin, spacing or axes are NaN or infinite. Export it again.")
    if abs(np.linalg.det(unit(grid.linear.T))) < 1e-3:
        raise InputError("its voxels have no size along some axis. Export it again.")
    return grid


def is_sheared(grid: Affine) -> bool:
    """Whether the axes are not at right angles, as with a tilted gantry."""
    axes = unit(grid.linear.T)
    return not np.allclose(axes @ axes.T, np.eye(3), atol=1e-3)
