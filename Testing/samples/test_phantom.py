import numpy as np
import pytest

from surrogate_ssm.samples import phantom
from surrogate_ssm.samples.femurs import synthetic_femur
from surrogate_ssm.samples.phantom import phantom_ct, synthetic_neighbours
from surrogate_ssm.samples.solids import Clay, placed, rod


@pytest.fixture(scope="module")
def femur():
    return synthetic_femur(0)


@pytest.fixture(scope="module")
def ct(femur):
    return phantom_ct(femur.mesh, neighbours=synthetic_neighbours(femur))


@pytest.fixture(scope="module")
def stick():
    solid = rod((0, 0, -50), (0, 0, 50), 14, 14)
    clay = Clay(solid.hull, 1.0, margin=2)
    clay.add(solid)
    return clay.surface()


def test_the_grid_is_axis_aligned_around_the_bone(femur, ct):
    assert ct.voxels.dtype == np.int16
    assert ct.index_to_lps.linear == pytest.approx(np.diag([1, 1, 2]))
    first, last = ct.index_to_lps(np.array([[0, 0, 0], np.array(ct.size) - 1]))
    assert femur.mesh.vertices.min(axis=0) - first == pytest.approx(30, abs=2)
    assert last - femur.mesh.vertices.max(axis=0) == pytest.approx(30, abs=2)


def test_tissues_follow_each_other_from_the_marrow_to_the_air(femur, ct):
    design = femur.design
    middle = femur.pose(np.array([0, -design.bow, design.length / 2]))
    corner = np.append(ct.index_to_lps.translation[:2], middle[2])
    profile = ct.sample(np.linspace(middle, corner, 200))
    assert profile[:5].mean() == pytest.approx(phantom.MARROW, abs=30)
    assert profile.max() == pytest.approx(phantom.DENSE_CORTEX, abs=60)
    outside = profile[profile.argmax() :]
    for tissue in (phantom.MUSCLE, phantom.FAT, phantom.AIR):
        assert np.count_nonzero(np.abs(outside - tissue) < 30) > 5


def test_the_head_is_spongy_with_a_thin_shell_facing_the_socket(femur, ct):
    top = femur.landmarks["SFH"]
    outward = top - femur.pose(femur.design.head_centre)
    heights = np.array([-8, -0.5, 1.8, 4.2])[:, None]
    inside, shell, gap, socket = ct.sample(top + heights * outward / np.linalg.norm(outward))
    assert inside == pytest.approx(phantom.SPONGY_BONE, abs=130)
    assert max(inside, gap) < min(shell, socket)
    assert shell < phantom.THIN_CORTEX


@pytest.mark.parametrize("turn", [(0, 0, 0), (90, 0, 0), (40, 50, 0)])
def test_the_edge_of_thick_cortex_is_on_the_mesh_in_any_pose(stick, turn):
    bone = stick.transformed(placed((0.3, -7.6, 11.1), turn))
    image = phantom_ct(bone, noise=0)
    shaft = np.abs(stick.vertices[:, 2]) < 10
    points, normals = bone.vertices[shaft], bone.vertex_normals[shaft]
    heights = np.linspace(-3, 3, 61)
    profiles = image.sample(points[:, None] + heights[:, None] * normals[:, None])
    filled = (profiles - phantom.MUSCLE) / (phantom.DENSE_CORTEX - phantom.MUSCLE)
    edges = np.trapezoid(filled, heights) + heights[0]
    assert abs(edges.mean()) < 0.08
    assert np.abs((edges[:, None] * normals).mean(axis=0)).max() < 0.03


def test_noise_has_the_given_size_and_follows_the_seed(stick):
    clean, noisy, again = (phantom_ct(stick, noise=noise).voxels for noise in (0, 40, 40))
    assert np.std((noisy - clean)[clean > -500]) == pytest.approx(40, rel=0.03)
    assert np.array_equal(noisy, again)
    assert not np.array_equal(noisy, phantom_ct(stick, noise=40, seed=1).voxels)


def test_a_neighbour_outside_the_grid_leaves_no_trace(stick):
    far = stick.transformed(placed((500, 0, 0)))
    assert np.array_equal(phantom_ct(stick, neighbours=[far]).voxels, phantom_ct(stick).voxels)
