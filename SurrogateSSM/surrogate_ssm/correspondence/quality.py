"""Judging how well a template fitted."""

import numpy as np

from surrogate_ssm.correspondence.registration import Registered
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.wording import counted

_TIMES_USUAL = 3.0
_NEGLIGIBLE, _TOO_FAR = 5e-4, 2e-3  # in square roots of the area: 0.13 and 0.5 mm on a femur
_ONE_VERTEX = 2  # the triangles that turn over when a vertex slips past its neighbour
_FOLDED_SHARE = 1e-3  # 0.7 cm² on a femur


def complaint(name: str, fit: Registered, template: Mesh, usual_error: float) -> str | None:
    """A warning if a patch is folded, or the fit is far off by itself or beside the usual one."""
    faults = []
    if fit.surface_error:
        size = np.sqrt(fit.mesh(template).area)
        unavoidable = 2 * size / len(template.vertices)  # what flat triangles cost on a bone
        unusual = max(_TIMES_USUAL * usual_error, 2 * unavoidable, _NEGLIGIBLE * size)
        if fit.surface_error > min(unusual, 2 * unavoidable + _TOO_FAR * size):
            faults.append(f"lies {fit.surface_error:.2g} mm from its surface on average")
    if fit.folded_triangles > max(_ONE_VERTEX, _FOLDED_SHARE * len(template.triangles)):
        faults.append(f"has {counted(fit.folded_triangles, 'folded triangle')}")
    if not faults:
        return None
    return (
        f"Poor fit to {name}: the mesh {' and '.join(faults)}. "
        "Check that the shape is whole and of the same organ."
    )
