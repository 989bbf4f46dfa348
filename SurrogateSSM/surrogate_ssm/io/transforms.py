"""Transforms as ITK files, which Slicer loads."""

import errno
from pathlib import Path

import SimpleITK as sitk

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.warp import Warp
from surrogate_ssm.io.atomic import replacing
from surrogate_ssm.io.itk_files import silenced


def write_warp(path: Path, warp: Warp) -> None:
    """Write a file that, applied in Slicer, moves the warp's source onto its target.

    By ITK's convention the file itself holds the way back, with which images are resampled.
    """
    if path.suffix != ".h5":
        raise InputError(f"Cannot write {path}. End the transform's name with .h5.")
    back = warp.inverse()
    field = back.field()
    image = sitk.GetImageFromArray(field.voxels, isVector=True)
    image.SetSpacing(field.spacing.tolist())
    image.SetOrigin(field.index_to_lps.translation.tolist())
    linear, translation = back.similarity.linear.ravel(), back.similarity.translation
    steps = [
        sitk.AffineTransform(linear.tolist(), translation.tolist()),
        sitk.DisplacementFieldTransform(image),
    ]
    with replacing(path) as temporary, silenced():
        temporary.touch()  # unlike ITK, this says why a place cannot be written to
        try:
            sitk.WriteTransform(
                sitk.CompositeTransform(steps), str(temporary)
            )  # the last acts first
        except RuntimeError as error:
            raise OSError(errno.EIO, "the disk may be full") from error
