"""Shapes given as surface files, label maps or point sets."""

from collections.abc import Sequence
from pathlib import Path

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.io.meshes.files import read_mesh
from surrogate_ssm.io.points.sets import read_point_sets
from surrogate_ssm.io.shape_files import checked_suffix
from surrogate_ssm.io.suffixes import MESH_SUFFIXES, POINT_SET_SUFFIXES


def read_shape(path: Path, labels: Sequence[int] = (), segments: Sequence[str] = ()) -> Mesh:
    """A mesh or points as in their file, or the surface of what is chosen in a label map."""
    if (suffix := checked_suffix(path)) in MESH_SUFFIXES:
        return read_mesh(path)
    if suffix in POINT_SET_SUFFIXES:
        first, *others = read_point_sets(path)
        if others:
            raise InputError(f"{path} holds the points of several shapes. Keep one shape's rows.")
        return Mesh(first.positions)

    from surrogate_ssm.geometry.masks.labelmap import surface_of
    from surrogate_ssm.geometry.masks.repair import mended
    from surrogate_ssm.io.images.files import read_mask

    mask = read_mask(path, labels, segments)
    try:
        if mask.voxels.all():
            raise InputError("Every voxel is labelled, so its shape is the image's box.")
        return surface_of(mended(mask))
    except InputError as error:
        raise InputError(f"{path}: {error} Check the segmentation.") from error
