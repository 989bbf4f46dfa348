"""What a user might have of a patient: clicks, a piece of bone, a scan."""

from functools import cache

import numpy as np
from scipy import ndimage

from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.masks.labelmap import rasterise
from surrogate_ssm.geometry.surfaces.locator import Locator, surface_distance
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.tables.files import write_table
from surrogate_ssm.samples.phantom import phantom_ct

AT_HIP = ("head_centre", "SGT", "LT")
ALONG_BONE = ("head_centre", "SGT", "LEC", "MEC")
FIVE = (*AT_HIP, "LEC", "MEC")


def clicks(femur, names, move=None):
    """Exactly on a synthetic femur, which may first be moved."""
    at = {**femur.landmarks, "head_centre": femur.pose(femur.design.head_centre)}
    return {name: (move or Affine())(at[name]) for name in names}


def swapped(points, one, other):
    return points | {one: points[other], other: points[one]}


def write_clicks(path, points):
    write_table(path, ["name", "x", "y", "z"], [(name, *at) for name, at in points.items()])
    return path


def way_down(femur, points):
    """From 0 at the top of the bone to 1 at the knee."""
    heights = femur.mesh.vertices[:, 2]
    return (heights.max() - points[..., 2]) / np.ptp(heights)


def piece(femur, start, stop):
    """The open surface between two values of `way_down`."""
    where = way_down(femur, femur.mesh.triangle_centres)
    return femur.mesh.subset((start <= where) & (where <= stop))


@cache
def ct_of(femur):
    return phantom_ct(femur.mesh, spacing=(1.5, 1.5, 2))


def hip_series(femur):
    return slices(ct_of(femur), -80, None)


def knee_series(femur):
    return slices(ct_of(femur), 0, 65)


def slices(image, start, stop):
    first = Affine(translation=np.array([0, 0, start % image.size[2]]))
    return Volume(image.voxels[start:stop], image.index_to_lps @ first)


def thickened(image, count):
    """With so many slices averaged into each."""
    kept = image.voxels[: len(image.voxels) // count * count]
    grid = Affine(np.diag([1.0, 1, count]), np.array([0, 0, (count - 1) / 2]))
    voxels = kept.reshape(-1, count, *kept.shape[1:]).mean(axis=1).round()
    return Volume(voxels.astype(kept.dtype), image.index_to_lps @ grid)


def padded_below(image, height, value):
    """With every slice under that height set to one value, as if the field of view ended there."""
    heights = image.index_to_lps(np.outer(np.arange(len(image.voxels)), [0, 0, 1]))[:, 2]
    return Volume(
        np.where(heights[:, None, None] < height, value, image.voxels), image.index_to_lps
    )


def face_down(image, points):
    """The scan and the clicks, turned half a turn about the table's axis."""
    turn = Affine(np.diag([-1.0, -1, 1]))
    turned = {name: turn(np.array(at)) for name, at in points.items()}
    return {"images": [Volume(image.voxels, turn @ image.index_to_lps)], "points": turned}


def voxel_positions(image):
    """In LPS, (k, j, i, 3)."""
    return image.index_to_lps(np.moveaxis(np.indices(image.voxels.shape[:3])[::-1], 0, -1))


def mri_of(mesh, seed):
    """A noisy crop, roughly about a pebble, which is darker than what surrounds it."""
    rng = np.random.default_rng(seed)
    corner = rng.normal([-45, -55, -70], 2)
    grid = Volume(np.zeros((70, 55, 45)), Affine(2 * np.eye(3), corner))
    clean = ndimage.gaussian_filter(100 - 50.0 * rasterise(mesh, grid).voxels, 0.7)
    return Volume(rng.uniform(1, 50) * rng.normal(clean, 5), grid.index_to_lps)


def apart(one, other):
    """The mean distance between two surfaces."""
    return surface_distance(Locator(one), Locator(other), samples=1000)
