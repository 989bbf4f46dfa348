import numpy as np
import pytest

from surrogate_ssm.samples.solids import Clay, ellipsoid, loft, placed, rod

BALL = 4 / 3 * np.pi


def surface_of(solid):
    clay = Clay(solid.hull, 0.7, margin=2)
    clay.add(solid)
    return clay.surface()


@pytest.mark.parametrize(
    ("solid", "volume"),
    [
        (ellipsoid((1, 2, 3), (8, 12, 16), turn=(20, 30, 40)), BALL * 8 * 12 * 16),
        (rod((0, 0, 0), (12, 0, 16), 8, 8), BALL * 8**3 + np.pi * 8**2 * 20),
        (loft([(0, 0, 0, 8, 12), (5, 5, 30, 8, 12)]), np.pi * 8 * 12 * 30),
        (ellipsoid((0, 0, 0), 5).moved(placed((9, 0, 0), scale=2)), BALL * 10**3),
    ],
)
def test_a_solid_has_its_textbook_volume(solid, volume):
    assert surface_of(solid).volume == pytest.approx(volume, rel=0.01)


def test_carving_half_of_a_ball_leaves_the_other_half():
    ball = ellipsoid((0, 0, 0), 12)
    clay = Clay(ball.hull, 0.7, margin=2)
    clay.add(ball)
    clay.carve(loft([(0, 0, 0, 30, 30), (0, 0, 30, 30, 30)]))
    assert clay.surface().volume == pytest.approx(BALL * 12**3 / 2, rel=0.02)
    assert clay.surface().vertices[:, 2].max() == pytest.approx(0, abs=0.05)


def test_a_solid_beyond_the_grid_changes_nothing():
    clay = Clay(np.zeros((1, 3)), 1.0, margin=5)
    clay.add(ellipsoid((100, 0, 0), 10))
    assert (clay.field.voxels > 0).all()
