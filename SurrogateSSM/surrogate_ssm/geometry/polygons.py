"""From polygons of any size to a checked triangle mesh."""

import numpy as np

from surrogate_ssm.arrays import Floats, Ints
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh, area_vectors
from surrogate_ssm.geometry.vectors import dot

_FARTHEST = 1e12  # beyond it a coordinate is damage in any unit, and volumes may overflow


def triangulated(vertices: Floats, sizes: Ints, indices: Ints) -> Mesh:
    """Vertices, (v, 3), in their order, with polygons cut into triangles.

    ``sizes`` counts each polygon's corners, and ``indices`` lists them end to end.
    """
    if not (np.abs(vertices) < _FARTHEST).all():
        raise InputError("some coordinates are NaN or infinite")
    if (sizes < 0).any() or sizes.sum() != len(indices):
        raise InputError("its list of faces is damaged")
    if ((indices < 0) | (indices >= len(vertices))).any():
        raise InputError(f"a face uses a vertex that is not among the {len(vertices)} listed")
    vertices, indices = np.array(vertices, float), np.asarray(indices, np.int64)
    starts = np.cumsum(sizes, dtype=np.int64) - sizes
    triangles: list[Ints] = [np.empty((0, 3), np.int64)]
    for size in np.unique(sizes[sizes >= 3]):
        polygons = indices[starts[sizes == size, None] + np.arange(size)]
        triangles.append(polygons if size == 3 else _cut(vertices, polygons))
    return Mesh(vertices, np.vstack(triangles))


def _cut(vertices: Floats, polygons: Ints) -> Ints:
    """Triangles for polygons of one size, (p, n).

    A fan does not depend on the coordinates, so meshes in correspondence get the same triangles.
    Only a concave polygon, whose fan would fold, is left to VTK.
    """
    fan = [(0, corner, corner + 1) for corner in range(1, polygons.shape[1] - 1)]
    triangles = polygons[:, fan]
    areas = area_vectors(vertices[triangles])
    folded = (dot(areas, areas.sum(axis=1, keepdims=True)) < 0).any(axis=1)
    for row in np.flatnonzero(folded):
        ears = _ears(vertices[polygons[row]])
        if len(ears) == len(fan):
            triangles[row] = polygons[row, ears]
    return triangles.reshape(-1, 3)


def _ears(corners: Floats) -> Ints:
    from vtkmodules.vtkCommonCore import vtkIdList
    from vtkmodules.vtkCommonDataModel import vtkPolygon

    polygon, ids = vtkPolygon(), vtkIdList()
    for number, corner in enumerate(corners):
        polygon.GetPointIds().InsertNextId(number)
        polygon.GetPoints().InsertNextPoint(corner)
    polygon.TriangulateLocalIds(0, ids)
    return np.array([ids.GetId(i) for i in range(ids.GetNumberOfIds())], int).reshape(-1, 3)
