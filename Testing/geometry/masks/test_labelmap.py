import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.masks.labelmap import rasterise, surface_of
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.repair import outward, pieces
from surrogate_ssm.geometry.vectors import dot, length, unit
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.files import read_mask

CENTRE = np.array([40.0, -70, 300])
OBLIQUE = Rotation.from_rotvec([0.3, 0.5, -0.2]).as_matrix()


def grid(spacing, axes, width=50):
    """An empty image around ``CENTRE``, and the position of each voxel."""
    size, linear = (width / np.array(spacing)).astype(int), axes * spacing
    to_lps = Affine(linear, CENTRE - linear @ (size / 2 - 0.3))
    index = np.moveaxis(np.indices(size[::-1])[::-1], 0, -1)
    return Volume(np.zeros(size[::-1], bool), to_lps), to_lps(index)


def ball(spacing, axes=OBLIQUE, radius=20):
    image, points = grid(spacing, axes, 2.5 * radius)
    return Volume(length(points - CENTRE) < radius, image.index_to_lps)


def is_closed(mesh):
    """Whether every edge is crossed once in each direction."""
    once = len(np.unique(mesh.half_edges, axis=0)) == len(mesh.half_edges)
    return once and (mesh.triangles_per_edge == 2).all()


@pytest.mark.parametrize("axes", [np.eye(3), OBLIQUE, -OBLIQUE], ids=["plain", "oblique", "left"])
@pytest.mark.parametrize("spacing", [(1, 1, 1), (0.3, 0.3, 3), (3, 0.5, 0.6)], ids=str)
def test_a_ball_is_round_with_no_steps(spacing, axes):
    mesh = surface_of(ball(spacing, axes))
    radial = mesh.vertices - CENTRE
    assert is_closed(mesh)
    assert mesh.volume == pytest.approx(4 / 3 * np.pi * 20**3, rel=0.01)
    assert np.abs(length(radial) - 20).mean() < 0.1
    assert np.percentile(dot(unit(radial), mesh.vertex_normals), 5) > np.cos(np.radians(10))
    assert len(mesh.vertices) < 10_000


def test_a_hollow_bone_cut_by_the_image_is_solid_and_closed():
    solid = ball((1, 1, 1))
    hollow = solid.voxels & ~ndimage.binary_erosion(solid.voxels, iterations=2)
    for part in (slice(None), slice(25), slice(15, 35)):
        mesh = surface_of(Volume(hollow[part], solid.index_to_lps))
        assert is_closed(mesh)
        assert mesh.volume == pytest.approx(solid.voxels[part].sum(), rel=0.01)


def test_a_mask_that_fills_the_image_ends_at_its_edge():
    mesh = surface_of(Volume(np.ones((20, 30, 40), bool), Affine()))
    assert is_closed(mesh)
    assert np.allclose(mesh.vertices.min(axis=0), -0.5, atol=0.4)
    assert np.allclose(mesh.vertices.max(axis=0), [39.5, 29.5, 19.5], atol=0.4)


def test_noise_gives_a_closed_surface():
    noise = np.random.default_rng(0).random((30, 30, 30)) < 0.5
    assert is_closed(surface_of(Volume(noise, Affine())))


@pytest.mark.parametrize("count", [0, 1])
def test_next_to_nothing_is_refused(count):
    voxels = np.arange(125).reshape(5, 5, 5) < count
    with pytest.raises(InputError, match=r"empty|too few"):
        surface_of(Volume(voxels, Affine()))


@pytest.mark.parametrize("shift", [0, 22, 200])
@pytest.mark.parametrize("axes", [OBLIQUE, -np.eye(3)], ids=["oblique", "left"])
def test_rasterising_marks_the_centres_inside(axes, shift):
    image, points = grid((1, 1.3, 2), axes)
    hull = ConvexHull(np.random.default_rng(0).normal(CENTRE + shift, 12, (30, 3)))
    height = (points @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=-1)
    mask = rasterise(outward(Mesh(hull.points, hull.simplices)), image)
    clear = np.abs(height) > 1e-3
    assert mask.voxels.dtype == np.uint8
    assert np.array_equal(mask.voxels[clear], height[clear] < 0)


@pytest.mark.parametrize(
    ("name", "labels", "count", "dice"),
    [
        ("hippocampus-msd/labels/hippocampus_001.nii.gz", (1, 2), 1, 0.95),
        ("prostate-picai-masks/masks/10000_1000000.nii.gz", (), 1, 0.99),
        ("totalseg-femur-labelmaps/s0004.nii.gz", (1, 2), 2, 0.99),
    ],
)
def test_real_masks_survive_the_round_trip(data, name, labels, count, dice):
    mask = read_mask(data / name, labels)
    mesh = surface_of(mask)
    back, voxels = rasterise(mesh, mask).voxels, mask.voxels.sum()
    assert is_closed(mesh)
    assert len(pieces(mesh)) == count
    assert mesh.volume == pytest.approx(voxels * mask.spacing.prod(), rel=0.01)
    assert 2 * (back & mask.voxels).sum() / (back.sum() + voxels) > dice


def test_a_surface_keeps_its_voxel_through_repair():
    mask = ball((3, 1, 1))
    mesh = surface_of(mask)
    inverted = Mesh(np.vstack([mesh.vertices] * 2), mesh.triangles[:, ::-1], mesh.voxel)
    assert np.array_equal(pieces(inverted)[0].voxel, mask.index_to_lps.linear)
