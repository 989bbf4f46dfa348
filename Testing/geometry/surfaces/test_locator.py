import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.locator import Locator, surface_distance
from surrogate_ssm.geometry.surfaces.sampling import sample_surface
from toy_shapes import box, sphere

QUERIES = np.random.default_rng(0).uniform(-1, 1, (500, 3)) * [10, 15, 110]


def test_it_finds_faces_edges_and_corners_among_long_triangles():
    half = np.array([5, 10, 100])
    outside = QUERIES[(np.abs(QUERIES) > half).any(axis=1)]
    closest = Locator(box(*2 * half)).closest(outside)
    expected = np.linalg.norm(outside - outside.clip(-half, half), axis=1)
    assert_allclose(closest.distances, expected, atol=0.05)
    assert np.median(np.abs(closest.points - outside.clip(-half, half))) < 1e-9
    assert closest.anchors.weights.min() > -1e-12


def test_bare_points_give_the_nearest_one():
    points = sphere(10, 50).vertices
    closest = Locator(Mesh(points)).closest(QUERIES)
    assert_allclose(closest.points, points[cdist(QUERIES, points).argmin(axis=1)])


def test_it_tells_the_rim_from_the_inside():
    closed = box(10, 10, 10)
    locator = Locator(closed.subset(closed.triangle_normals[:, 2] < 0.5))
    closest = locator.closest(np.array([[6.0, 1, 8], [6, 1, 0]]))
    assert locator.on_rim(closest).tolist() == [True, False]


def test_concentric_spheres_are_their_radii_apart():
    distance = surface_distance(Locator(sphere(20, 2000)), Locator(sphere(22, 1500)))
    assert distance == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize("every", [1, 7])
def test_samples_fall_on_each_face_by_its_area(every):
    mesh = box(2, 3, 5)
    points = sample_surface(mesh, 6200)[0].on(mesh.vertices)[::every]
    on_face = np.isclose(np.abs(points), [1, 1.5, 2.5])
    assert_allclose(on_face.mean(axis=0), np.array([30, 20, 12]) / 62, atol=0.005)
    assert_allclose(points.mean(axis=0), 0, atol=0.03)
