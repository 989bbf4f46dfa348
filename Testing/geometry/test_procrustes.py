import numpy as np
import pytest
from numpy.testing import assert_allclose

from surrogate_ssm.geometry.affine import superimpose
from surrogate_ssm.geometry.procrustes import generalised_procrustes
from toy_shapes import motion, pebbles

SHAPES = np.array([motion(seed)(mesh.vertices) for seed, mesh in enumerate(pebbles(6))])


def aligned(shapes, **options):
    poses = generalised_procrustes(shapes, **options)
    return np.array([pose(shape) for pose, shape in zip(poses, shapes, strict=True)])


def test_no_shape_can_be_moved_closer_to_the_mean():
    shapes = aligned(SHAPES)
    assert_allclose(shapes.mean(axis=1), 0, atol=1e-9)
    for shape in shapes:
        assert_allclose(superimpose(shape, shapes.mean(axis=0)).matrix, np.eye(4), atol=1e-6)


@pytest.mark.parametrize("equal_size", [False, True])
def test_shapes_keep_their_size_and_their_order_does_not_matter(equal_size):
    shapes = aligned(SHAPES, equal_size=equal_size)
    assert_allclose(shapes.var(axis=1).sum(axis=1), SHAPES.var(axis=1).sum(axis=1))
    assert_allclose(aligned(SHAPES[::-1], equal_size=equal_size)[::-1], shapes, atol=1e-4)
