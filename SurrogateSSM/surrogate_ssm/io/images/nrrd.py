"""What ITK misses in a NRRD header: its units, and before SimpleITK 2.6 one of its spaces."""

import re

import numpy as np

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine

_LAS_TO_LPS = Affine(np.diag([1.0, -1.0, 1.0]))
_MILLIMETRES = {
    **dict.fromkeys(("mm", "millimeter", "millimetre", "", "pixel", "voxel", "unknown"), 1.0),
    **dict.fromkeys(("m", "meter", "metre"), 1e3),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 10.0),
    **dict.fromkeys(("um", "μm", "micron", "micrometer", "micrometre"), 1e-3),
    **dict.fromkeys(("nm", "nanometer", "nanometre"), 1e-6),
    **dict.fromkeys(("in", "inch", "inche"), 25.4),
}


def nrrd_fields(start: bytes) -> dict[str, str]:
    """The fields at the start of a file, by their names in lower case and without spaces."""
    header = re.split(rb"\r?\n\r?\n", start, maxsplit=1)[0].decode(errors="replace")
    pairs = re.findall(r"^([a-zA-Z ]+): (.*)$", header, re.MULTILINE)
    return {name.lower().replace(" ", ""): value.strip() for name, value in pairs}


def nrrd_grid(fields: dict[str, str], as_itk_reads_it: Affine) -> Affine:
    """The map from (i, j, k) to LPS millimetres."""
    grid = as_itk_reads_it
    if fields.get("space", "").lower().replace("-", "") in ("las", "leftanteriorsuperior"):
        axes, origin = fields["spacedirections"], fields.get("spaceorigin", "(0,0,0)")
        *columns, corner = (each.split(",") for each in re.findall(r"\((.*?)\)", axes + origin))
        grid = _LAS_TO_LPS @ Affine(np.array(columns, float).T, np.array(corner, float))
    units = re.findall(r'"(.*?)"', fields.get("spaceunits") or fields.get("units", ""))
    if len(units) != 3:
        return grid
    return Affine(np.diag([*map(_in_millimetres, units)])) @ grid


def _in_millimetres(unit: str) -> float:
    if (name := unit.strip().casefold().removesuffix("s")) not in _MILLIMETRES:
        raise InputError(f"its unit, {unit!r}, is no known length. Save it in millimetres.")
    return _MILLIMETRES[name]
