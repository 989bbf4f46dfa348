import gc

import numpy as np
import SimpleITK as sitk

from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.itk import from_itk, to_itk
from surrogate_ssm.geometry.volume import Volume


def test_itk_puts_each_voxel_in_the_same_place():
    grid = Affine(np.array([[0, 2.0, 0], [-1, 0, 0.5], [0, 0, -3]]), np.array([5.0, 6, 7]))
    volume = Volume(np.arange(24, dtype=np.int16).reshape(2, 3, 4), grid)
    image = to_itk(volume)
    assert image[3, 2, 1] == volume.voxels[1, 2, 3]
    assert np.allclose(image.TransformIndexToPhysicalPoint((3, 2, 1)), grid(np.array([3, 2, 1])))
    assert np.allclose(from_itk(image).index_to_lps.matrix, grid.matrix)


def test_the_voxels_are_shared_and_outlive_the_image():
    image = sitk.Image(200, 200, 100, sitk.sitkInt16) + 7
    address = sitk.GetArrayViewFromImage(image).ctypes.data
    voxels = from_itk(image).voxels
    assert voxels.ctypes.data == address
    image[0, 0, 0] = 1
    del image
    gc.collect()
    assert (voxels == 7).all()
