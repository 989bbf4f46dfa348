"""Scalar volume nodes as volumes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import slicer
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonMath import vtkMatrix4x4

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.dicom import stacked
from surrogate_ssm.workflows.building.training_images import ImageSources, check_image_ids
from SurrogateSSMLib.scene.nodes.kinds import require
from SurrogateSSMLib.scene.nodes.shapes import shape_id
from SurrogateSSMLib.scene.nodes.transforms import (
    LPS_TO_RAS,
    from_matrix,
    is_warped,
    linear_to_lps,
    points_to_lps,
    to_matrix,
)

_PROBES = 9  # along each side of a slice
_BONE_WINDOW, _BONE_LEVEL = 1500, 350  # HU


def read_volume(node: slicer.vtkMRMLScalarVolumeNode) -> Volume:
    """Read a volume in world LPS. Unless it is warped, its voxels are a read-only view."""
    voxels = _voxels(node)
    if is_warped(node):
        return _restacked(node, voxels.shape, voxels.__getitem__)
    return Volume(voxels, linear_to_lps(node) @ index_to_ras(node))


def write_ct(node: slicer.vtkMRMLScalarVolumeNode, image: Volume) -> None:
    """Put the node on an image in world LPS, and show it in a window for bone."""
    node.SetAndObserveTransformNodeID(None)
    node.SetIJKToRASMatrix(to_matrix(LPS_TO_RAS @ image.index_to_lps))
    slicer.util.updateVolumeFromArray(node, image.voxels)
    node.GetDisplayNode().AutoWindowLevelOff()
    node.GetDisplayNode().SetWindowLevel(_BONE_WINDOW, _BONE_LEVEL)


def read_grid(node: slicer.vtkMRMLScalarVolumeNode) -> Volume:
    """Read a volume's grid, with zeros for voxels, which takes no time or memory."""
    shape = _voxels(node).shape
    if not is_warped(node):
        return Volume(np.broadcast_to(0, shape), linear_to_lps(node) @ index_to_ras(node))
    line = _restacked(node, shape, lambda _: np.zeros((2, 2)))
    return Volume(np.broadcast_to(0, (len(line.voxels), *shape[1:])), line.index_to_lps)


def _restacked(
    node: slicer.vtkMRMLScalarVolumeNode,
    shape: tuple[int, ...],
    section: Callable[[int], NDArray[Any]],
) -> Volume:
    """A volume whose transform only puts each slice in its place, as Slicer's DICOM module's does.

    It is stacked as its files would be. Any other warp is refused.
    """
    slices, rows, columns = shape
    lattice = np.meshgrid(
        np.arange(slices), *(np.linspace(0, n - 1, _PROBES) for n in (rows, columns)), indexing="ij"
    )
    index = np.stack(lattice[::-1], axis=-1).reshape(slices, -1, 3).astype(float)
    world = points_to_lps(node, index_to_ras(node)(index.reshape(-1, 3))).reshape(index.shape)
    origins, pixels = world[:, 0], index[0, :, :2]
    offsets = world - origins[:, None]
    plane = np.linalg.lstsq(pixels, offsets.mean(axis=0), rcond=None)[0].astype(float)
    gaps = np.diff(origins, axis=0) @ np.cross(*plane)
    flat = length(offsets - pixels @ plane).max() < length(plane).min() / 2
    rigid = flat and np.allclose(length(plane), node.GetSpacing()[:2], rtol=0.01)
    try:
        if not (rigid and gaps.any() and ((gaps >= 0).all() or (gaps <= 0).all())):
            raise InputError("it bends, stretches or folds the slices.")
        return stacked(section, origins, plane, f"'{node.GetName()}'")
    except InputError as error:
        raise InputError(
            f"'{node.GetName()}' is under a non-linear transform, and {error} "
            "To use it as it is shown, harden the transform on a copy of it."
        ) from error


def _voxels(node: slicer.vtkMRMLScalarVolumeNode) -> NDArray[Any]:
    require(node, "vtkMRMLScalarVolumeNode", "a scalar volume")
    image = node.GetImageData()
    if image is None or not image.GetNumberOfPoints() or image.GetPointData().GetScalars() is None:
        raise InputError(f"The volume '{node.GetName()}' is empty. Load it again.")
    if image.GetNumberOfScalarComponents() > 1:
        raise InputError(
            f"The volume '{node.GetName()}' has several values in each voxel. "
            "Convert it with the module Vector to Scalar Volume."
        )
    voxels = vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions()[::-1])
    voxels.flags.writeable = False
    return np.asarray(voxels)


def index_to_ras(node: slicer.vtkMRMLVolumeNode) -> Affine:
    """Return the map from (i, j, k) to the node's own coordinates."""
    matrix = vtkMatrix4x4()
    node.GetIJKToRASMatrix(matrix)
    return from_matrix(matrix)


def read_volumes(
    nodes: Sequence[slicer.vtkMRMLScalarVolumeNode],
) -> dict[slicer.vtkMRMLScalarVolumeNode, Volume]:
    """Read several volumes, and key them by their nodes."""
    volumes = {node: read_volume(node) for node in nodes}
    if len(volumes) < len(nodes):
        raise InputError("A volume is given twice. Give each once.")
    return volumes


def training_images(
    volumes: Mapping[slicer.vtkMRMLNode | str, slicer.vtkMRMLScalarVolumeNode], ids: Sequence[str]
) -> ImageSources:
    """Each volume as the image of its key: the ID or node of one of these shapes."""
    if not isinstance(volumes, Mapping):
        raise InputError("Say which shape each volume shows: images={shape: volume}.")
    images: ImageSources = {shape_id(k): partial(read_volume, node) for k, node in volumes.items()}
    check_image_ids(images, ids)
    return images
