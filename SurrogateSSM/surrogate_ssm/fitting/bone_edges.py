"""The outer surface of bone in CT, recognised without training images."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d

from surrogate_ssm.arrays import Floats, Ints
from surrogate_ssm.fitting.scan import Scan
from surrogate_ssm.geometry.mesh import Mesh

_FAT = -100.0  # Hounsfield units; air counts as this, so that its edges do not
# Denser cortex counts as this. Its edge then lies near 450 and not at half its own height, which
# is nearer to where the usual thresholds, and so the training surfaces, put it.
_SOLID_BONE = 900.0
_FAINT_BONE = (60.0, 160.0)  # from none to full credit for what lies inside an edge
_JOINT_SPACE = (150.0, 700.0)  # from full to no credit for what lies outside it
_CLEAR_SLOPE = 60.0  # Hounsfield units per mm
_SHARPENING = 0.4
_FINE_VOXEL = 1.0  # mm; smaller ones need none
_METAL = 2800.0
_METAL_DEPTHS = np.arange(-2.0, 20.0)  # mm
_NEAR, _NEIGHBOUR = 3.0, 8.0  # mm


class BoneEdges:
    """Bone ends where density falls outward, from bone to soft tissue.

    The cortex's inner wall and the near side of a socket or tibia rise outward, so they do not
    count. The far side of a neighbour's cortex does fall, but into spongy bone and just beyond the
    true edge, and both count against it.
    """

    unit = 1.0

    def __init__(self, scan: Scan) -> None:
        self.scan = scan

    def scores(self, mesh: Mesh, vertices: Ints, offsets: Floats) -> Floats:
        """From 0 to 1, for each of these vertices at each offset along its normal."""
        step = offsets[1] - offsets[0]
        near, neighbour = round(_NEAR / step), round(_NEIGHBOUR / step)
        along = offsets[0] + step * np.arange(-near, len(offsets) + near)
        points, normals = mesh.vertices[vertices], mesh.vertex_normals[vertices]
        density = self.scan.sample(points[:, None] + along[:, None] * normals[:, None]).clip(_FAT)
        density = _sharpened(density, step, self.scan.resolution(points, normals))
        density = density.clip(_FAT, _SOLID_BONE)

        fall = np.maximum(-gaussian_filter1d(density, 0.6, order=1, mode="nearest") / step, 0)
        inside = maximum_filter1d(density, near + 1, origin=near // 2)
        outside = minimum_filter1d(density, near + 1, origin=-((near + 1) // 2))
        steepest = np.maximum(maximum_filter1d(fall, near | 1), 1e-6)
        scores = fall / (steepest + _CLEAR_SLOPE)  # peaks where the slope does, however strong
        scores *= np.interp(inside, _FAINT_BONE, (0, 1)) * np.interp(outside, _JOINT_SPACE, (1, 0))

        width = neighbour - near + 1
        earlier = maximum_filter1d(scores, width, origin=(width - 1) // 2, mode="constant")
        return np.asarray(scores[:, near:-near] * (1 - 0.7 * earlier[:, : -2 * near]))

    def holds_metal(self, points: Floats, normals: Floats) -> bool:
        """Whether anything far denser than bone lies on or under these points of a surface."""
        probes = points[:, None] - _METAL_DEPTHS[:, None] * normals[:, None]
        return bool(
            np.count_nonzero(self.scan.sample(probes) > _METAL) > 1e-3 * probes[..., 0].size
        )


def _sharpened(profiles: Floats, step: float, voxels: Floats) -> Floats:
    """Large voxels smear a thin cortex outward and fill a joint space. This undoes some of that."""
    columns, shifts = np.arange(profiles.shape[1]), np.rint(voxels / step).astype(int)[:, None]
    before, after = (
        np.take_along_axis(profiles, (columns + shift).clip(0, columns[-1]), axis=1)
        for shift in (-shifts, shifts)
    )
    gain = _SHARPENING * (1 - (_FINE_VOXEL / voxels) ** 2).clip(0)
    return np.asarray(profiles + gain[:, None] * (2 * profiles - before - after))
