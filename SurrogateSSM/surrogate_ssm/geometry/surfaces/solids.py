"""Closing, refining and subtracting surfaces, so that they can be printed."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.masks.labelmap import rasterise, surface_of
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.graph import components
from surrogate_ssm.geometry.vectors import means_by
from surrogate_ssm.geometry.volume import Volume

_MOST_VOXELS = 6e6
_FINEST = 1.5e-3  # square roots of the area: 0.4 mm on a femur
_THINNEST = 4e-3  # likewise: half the thickness of a skin that is only the error of a fit


def capped(mesh: Mesh) -> Mesh:
    """Close each rim of a surface with a fan of triangles about its middle."""
    rim = mesh.rim_edges
    if not len(rim):
        return mesh
    loop = np.unique(components(len(mesh.vertices), *rim.T)[rim[:, 0]], return_inverse=True)[1]
    middles = means_by(loop, mesh.vertices[rim[:, 0]])
    fans = np.column_stack([rim[:, ::-1], len(mesh.vertices) + loop])
    return Mesh(np.vstack([mesh.vertices, middles]), np.vstack([mesh.triangles, fans]))


def subdivided(mesh: Mesh) -> Mesh:
    """Each triangle as four. The new vertices follow the old, and bulge as the normals suggest."""
    (start, end), (one, other) = mesh.vertices[mesh.edges.T], mesh.vertex_normals[mesh.edges.T]
    rises = [
        np.sum((end - start) * normal, axis=1, keepdims=True) * normal for normal in (other, one)
    ]
    middles = (start + end) / 2 + (rises[0] - rises[1]) / 8
    a, b, c = mesh.triangles.T
    ab, bc, ca = len(mesh.vertices) + mesh.edge_of_half_edge.reshape(-1, 3).T
    triangles = np.hstack([[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]).T
    return Mesh(np.vstack([mesh.vertices, middles]), triangles)


def difference(whole: Mesh, parts: Sequence[Mesh], around: Floats) -> Mesh | None:
    """The closed surface of what a solid has and its parts lack, near some points, (n, 3)."""
    size = np.sqrt(whole.area)
    low, high = around.min(axis=0) - 0.06 * size, around.max(axis=0) + 0.06 * size
    pitch = max(_FINEST * size, np.cbrt(np.prod(high - low) / _MOST_VOXELS))
    shape = ((high - low) / pitch).astype(int)[::-1] + 1
    grid = Volume(np.zeros(shape, np.uint8), Affine(pitch * np.eye(3), low))
    left = rasterise(whole, grid).voxels > 0
    for part in parts:
        left &= rasterise(part, grid).voxels == 0
    steps = max(round(_THINNEST * size / pitch), 1)
    core = ndimage.binary_erosion(left, iterations=steps)
    if not core.any():
        return None
    solid = ndimage.binary_dilation(core, iterations=3 * steps, mask=left)
    return surface_of(Volume(solid, grid.index_to_lps))
