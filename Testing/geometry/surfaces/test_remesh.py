import numpy as np
import pytest

from surrogate_ssm.geometry.surfaces.locator import Locator
from surrogate_ssm.geometry.surfaces.remesh import remesh
from surrogate_ssm.geometry.vectors import length
from toy_shapes import box, pebble, sphere


def euler(mesh):
    return len(mesh.vertices) - len(mesh.edges) + len(mesh.triangles)


@pytest.mark.parametrize("surface", [pebble(vertices=3000), box(20, 30, 90)], ids=["fine", "box"])
def test_a_closed_surface_gets_even_outward_triangles_on_itself(surface):
    mesh = remesh(surface, 800)
    edges = length(np.subtract(*mesh.vertices[mesh.edges.T]))
    assert len(mesh.vertices) == pytest.approx(800, rel=0.03)
    assert (mesh.triangles_per_edge == 2).all()
    assert euler(mesh) == 2
    assert edges.std() < 0.2 * edges.mean()
    assert mesh.volume == pytest.approx(surface.volume, rel=0.04)
    assert Locator(surface).closest(mesh.vertices).distances.max() < 1e-6


def test_an_open_surface_stays_one_disc():
    ball = sphere(30, 3000)
    bowl = ball.subset(ball.triangle_centres[:, 2] < 0)
    mesh = remesh(bowl, 500)
    assert euler(mesh) == 1
    assert mesh.vertices[mesh.on_rim, 2].min() > -4
    assert mesh.area == pytest.approx(bowl.area, rel=0.08)


@pytest.mark.parametrize("seed", range(3))
def test_rounding_in_the_surface_changes_no_vertex(seed):
    surface = pebble(vertices=300)
    noise = np.random.default_rng(seed).normal(0, 1e-11, surface.vertices.shape)
    first, second = (remesh(surface.with_vertices(surface.vertices + x), 800) for x in (0, noise))
    assert np.array_equal(first.triangles, second.triangles)
    assert first.vertices == pytest.approx(second.vertices, abs=1e-8)
