"""Volumes to and from SimpleITK, which is in LPS millimetres too."""

import numpy as np
import SimpleITK as sitk

from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.volume import Volume


def to_itk(volume: Volume) -> sitk.Image:
    """Copy a volume into a SimpleITK image. Booleans become bytes."""
    voxels = volume.voxels.view(np.uint8) if volume.voxels.dtype == bool else volume.voxels
    image = sitk.GetImageFromArray(voxels, isVector=False)
    image.SetOrigin(volume.index_to_lps.translation.tolist())
    image.SetSpacing(volume.spacing.tolist())
    image.SetDirection((volume.index_to_lps.linear / volume.spacing).ravel().tolist())
    return image


def from_itk(image: sitk.Image) -> Volume:
    """A read-only view of a 3D image's voxels, which keeps them alive."""
    return Volume(np.asarray(_Buffer(image)), index_to_lps(image))


def index_to_lps(image: sitk.Image | sitk.ImageFileReader) -> Affine:
    """The map from (i, j, k) to LPS of an image, or of a file whose header has been read."""
    rank = image.GetDimension()
    linear = np.reshape(image.GetDirection(), (rank, rank)) * image.GetSpacing()
    return Affine(linear[:3, :3], np.array(image.GetOrigin()[:3]))


class _Buffer:
    """SimpleITK's own view dangles once its image is gone; an array made from this one does not."""

    def __init__(self, image: sitk.Image) -> None:
        self.__array_interface__ = sitk.GetArrayViewFromImage(image).__array_interface__
        # A lazy copy shares the voxels, and keeps them should the original be written to.
        self._image = sitk.Image(image)
