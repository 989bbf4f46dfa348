"""The paper's correspondence: diffeomorphic demons between volumes, then mesh propagation."""

import numpy as np
import SimpleITK as sitk

from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.itk import to_itk
from surrogate_ssm.geometry.masks.labelmap import rasterise
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.vectors import principal_axes
from surrogate_ssm.geometry.volume import Volume

_VOXELS_ACROSS = 110  # per square root of the area: about 2 mm for a femur
_MARGIN = 8  # voxels
_LEVELS = ((4, 60, 1.5), (2, 40, 1.5), (1, 15, 1.5))  # shrink, iterations, field's σ in voxels


class Demons:
    """Registers signed distance maps, on a grid along the template's principal axes."""

    def __init__(self, template: Mesh) -> None:
        self._template = template
        spacing = np.sqrt(template.area) / _VOXELS_ACROSS
        axes = principal_axes(template.vertices)[1]
        along = template.vertices @ axes / spacing
        low, high = along.min(axis=0) - _MARGIN, along.max(axis=0) + _MARGIN
        voxels = np.zeros(np.ceil(high - low).astype(int)[::-1], np.uint8)
        self._grid = Volume(voxels, Affine(spacing * axes, spacing * axes @ low))
        self._fixed = self._distance_maps(template)

    def fit(self, shape: Mesh, rough: Mesh) -> Mesh:
        """The template carried onto a shape. Of a ``rough`` fit, only the affine part is used."""
        rest = self._template.vertices
        solution = np.linalg.lstsq(np.column_stack([rest, np.ones(len(rest))]), rough.vertices)[0]
        affine = Affine(solution[:3].T, solution[3])
        moving = self._distance_maps(shape.transformed(affine.inverse()))

        field = sitk.Image(self._fixed[0].GetSize(), sitk.sitkVectorFloat64)
        field.CopyInformation(self._fixed[0])
        for ours, theirs, (_, steps, sigma) in zip(self._fixed, moving, _LEVELS, strict=True):
            demons = sitk.DiffeomorphicDemonsRegistrationFilter()
            demons.SetNumberOfIterations(steps)
            demons.SetStandardDeviations(sigma)
            start = sitk.Resample(field, ours, useNearestNeighborExtrapolator=True)
            field = demons.Execute(ours, theirs, start)

        components = np.moveaxis(sitk.GetArrayViewFromImage(field), -1, 0)
        moves = [Volume(each, self._grid.index_to_lps).sample(rest) for each in components]
        return self._template.with_vertices(affine(rest + np.column_stack(moves)))

    def _distance_maps(self, mesh: Mesh) -> list[sitk.Image]:
        """A signed distance map for each level, in voxels, negative inside."""
        inside = to_itk(rasterise(mesh, self._grid))
        # Maurer's zero lies on the outermost voxels, half a voxel in; the two sides' errors cancel.
        inward, outward = (
            sitk.SignedMaurerDistanceMap(mask, squaredDistance=False, useImageSpacing=False)
            for mask in (inside, sitk.Not(inside))
        )
        distances = sitk.SmoothingRecursiveGaussian(inward - outward, 0.7 * self._grid.spacing[0])
        return [sitk.BinShrink(distances / 2, [shrink] * 3) for shrink, _, _ in _LEVELS]
