import numpy as np
import pytest

from patients import (
    ALONG_BONE,
    AT_HIP,
    apart,
    clicks,
    ct_of,
    face_down,
    hip_series,
    knee_series,
    voxel_positions,
    way_down,
)
from surrogate_ssm import InputError
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.fitting.settings import FitSettings
from surrogate_ssm.geometry.affine import MIRROR, RAS_TO_LPS, Affine
from surrogate_ssm.geometry.surfaces.locator import Locator
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.samples.phantom import phantom_ct
from toy_shapes import motion


@pytest.fixture(scope="module")
def rough_clicks(new_femur):
    rng = np.random.default_rng(0)
    return {name: rng.normal(at, 2) for name, at in clicks(new_femur, ALONG_BONE).items()}


@pytest.fixture(scope="module")
def whole(anyone, new_femur, rough_clicks):
    return fit_patient(anyone, PatientData(points=rough_clicks, images=[ct_of(new_femur)]))


@pytest.fixture
def fit_hip(anyone, new_femur):
    """Fits the hip series with other voxels in it, from three clicks."""
    grid, points = hip_series(new_femur).index_to_lps, clicks(new_femur, AT_HIP)
    return lambda voxels: fit_patient(
        anyone, PatientData(points=points, images=[Volume(voxels, grid)])
    )


def test_the_outer_wall_is_found_with_no_training_images(whole, new_femur):
    assert (whole.trusted, whole.side, whole.predicted) == (True, "left", [])
    assert apart(whole.mesh, new_femur.mesh) < 0.5
    assert Locator(new_femur.mesh).closest(whole.mesh.vertices).distances.max() < 2.5
    assert whole.share_seen > 0.95


def test_one_click_is_enough_and_the_image_tells_the_side(anyone, whole, new_femur):
    fit = fit_patient(
        anyone, PatientData(points=clicks(new_femur, ["head_centre"]), images=[ct_of(new_femur)])
    )
    assert (fit.trusted, fit.side) == (True, "left")
    assert apart(fit.mesh, whole.mesh) < 0.15


@pytest.mark.parametrize("names", [["head_centre"], ["head_centre", "MEC", "LEC"]])
def test_a_prone_patient_gets_the_side_that_the_image_supports(anyone, new_femur, names):
    fit = fit_patient(anyone, PatientData(**face_down(ct_of(new_femur), clicks(new_femur, names))))
    assert (fit.trusted, fit.side) == (True, "left")


def test_an_oblique_mirrored_patient_gives_that_fit_moved(anyone, whole, new_femur, rough_clicks):
    ct, move = ct_of(new_femur), motion(1) @ MIRROR
    fit = fit_patient(
        anyone,
        PatientData(
            points={name: move(at) for name, at in rough_clicks.items()},
            images=[Volume(ct.voxels, move @ ct.index_to_lps)],
        ),
    )
    assert (fit.trusted, fit.side) == (True, "right")
    assert length(fit.mesh.vertices - move(whole.mesh.vertices)).mean() < 0.1


def test_the_order_of_the_voxels_does_not_matter(anyone, whole, new_femur, rough_clicks):
    ct = ct_of(new_femur)
    back = Affine(np.array([[0, 0, 1.0], [0, 1, 0], [-1, 0, 0]]), np.array([0, 0, ct.size[2] - 1]))
    sagittal = Volume(ct.voxels[::-1].T, ct.index_to_lps @ back)
    fit = fit_patient(anyone, PatientData(points=rough_clicks, images=[sagittal]))
    assert length(fit.mesh.vertices - whole.mesh.vertices).mean() < 0.1


def test_the_free_form_step_follows_a_bump_unless_it_is_turned_off(anyone, new_femur):
    bone = new_femur.mesh
    summit = np.abs(way_down(new_femur, bone.vertices) - 0.5).argmin()
    heights = 3 * np.exp(-((length(bone.vertices - bone.vertices[summit]) / 14) ** 2))
    bumpy = bone.with_vertices(bone.vertices + heights[:, None] * bone.vertex_normals)
    seen = {"points": clicks(new_femur, ALONG_BONE), "images": [phantom_ct(bumpy, spacing=[2] * 3)]}
    free, held = (
        Locator(fit_patient(anyone, PatientData(**seen), FitSettings(free_form=choice)).mesh)
        .closest(bumpy.vertices[heights > 2])
        .distances.mean()
        for choice in (True, False)
    )
    assert free < 0.7 * held


def test_beyond_a_hip_series_the_bone_is_predicted(fit_hip, new_femur, true_measurements):
    hip = hip_series(new_femur)
    fit = fit_hip(hip.voxels)
    inside = hip.contains(fit.mesh.vertices)
    assert fit.trusted
    assert Locator(new_femur.mesh).closest(fit.mesh.vertices[inside]).distances.mean() < 0.7
    assert fit.seen[~inside].mean() < 0.02
    assert (fit.status["head_diameter"], fit.status["anteversion"]) == ("observed", "predicted")
    for name in fit.predicted:
        low, high = fit.intervals95[name]
        assert low < true_measurements[name] < high, name


@pytest.mark.parametrize("names", [ALONG_BONE, AT_HIP], ids=["clicks in both", "clicks at the hip"])
def test_a_hip_and_a_knee_series_measure_anteversion(anyone, new_femur, true_measurements, names):
    images = [hip_series(new_femur), knee_series(new_femur)]
    fit = fit_patient(anyone, PatientData(points=clicks(new_femur, names), images=images))
    assert (fit.trusted, fit.status["anteversion"]) == (True, "observed")
    assert fit.measurements["anteversion"] == pytest.approx(true_measurements["anteversion"], abs=2)
    assert not fit.seen[np.abs(way_down(new_femur, fit.mesh.vertices) - 0.55) < 0.15].any()


def test_a_series_that_misses_the_bone_gets_a_warning(anyone, new_femur):
    knee = knee_series(new_femur)
    elsewhere = Volume(knee.voxels, Affine(translation=np.array([0, 0, 900])) @ knee.index_to_lps)
    images = [hip_series(new_femur), elsewhere]
    assert fit_patient(
        anyone, PatientData(points=clicks(new_femur, AT_HIP), images=images)
    ).warnings


def test_a_surface_point_overrules_the_image_only_around_itself(
    anyone, whole, new_femur, rough_clicks
):
    vertex = length(whole.mesh.vertices - whole.landmarks["PITC"]).argmin()
    pin = whole.mesh.vertices[vertex] + 3 * whole.mesh.vertex_normals[vertex]
    fit = fit_patient(
        anyone, PatientData(points=rough_clicks | {"surface": pin}, images=[ct_of(new_femur)])
    )
    far = fit.mesh.vertices[length(fit.mesh.vertices - pin) > 40]
    assert fit.trusted
    assert Locator(fit.mesh).closest(pin[None]).distances[0] < 0.1
    assert Locator(whole.mesh).closest(far).distances.mean() < 0.1


def test_clicks_beside_the_bone_are_not_trusted(anyone, new_femur):
    points = clicks(new_femur, ALONG_BONE, Affine(translation=np.array([0, 30, 0])))
    fit = fit_patient(anyone, PatientData(points=points, images=[ct_of(new_femur)]))
    assert not fit.trusted
    assert any("image" in reason for reason in fit.reasons)


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(np.zeros_like, id="empty"),
        pytest.param(lambda x: np.random.default_rng(0).normal(40, 300, x.shape), id="noise"),
        pytest.param(lambda x: x > 200, id="a mask"),
    ],
)
def test_an_image_that_shows_no_bone_is_not_trusted(fit_hip, new_femur, spoil):
    fit = fit_hip(spoil(hip_series(new_femur).voxels).astype(np.int16))
    assert not fit.trusted
    assert any("image" in reason for reason in fit.reasons)
    assert np.isfinite(fit.mesh.vertices).all()


def test_an_implant_is_not_trusted(fit_hip, new_femur):
    hip, head = hip_series(new_femur), clicks(new_femur, AT_HIP)["head_centre"]
    fit = fit_hip(np.where(length(voxel_positions(hip) - head) < 14, 3071, hip.voxels))
    assert not fit.trusted
    assert any("metal" in reason for reason in fit.reasons)


def test_points_outside_the_image_are_explained(anyone, new_femur):
    with pytest.raises(InputError, match=r"outside the image.*SGT.*RAS"):
        fit_patient(
            anyone,
            PatientData(points=clicks(new_femur, AT_HIP, RAS_TO_LPS), images=[ct_of(new_femur)]),
        )
