import numpy as np
from numpy.testing import assert_allclose

from surrogate_ssm.anatomy.landmarks import Landmarks
from toy_shapes import box, motion

BOX = box(20, 30, 60)


def test_a_landmark_drops_onto_the_surface_between_vertices_and_follows_the_shape():
    landmarks = Landmarks.at(BOX, {"a": np.array([3, 4, 35])})
    assert_allclose(landmarks.on(2 * BOX.vertices)["a"], [6, 8, 60])


def test_votes_from_any_pose_agree_and_a_slip_counts_for_little():
    clicks = np.array([[2, 4, 30], [4, 4, 30], [3, 3, 30], [3, 5, 30], [10, 0, -20]])
    placements = [
        (BOX.transformed(motion(seed)), [("a", motion(seed)(click))])
        for seed, click in enumerate(clicks)
    ]
    assert_allclose(
        Landmarks.consensus(BOX, placements).on(BOX.vertices)["a"], [3, 4, 30], atol=0.1
    )


def test_the_newer_of_two_sets_wins():
    older = Landmarks.at(BOX, {"a": (0, 0, 30), "b": (10, 0, 0)})
    newer = Landmarks.at(BOX, {"c": (0, 15, 0), "a": (0, 0, -30)})
    found = (older | newer).on(BOX.vertices)
    assert list(found) == ["a", "b", "c"]
    assert_allclose([*found.values()], [(0, 0, -30), (10, 0, 0), (0, 15, 0)], atol=1e-9)
