import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from surrogate_ssm.geometry.surfaces.smooth_fields import smooth_fields
from toy_shapes import motion, sphere


def test_the_fields_have_the_kernel_as_their_covariance():
    mesh = sphere(30, 1000).transformed(motion(0))
    fields = smooth_fields(mesh, [(40, 3), (15, 1)], rank=200)
    squared = cdist(mesh.vertices, mesh.vertices, "sqeuclidean")
    kernel = 9 * np.exp(-squared / (2 * 40**2)) + np.exp(-squared / (2 * 15**2))
    assert fields.shape == (1000, 200)
    assert_allclose(fields @ fields.T, kernel, atol=0.01)


def test_stretch_alone_spans_the_affine_maps():
    mesh = sphere(30).transformed(motion(0))
    fields = smooth_fields(mesh, [], rank=50, stretch=0.1)
    assert fields.shape[1] == 4
    assert_allclose(fields @ np.linalg.lstsq(fields, mesh.vertices)[0], mesh.vertices, atol=1e-8)
