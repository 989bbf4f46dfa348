"""Reading a segment, without converting anything in the user's segmentation."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import slicer
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonMath import vtkMatrix4x4

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.masks.labelmap import surface_of
from surrogate_ssm.geometry.masks.repair import mended
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.polydata import from_polydata
from surrogate_ssm.geometry.volume import Volume
from SurrogateSSMLib.scene.frames import from_matrix, is_warped, linear_to_lps, mesh_to_lps

LABELMAP, SURFACE = "Binary labelmap", "Closed surface"


def describe(node: slicer.vtkMRMLSegmentationNode, segment_id: str) -> str:
    """What messages call a segment."""
    return f"'{node.GetSegmentation().GetSegment(segment_id).GetName()}' of '{node.GetName()}'"


def read_segment(node: slicer.vtkMRMLSegmentationNode, segment_id: str) -> Mesh:
    """Its surface in world LPS: made from the labelmap if that is the source, else as it is."""
    segmentation = node.GetSegmentation()
    segment, name = segmentation.GetSegment(segment_id), describe(node, segment_id)
    if segmentation.GetSourceRepresentationName() == LABELMAP:
        try:
            mesh = surface_of(mended(local_mask(segment)))
        except InputError as error:
            raise InputError(f"The segment {name}: {error} Fill it, or leave it out.") from error
        return replace(mesh_to_lps(node, mesh), warnings=mesh.warnings)
    surface = segment.GetRepresentation(SURFACE)
    if surface is None or not surface.GetNumberOfPoints():
        raise InputError(f"The segment {name} has no surface. Press Show 3D, or leave it out.")
    return mesh_to_lps(node, from_polydata(surface))


def world_mask(node: slicer.vtkMRMLSegmentationNode, segment_id: str) -> Volume | None:
    """Its labelmap in world LPS, with a margin. None if it is empty, warped or not the source."""
    segmentation = node.GetSegmentation()
    if segmentation.GetSourceRepresentationName() != LABELMAP or is_warped(node):
        return None
    mask = local_mask(segmentation.GetSegment(segment_id))
    grid = linear_to_lps(node) @ mask.index_to_lps @ Affine(translation=-np.ones(3))
    return Volume(np.pad(mask.voxels, 1).view(np.uint8), grid) if mask.voxels.any() else None


def local_mask(segment: slicer.vtkSegment) -> Volume:
    """The segment's share of its labelmap. Unlike other volumes, it maps to its node's RAS."""
    image = segment.GetRepresentation(LABELMAP)
    if image is None or image.IsEmpty() or image.GetPointData().GetScalars() is None:
        return Volume(np.zeros((0, 0, 0), bool), Affine())
    labels = vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions()[::-1])
    matrix = vtkMatrix4x4()
    image.GetImageToWorldMatrix(matrix)
    corner = Affine(translation=np.array(image.GetExtent()[::2], float))
    return Volume(labels == segment.GetLabelValue(), from_matrix(matrix) @ corner)
