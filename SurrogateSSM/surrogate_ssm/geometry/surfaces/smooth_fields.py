"""A low-rank basis for smooth deformations of a surface."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.sampling import spread_distinct

_INDUCING_POINTS = 600


def smooth_fields(
    mesh: Mesh, scales: Sequence[tuple[float, float]], rank: int, stretch: float = 0.0
) -> Floats:
    """The leading eigenfunctions, (v, at most rank), of a Gaussian process on the vertices.

    Each is scaled by its standard deviation, so that its coefficient is a standard normal. The
    kernel is a sum of Gaussians, one per (width, amplitude) in millimetres, plus an affine part
    whose strain has the standard deviation ``stretch``. This is Nyström's approximation.
    """
    points = mesh.vertices - mesh.vertices.mean(axis=0)
    weights = mesh.vertex_areas if mesh.is_surface else np.ones(len(points))
    inducing = points[spread_distinct(points, weights, _INDUCING_POINTS)]

    def kernel(at: Floats) -> Floats:
        squared = cdist(at, inducing, "sqeuclidean")
        total: Floats = stretch**2 * (at @ inducing.T + np.sum(inducing.var(axis=0)))
        for width, amplitude in scales:
            total += amplitude**2 * np.exp(squared / (-2 * width**2))
        return total

    values, vectors = eigh(kernel(inducing))
    leading = np.flatnonzero(values > 1e-12 * values[-1])[::-1][:rank]
    extension = vectors[:, leading] / np.sqrt(values[leading])
    blocks = np.array_split(points, 1 + len(points) // 4096)
    return np.vstack([kernel(block) @ extension for block in blocks])
