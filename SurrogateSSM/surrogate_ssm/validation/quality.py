"""How well each training shape corresponds to the others."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.model.review import doubtful
from surrogate_ssm.model.shape_model import ShapeModel


def correspondence(model: ShapeModel, left_out: Mapping[int, Floats]) -> list[dict[str, Any]]:
    """An entry for each shape. ``left_out`` are its errors with 0, 1... modes of other people."""
    training, flagged = model.training, doubtful(model)
    return [
        {
            "id": record.id,
            "person": record.person,
            "surface_error": record.surface_error,
            "folded_triangles": record.folded_triangles,
            "distortion": _distortion(model.mean_mesh, training.shapes[index]),
            "residual": float(left_out[index][-1]) if index in left_out else None,
            "doubtful": record.id in flagged,
        }
        for index, record in enumerate(training.records)
    ]


def _distortion(mean: Mesh, shape: Floats) -> float | None:
    """The SD over the surface of the log of each triangle's area over its area on the mean."""
    if not mean.is_surface or not mean.area:
        return None
    tiny = 1e-9 * mean.triangle_areas.mean()
    logs = np.log((mean.with_vertices(shape).triangle_areas + tiny) / (mean.triangle_areas + tiny))
    shares = mean.triangle_areas / mean.area
    return float(np.sqrt(shares @ (logs - shares @ logs) ** 2))
