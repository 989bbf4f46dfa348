"""Flat faces that a field of view or a saw has left on a surface. They are not anatomy."""

import numpy as np

from surrogate_ssm.arrays import Bools
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.sampling import sample_surface
from surrogate_ssm.geometry.vectors import dot, unit

# Lengths are shares of the whole organ's size, the square root of its area: 250 mm for a femur.
_FLATNESS = 0.0012
_LEAST_WIDTH = 0.016  # the standard deviation across the face's narrower way
_ROUNDED_EDGE = 0.008  # smoothing bends this much of the wall towards the face
_PARALLEL = np.cos(np.radians(6))
_SAMPLES, _CANDIDATES, _MOST_CUTS = 6000, 600, 8


def cut_faces(piece: Mesh, size: float) -> Bools:
    """The triangles on and beside wide planes that have all of a connected piece behind them."""
    anchors, triangles = sample_surface(piece, _SAMPLES)
    points, normals = anchors.on(piece.vertices), unit(anchors.on(piece.vertex_normals))
    normals = np.where(
        piece.triangle_areas[triangles, None] > (_LEAST_WIDTH * size) ** 2,
        piece.triangle_normals[triangles],
        normals,
    )
    some = slice(None, None, _SAMPLES // _CANDIDATES)
    heights = normals[some] @ points.T - dot(normals[some], points[some])[:, None]
    level = (np.abs(heights) < _FLATNESS * size) & (normals[some] @ normals.T > _PARALLEL)

    cut = np.zeros(len(piece.triangles), bool)
    for _ in range(_MOST_CUTS):
        face = level[level.sum(axis=1).argmax()].copy()
        if face.sum() * piece.area / _SAMPLES < 2 * np.pi * (_LEAST_WIDTH * size) ** 2:
            break
        level[:, face] = False
        variances, axes = np.linalg.eigh(np.cov(points[face].T))
        normal = axes[:, 0] * np.sign(axes[:, 0] @ normals[face].mean(axis=0))
        above = (piece.corners - points[face].mean(axis=0)) @ normal
        flat = (
            variances[0] < (_FLATNESS * size / 3) ** 2 and variances[1] > (_LEAST_WIDTH * size) ** 2
        )
        if flat and above.max() < _ROUNDED_EDGE * size / 2:
            cut |= above.min(axis=1) > -_ROUNDED_EDGE * size
    return cut
