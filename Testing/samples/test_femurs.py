from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from surrogate_ssm.geometry.surfaces.graph import adjacency
from surrogate_ssm.geometry.surfaces.locator import Locator
from surrogate_ssm.geometry.vectors import length, unit
from surrogate_ssm.samples.femur_anatomy import FemurDesign, femur_surface
from surrogate_ssm.samples.femurs import synthetic_femur, synthetic_femurs
from surrogate_ssm.samples.phantom import synthetic_neighbours

HEAD = ["SFH", "AFH", "LFH", "PFH", "MFH", "IFH"]
NECK = ["SNI", "ANI", "INI", "PNI"]
TROCHANTERS = ["SGT", "LT", "PITC"]
KNEE = ["PLC", "PMC", "PPLC", "PPMC", "LEC", "MEC", "ICN", "DLC", "DMC"]


@pytest.fixture(scope="module")
def femurs():
    return list(synthetic_femurs(16))


@pytest.fixture(params=range(4))
def femur(femurs, request):
    return femurs[request.param]


def assert_is_a_deformed_sphere(mesh):
    assert (mesh.triangles_per_edge == 2).all()
    assert connected_components(adjacency(mesh))[0] == 1
    assert len(mesh.vertices) - len(mesh.edges) + len(mesh.triangles) == 2
    assert mesh.volume > 0
    assert mesh.triangle_areas.min() > 0


def test_every_bone_is_one_closed_outward_piece_without_handles(femurs):
    for femur in femurs:
        assert_is_a_deformed_sphere(femur.mesh)


@pytest.mark.parametrize("angle", [112, 144])
@pytest.mark.parametrize(("neck", "anteversion"), [(42, -12), (64, 36)])
def test_extreme_hips_stay_whole(angle, neck, anteversion):
    design = replace(
        FemurDesign(), neck_shaft_angle=angle, neck_length=neck, anteversion=anteversion
    )
    assert_is_a_deformed_sphere(femur_surface(design))


def test_an_index_and_a_seed_name_one_bone(femurs):
    assert np.array_equal(synthetic_femur(3).mesh.vertices, femurs[3].mesh.vertices)
    assert synthetic_femur(3, seed=1).design != femurs[3].design


def test_the_population_is_mixed_and_not_in_correspondence(femurs):
    assert [femur.id for femur in femurs[:2]] == ["synthetic01_R", "synthetic02_L"]
    assert len({(femur.sex, femur.side) for femur in femurs[:4]}) == 4
    assert len({len(femur.mesh.vertices) for femur in femurs}) > len(femurs) / 2


def test_size_follows_height_and_sex(femurs):
    lengths, heights = np.transpose([(each.design.length, 10 * each.height) for each in femurs])
    assert np.corrcoef(lengths, heights)[0, 1] > 0.8
    assert np.mean(lengths / heights) == pytest.approx(0.267, abs=0.005)
    women, men = (
        np.mean([each.design.head_diameter for each in femurs if each.sex == sex]) for sex in "FM"
    )
    assert men > women + 3


def test_all_landmarks_lie_on_the_surface(femur):
    assert set(femur.landmarks) == {*HEAD, *NECK, *TROCHANTERS, *KNEE}
    points = np.array(list(femur.landmarks.values()))
    assert Locator(femur.mesh).closest(points).distances.max() < 1e-6


def test_the_bone_lies_as_in_a_supine_scan(femur):
    at, medial = femur.landmarks, 1 if femur.side == "right" else -1
    for inner, outer in [("MFH", "LFH"), ("SFH", "SGT"), ("MEC", "LEC"), ("PMC", "PLC")]:
        assert medial * (at[inner] - at[outer])[0] > 20
    for back, front in [("PFH", "AFH"), ("PNI", "ANI"), ("PITC", "ANI"), ("PLC", "ICN")]:
        assert (at[back] - at[front])[1] > 15
    heights = [at[name][2] for name in ("SFH", "SGT", "PITC", "LT", "PPMC", "PMC", "DMC")]
    assert heights == sorted(heights, reverse=True)


def test_the_landmarks_measure_what_was_designed(femur):
    at = {name: femur.pose.inverse()(point) for name, point in femur.landmarks.items()}
    design = femur.design
    neck = unit(design.head_centre - np.mean([at[name] for name in NECK], axis=0))
    condyles = at["PMC"] - at["PLC"]
    anteversion = np.arctan2(condyles[1], condyles[0]) - np.arctan2(neck[1], neck[0])
    radii = length(np.array([at[name] for name in HEAD]) - design.head_centre)

    assert 2 * radii == pytest.approx(design.head_diameter, abs=0.3)
    assert np.degrees(np.arccos(-neck[2])) == pytest.approx(design.neck_shaft_angle, abs=1)
    assert np.degrees(anteversion) == pytest.approx(design.anteversion, abs=1)
    assert length(at["MEC"] - at["LEC"]) == pytest.approx(design.knee_width, abs=1.5)
    assert (at["SFH"] - (at["DLC"] + at["DMC"]) / 2)[2] == pytest.approx(design.length, abs=1.5)


def test_neighbours_leave_a_joint_space(femur):
    socket, tibia = synthetic_neighbours(femur)
    for neighbour, joint in ((socket, "SFH"), (tibia, "DMC")):
        assert_is_a_deformed_sphere(neighbour)
        assert Locator(femur.mesh).closest(neighbour.vertices).distances.min() > 3
        assert Locator(neighbour).closest(femur.landmarks[joint][None]).distances[0] < 4.5
