import numpy as np
import pytest
from numpy.testing import assert_allclose

from surrogate_ssm import InputError
from surrogate_ssm.fitting.placement import place
from surrogate_ssm.geometry.affine import MIRROR
from toy_shapes import motion


def placed(model, move, names, side=None):
    at = model.locate(model.mean_shape())
    return place(model, model.mean_shape(), {name: move(at[name]) for name in names}, side)


@pytest.mark.parametrize(("side", "move"), [("right", motion(0)), ("left", motion(1) @ MIRROR)])
def test_three_points_and_a_side_give_the_motion(small_femur_model, side, move):
    found = placed(small_femur_model, move, ["head_centre", "MEC", "LEC"], side)
    assert_allclose(found.matrix, move.matrix, atol=1e-6)


@pytest.mark.parametrize(
    "move", [motion(seed) @ x for seed in range(3) for x in (motion(9), MIRROR)]
)
def test_points_out_of_one_plane_tell_the_side_in_any_pose(small_femur_model, move):
    found = placed(small_femur_model, move, ["head_centre", "SGT", "LT", "MEC", "LEC", "PLC"])
    assert_allclose(found.matrix, move.matrix, atol=1e-6)


def test_three_points_tell_the_side_of_a_patient_who_lies_as_usual(small_femur_model, small_femurs):
    model = small_femur_model
    for femur in small_femurs:
        clicks = {name.lower(): femur.landmarks[name] for name in ("SFH", "MEC", "LEC")}
        assert place(model, model.mean_shape(), clicks).mirrors == (femur.side == "left")


@pytest.mark.parametrize(
    ("third", "message"),
    [
        ({}, "three named points, not 2"),
        ({"LEC": (0, 0, 200)}, "collinear"),
        ({"knee": (80, 0, 0)}, "no point 'knee'.*LEC"),
        ({"mec": (80, 0, 0)}, "MEC is given twice"),
        ({"LEC": (80, np.nan, 0)}, "finite"),
    ],
)
def test_points_that_cannot_place_a_shape_are_refused(small_femur_model, third, message):
    points = {"SFH": (0, 0, 450), "MEC": (0, 0, 0)} | third
    with pytest.raises(InputError, match=message):
        place(small_femur_model, small_femur_model.mean_shape(), points)
