import numpy as np
import pytest
from numpy.testing import assert_allclose

from surrogate_ssm.anatomy.femur import femur_definitions, femur_frame
from surrogate_ssm.anatomy.landmarks import Landmarks
from surrogate_ssm.anatomy.measurements import MeasurementSet
from surrogate_ssm.geometry.affine import MIRROR
from toy_shapes import motion


def measured(femur, move):
    mesh = femur.mesh.transformed(move)
    points = {name: move(point) for name, point in femur.landmarks.items()}
    left = femur_frame(points)[0] == "left"
    measurement_set = MeasurementSet(mesh, Landmarks.at(mesh, points), femur_definitions(), left)
    return {
        name: float(x) for name, x in measurement_set.read(mesh.vertices).measurements().items()
    }


def test_a_mirrored_bone_measures_the_same(new_femur):
    assert measured(new_femur, motion(1) @ MIRROR) == pytest.approx(measured(new_femur, motion(0)))


@pytest.mark.parametrize(
    ("name", "designed", "within"),
    [
        ("femur_length", "length", 6),  # designed along the shaft, to between the condyles
        ("epicondylar_width", "knee_width", 1.5),
        ("neck_length", "neck_length", 2),
        ("head_diameter", "head_diameter", 0.5),
        ("neck_shaft_angle", "neck_shaft_angle", 3),
        ("anteversion", "anteversion", 3),
    ],
)
def test_synthetic_femurs_measure_as_designed(small_femurs, name, designed, within):
    for femur in small_femurs[:4]:
        expected = getattr(femur.design, designed)
        assert measured(femur, motion(0))[name] == pytest.approx(expected, abs=within)


@pytest.mark.parametrize("index", [0, 1], ids=["right", "left"])
def test_landmarks_tell_the_side_and_the_way_up_in_any_pose(small_femurs, index):
    femur, move = small_femurs[index], motion(index)
    side, rotation = femur_frame({name: move(at) for name, at in femur.landmarks.items()})
    assert side == femur.side
    assert np.linalg.det(rotation) == pytest.approx(1)
    assert_allclose(rotation @ move.linear, np.eye(3), atol=0.25)


def test_too_few_landmarks_tell_nothing(new_femur):
    assert femur_frame({name: new_femur.landmarks[name] for name in ("SFH", "MEC", "LEC")}) is None
