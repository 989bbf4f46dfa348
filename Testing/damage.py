"""Ways to damage a bone."""

import numpy as np
from scipy.spatial.transform import Rotation

from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.cuts.faces import Plane
from surrogate_ssm.geometry.cuts.stumps import severed
from surrogate_ssm.geometry.masks.labelmap import rasterise, surface_of
from surrogate_ssm.geometry.surfaces.graph import neighbourhood_mean
from surrogate_ssm.geometry.surfaces.repair import repaired, welded
from surrogate_ssm.geometry.vectors import length, unit
from surrogate_ssm.geometry.volume import Volume


def twisted(mesh, axis, level, degrees):
    """Its two closed fragments, of which the lower is turned about the shaft; and that motion."""
    middle = mesh.vertices[np.abs(mesh.vertices @ axis - level) < 5].mean(axis=0)
    upper, lower = (repaired(severed(mesh, [Plane(middle, way * axis)])) for way in (-1, 1))
    turn = Rotation.from_rotvec(degrees * axis, degrees=True).as_matrix()
    motion = Affine(turn, middle - turn @ middle)
    return upper, lower.transformed(motion), motion


def broken(mesh, centre, normal, roughness=3.0, reach=np.inf):
    """Two closed pieces, as a segmentation gives them: behind a jagged plane, and ahead of it.

    The teeth are so many mm high, and the piece ahead lies within ``reach`` of the centre.
    """
    low, high = mesh.vertices.min(axis=0) - 3, mesh.vertices.max(axis=0) + 3
    size, to_lps = np.ceil(high - low).astype(int), Affine(translation=low)
    inside = rasterise(mesh, Volume(np.zeros(size[::-1], np.uint8), to_lps)).voxels > 0
    offsets = to_lps(np.argwhere(inside)[:, ::-1]) - centre
    waves = np.cross(normal, np.random.default_rng(0).normal(0, 0.3, (4, 3)))
    teeth = roughness * np.sin(offsets @ waves.T + np.arange(4)).sum(axis=1) / 2
    ahead = np.zeros_like(inside)
    ahead[inside] = (offsets @ normal > teeth) & (length(offsets) < reach)
    return [repaired(surface_of(Volume(each, to_lps))) for each in (inside & ~ahead, ahead)]


def scanned(mesh, spacing):
    """Its mask, with two voxels to spare all round."""
    low = mesh.vertices.min(axis=0) - 2.3 * np.asarray(spacing)
    size = (np.ptp(mesh.vertices, axis=0) / spacing).astype(int) + 6
    return rasterise(mesh, Volume(np.zeros(size[::-1], np.uint8), Affine(np.diag(spacing), low)))


def shaved(mesh, way, depth):
    """Without its last so many mm in a direction, closed by a flat face."""
    tip = mesh.vertices[np.argmax(mesh.vertices @ way)]
    return repaired(severed(mesh, [Plane(tip - depth * way, way)]))


def bitten(mesh, centre, radius):
    """Still closed, with a hollow where a ball about a point of its surface took the bone away."""
    offsets = mesh.vertices - centre
    inside = length(offsets) < radius
    outward = unit(mesh.vertex_normals[inside].mean(axis=0))
    across = offsets - np.outer(offsets @ outward, outward)
    depth = np.sqrt(np.maximum(radius**2 - length(across) ** 2, 0))
    floor = centre + across - np.outer(depth, outward)
    return mesh.with_vertices(np.where(inside[:, None], floor, mesh.vertices))


def bumped(mesh, centre, height, width):
    """Raised by a cosine that falls to nothing at half the width."""
    way = np.minimum(length(mesh.vertices - centre) / (width / 2), 1)
    normals = unit(neighbourhood_mean(mesh, mesh.vertex_normals, 10))
    return mesh.with_vertices(
        mesh.vertices + height * (1 + np.cos(np.pi * way))[:, None] / 2 * normals
    )


def is_printable(mesh):
    """As an STL holds it: every edge has two triangles that run against each other."""
    mesh = welded(mesh.with_vertices(mesh.vertices.astype(np.float32)))
    once = len(np.unique(mesh.half_edges, axis=0)) == len(mesh.half_edges)
    return bool(once and (mesh.triangles_per_edge == 2).all() and mesh.volume > 0)
