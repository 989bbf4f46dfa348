"""Transforms as ITK files, which Slicer loads."""

from pathlib import Path

import SimpleITK as sitk

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.warp import Warp
from surrogate_ssm.io.images.itk_files import writing

_OVERHEAD = 2**16  # bytes of a file besides its field


def write_warp(path: Path, warp: Warp) -> None:
    """Write a file that, applied in Slicer, moves the warp's source onto its target.

    By ITK's convention the file itself holds the way back, with which images are resampled.
    """
    if path.suffix != ".h5":
        raise InputError("Cannot write ", path, ". End the transform's name with .h5.")
    back = warp.inverse()
    field = back.field()
    image = sitk.GetImageFromArray(field.voxels, isVector=True)
    image.SetSpacing(field.spacing.tolist())
    image.SetOrigin(field.index_to_lps.translation.tolist())
    steps = [_affine(back.similarity), sitk.DisplacementFieldTransform(image)]
    _write(path, sitk.CompositeTransform(steps), field.voxels.nbytes)  # the last acts first


def write_motion(path: Path, motion: Affine) -> None:
    """Write a linear transform that, applied in Slicer, makes this motion."""
    _write(path, _affine(motion.inverse()))


def _affine(affine: Affine) -> sitk.AffineTransform:
    return sitk.AffineTransform(affine.linear.ravel().tolist(), affine.translation.tolist())


def _write(path: Path, transform: sitk.Transform, field_bytes: int = 0) -> None:
    with writing(path) as name:
        # Once HDF5 has met a full disk, it crashes the program at its end. So try the room first.
        Path(name).write_bytes(bytes(field_bytes + _OVERHEAD))
        sitk.WriteTransform(transform, name)
