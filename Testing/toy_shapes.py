"""Shapes whose answers are known, and models of them that take milliseconds to build."""

from functools import partial

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from surrogate_ssm.correspondence.shape_set import ShapeSource
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.workflows.building.build import build_from


def hull(points):
    """The convex hull of points around the origin, facing outward."""
    triangles = ConvexHull(points).simplices.astype(np.int64)
    inward = np.linalg.det(points[triangles]) < 0
    triangles[inward] = triangles[inward, ::-1]
    return Mesh(points, triangles)


def sphere(radius=1.0, vertices=500):
    """About the origin; the first and last vertices are the poles."""
    z = np.linspace(1, -1, vertices)
    around = np.arange(vertices) * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - z**2)
    return hull(radius * np.column_stack([ring * np.cos(around), ring * np.sin(around), z]))


def box(x, y, z):
    """About the origin, with sides of these lengths."""
    return hull((np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * [x, y, z])


def pebble(width=20.0, depth=30.0, height=50.0, bend=0.0, vertices=120):
    """A twisted, tapering ellipsoid that is unlike its mirror image; the sizes are its radii."""
    ball = sphere(1, vertices)
    x, y, z = ball.vertices.T
    x, y = x * (1 + 0.3 * z) + 0.4 * y**2, y + 0.6 * x * z
    return ball.with_vertices(
        np.column_stack([width * x + bend * (1 - z**2), depth * y, height * z])
    )


def pebbles(count, seed=0, vertices=120):
    """Pebbles in correspondence and in one pose, which vary in four ways."""
    sizes = np.random.default_rng(seed).normal([20, 30, 50, 0], [1.5, 2, 4, 2], (count, 4))
    return [pebble(*each, vertices=vertices) for each in sizes]


def motion(seed):
    """A random rigid motion."""
    rng = np.random.default_rng(seed)
    return Affine(Rotation.from_quat(rng.normal(size=4)).as_matrix(), rng.normal(0, 50, 3))


def shuffled(mesh, seed=0):
    """The same surface with its vertices in another order."""
    order = np.random.default_rng(seed).permutation(len(mesh.vertices))
    return Mesh(mesh.vertices[order], order.argsort()[mesh.triangles])


def sources(meshes, ids=None):
    """By default their IDs are p000, p001..."""
    ids = ids or [f"p{index:03}" for index in range(len(meshes))]
    return [
        ShapeSource(name, partial(Mesh, mesh.vertices, mesh.triangles, mesh.voxel), name)
        for name, mesh in zip(ids, meshes, strict=True)
    ]


def model_of(meshes, ids=None, **options):
    """A model of meshes, with the options of `build_from`."""
    return build_from(sources(meshes, ids), **options)
