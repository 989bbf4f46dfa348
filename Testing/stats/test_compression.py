import numpy as np
import pytest
from numpy.testing import assert_allclose

from surrogate_ssm.stats.mixture import compressed


@pytest.mark.parametrize(
    "columns",
    [
        pytest.param(np.eye(6), id="independent"),
        pytest.param(np.diag([1e3, 1, 1, 1, 1, 1e-3]), id="of very different scales"),
        pytest.param(np.diag([1, 1, 0, 1, 1, 0]), id="some unobserved"),
        pytest.param(np.eye(6)[:, [0, 0, 1, 2, 3, 3]], id="some repeated"),
    ],
)
@pytest.mark.parametrize("rows", [0, 4, 6, 7, 500])
def test_every_point_keeps_its_chi_squared(rows, columns):
    rng = np.random.default_rng(0)
    design, values = rng.normal(size=(rows, 6)) @ columns, rng.normal(size=rows)
    short, few, rest = compressed(design, values)
    points = rng.normal(size=(40, 6))
    assert len(short) == len(few) == min(rows, 6)
    assert_allclose(
        np.sum((points @ short.T - few) ** 2, axis=1) + rest,
        np.sum((points @ design.T - values) ** 2, axis=1),
        rtol=1e-6,
    )


def test_what_is_left_over_is_the_least_squares_residual():
    rng = np.random.default_rng(0)
    design, values = rng.normal(size=(50, 4)), rng.normal(size=50)
    assert compressed(design, values)[2] == pytest.approx(np.linalg.lstsq(design, values)[1][0])
    assert 0 <= compressed(design, design @ [1, 2, 3, 4])[2] < 1e-6
