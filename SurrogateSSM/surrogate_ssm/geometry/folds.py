"""Triangles that a deformation has turned over, and how to turn them back."""

import numpy as np

from surrogate_ssm.arrays import Bools, Floats
from surrogate_ssm.geometry.graph import neighbour_mean
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.vectors import dot

_MOST_STEPS = 60


def folded(mesh: Mesh, outward: Floats) -> Bools:
    """The triangles that face against their neighbours, or against ``outward``, (v, 3).

    ``outward`` is the normal that the surface ought to have at each vertex.
    """
    facing = (
        dot(mesh.triangle_normals, normals[mesh.triangles].sum(axis=1))
        for normals in (mesh.vertex_normals, outward)
    )
    return np.asarray(np.minimum(*facing) <= 0)


def unfolded(mesh: Mesh, sound: Mesh, outward: Floats) -> Mesh:
    """The mesh with its displacement from ``sound`` smoothed around folds until they are gone.

    New creases, where triangles meet at more than a right angle, are eased as well.
    """
    average, old_creases = neighbour_mean(sound), _creased(sound, 0.3)
    for step in range(_MOST_STEPS):
        faulty = np.zeros(len(mesh.vertices))
        faulty[mesh.triangles[folded(mesh, outward)]] = 1
        faulty[sound.edges[_creased(mesh, 0.0, sound) & ~old_creases]] = 1
        if not faulty.any():
            break
        for _ in range(step // 10):  # a stubborn fold needs room
            faulty = np.maximum(faulty, average @ faulty)
        displacement = mesh.vertices - sound.vertices
        easing = faulty[:, None] * (average @ displacement - displacement) / 2
        mesh = mesh.with_vertices(mesh.vertices + easing)
    return mesh


def _creased(mesh: Mesh, cosine: float, like: Mesh | None = None) -> Bools:
    """The edges across which normals agree less than this; ``like`` lends its known topology."""
    like = like or mesh
    sums = [np.bincount(like.edge_of_half_edge, each.repeat(3)) for each in mesh.triangle_normals.T]
    return np.asarray(
        (like.triangles_per_edge == 2) & (np.sum(np.square(sums), 0) / 2 - 1 < cosine)
    )
