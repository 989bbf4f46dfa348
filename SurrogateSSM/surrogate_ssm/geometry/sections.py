"""Where a surface cuts a plane."""

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.mesh import Mesh


def outline(mesh: Mesh, origin: Floats, normal: Floats) -> Floats:
    """The line segments, (n, 2, 3), along which the triangles cross the plane."""
    heights = (mesh.vertices - origin) @ normal
    above = heights[mesh.half_edges] > 0
    start, end = mesh.half_edges[above[:, 0] != above[:, 1]].T  # two for each crossing triangle
    share = (heights[start] / (heights[start] - heights[end]))[:, None]
    crossings = (1 - share) * mesh.vertices[start] + share * mesh.vertices[end]
    return np.asarray(crossings.reshape(-1, 2, 3))
