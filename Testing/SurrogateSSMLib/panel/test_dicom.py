"""A CT as Slicer's DICOM module leaves it, under a grid transform."""

import numpy as np
import pydicom
import pytest
import slicer

from slicer_rig.nodes import dicom_node
from surrogate_ssm import InputError
from surrogate_ssm.geometry.surfaces.locator import Locator
from surrogate_ssm.io.images.files import read_volume as read_files
from surrogate_ssm.samples.phantom import phantom_ct
from SurrogateSSMLib.scene.nodes.segments import read_segment
from SurrogateSSMLib.scene.nodes.volumes import read_grid, read_volume

PIXEL = 1.5
TILT = np.radians(15)


def test_rounded_positions_give_what_the_files_do(faults):
    folder = faults / "dicom" / "rounded-2dec"
    slices = [pydicom.dcmread(file) for file in folder.iterdir()]
    first = slices[0]
    plane = np.reshape(first.ImageOrientationPatient, (2, 3)) * np.c_[first.PixelSpacing[::-1]]
    slices.sort(key=lambda each: np.cross(*plane) @ each.ImagePositionPatient)
    origins = np.array([each.ImagePositionPatient for each in slices], float)
    voxels = np.array([pydicom.pixels.apply_rescale(x.pixel_array, x) for x in slices])
    node, expected = dicom_node(voxels, origins, plane), read_files(folder)
    assert not node.GetParentTransformNode().IsTransformToWorldLinear()
    for found in (read_volume(node), read_grid(node)):
        assert found.size == expected.size
        assert found.index_to_lps.matrix == pytest.approx(expected.index_to_lps.matrix, abs=1e-4)
    assert np.array_equal(read_volume(node).voxels, expected.voxels)


@pytest.mark.parametrize(("heights", "cause"), [((0, 2, 1, 3), "folds"), ((0, 1, 2, 40), "gap")])
def test_slices_that_make_no_volume_are_refused(heights, cause):
    node = dicom_node(np.zeros((4, 5, 6)), np.outer(heights, [0.0, 0, 1]), np.eye(2, 3))
    with pytest.raises(InputError, match=f"^'CT' is under a non-linear transform, .*{cause}"):
        read_volume(node)


@pytest.mark.usefixtures("_no_child")
def test_an_uneven_tilted_series_is_fitted_in_the_panel(opened, user, small_femurs, clicks, reopen):
    femur = small_femurs[0]
    truth = phantom_ct(femur.mesh, spacing=(PIXEL, PIXEL, PIXEL))
    low, high = femur.mesh.vertices.min(axis=0) - 15, femur.mesh.vertices.max(axis=0) + 15
    plane = PIXEL * np.array([[1, 0, 0], [0, np.cos(TILT), -np.sin(TILT)]])
    heights = np.r_[np.arange(0, 300, 4.0), np.arange(300, high[2] - low[2] + 30, 2.0)]
    origins = (low + np.outer(heights, [0, 0, 1])).round(2)
    pixels = np.mgrid[: int((high - low)[0] / PIXEL), : int((high - low)[1] / PIXEL)].T
    voxels = truth.sample(origins[:, None, None] + pixels @ plane).astype(np.int16)

    step = user.within("Patient")
    step.choose("Image", dicom_node(voxels, origins, plane))
    step.choose("Point list", clicks(femur))
    step.click("Place")
    step.click("Find and fit")
    step.wait()
    assert step.sees("The slices of 'CT' lie 2 to 4 mm apart")
    reopen()
    fit, true_surface = opened.getFit(), Locator(femur.mesh)
    assert fit.trusted
    assert true_surface.closest(fit.mesh.vertices).distances.mean() < 1
    node, segment, volume = fit.segments[0]
    assert true_surface.closest(read_segment(node, segment).vertices[::20]).distances.mean() < 1
    whole = slicer.vtkOrientedImageData()
    node.GenerateMergedLabelmapForAllSegments(
        whole, node.GetSegmentation().EXTENT_REFERENCE_GEOMETRY
    )
    assert whole.GetDimensions() == read_grid(volume).size
    assert opened.measure(node).measurements == fit.measurements
