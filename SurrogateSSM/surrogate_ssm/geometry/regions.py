"""Parts of space, such as where a bone is damaged."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from surrogate_ssm.arrays import Bools, Floats
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.vectors import principal_axes
from surrogate_ssm.geometry.volume import Volume

Region = Callable[[Floats], Bools]
"""Says which LPS points, (..., 3), lie in it."""

_MARGIN = 1.5  # mm. What was painted on a bone ends at its surface, which it is meant to include


@dataclass(frozen=True, eq=False)
class Box:
    """A `Region` of this ``size``, (3,), about the origin of a rigid ``frame``."""

    frame: Affine
    size: Floats

    @classmethod
    def around(cls, points: Floats, margin: float) -> Box:
        """Make the box around some points, along their principal axes, with a margin in mm."""
        axes = principal_axes(points)[1]
        axes = axes * np.linalg.det(axes)
        low, high = (points @ axes).min(axis=0), (points @ axes).max(axis=0)
        return cls(Affine(axes, axes @ (low + high) / 2), high - low + 2 * margin)

    def __call__(self, points: Floats) -> Bools:
        return np.asarray((np.abs(self.frame.inverse()(points)) <= self.size / 2).all(axis=-1))


def nowhere(points: Floats) -> Bools:
    """Mark none of the points: this is the empty `Region`."""
    return np.zeros(points.shape[:-1], bool)


def union(regions: Sequence[Region]) -> Region:
    """Make the region that holds whatever any of these holds."""
    return lambda points: np.any([each(points) for each in (nowhere, *regions)], axis=0)


def masked(mask: Volume) -> Region:
    """A boolean volume's voxels, and what lies within a small margin of them."""
    from scipy.spatial import KDTree

    reach = _MARGIN + float(np.linalg.norm(mask.spacing)) / 2
    tree = KDTree(mask.index_to_lps(np.argwhere(mask.voxels)[:, ::-1] * 1.0), balanced_tree=False)
    return lambda points: np.asarray(tree.query(points, distance_upper_bound=reach)[0] <= reach)
