"""Implants in a CT: far denser than any bone, with edges and streaks that mislead a fit."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from surrogate_ssm.anatomy.formulas import fitted_sphere
from surrogate_ssm.arrays import Bools, Floats, Ints
from surrogate_ssm.diagnostics import Diagnostic, Position
from surrogate_ssm.fitting.appearance.hounsfield import Hounsfield
from surrogate_ssm.fitting.appearance.scan import Scan
from surrogate_ssm.geometry.mesh import Mesh

_METAL = 2800.0  # Hounsfield units
_IN_OR_ON = np.arange(-20.0, 3)  # mm along the normal
_STREAKED = np.arange(-14.0, 15, 2)  # likewise
_SHELL = np.linspace(-0.6, 0.1, 12)  # of a ball's radius; a screw keeps nearer to the middle
_SMALLEST_HEAD = 22.0  # mm across, of a prosthesis; nails and fillings are thinner
_GLANCE = 3.0  # mm


def against_metal(scan: Scan, mesh: Mesh, vertices: Ints) -> Iterator[Diagnostic]:
    """Object to metal on or under these vertices."""
    metal = _metal_at(scan, mesh, vertices, _IN_OR_ON)
    if np.count_nonzero(metal) > 1e-3 * metal.size:
        yield Diagnostic(
            "metal",
            "There is metal in or on the bone, such as a nail, a plate or a prosthesis. "
            "Its edges and streaks mislead the fit.",
        )


def near_metal(scan: Scan, mesh: Mesh, vertices: Ints) -> Bools:
    """Mark the vertices at which an edge may be lost in streaks."""
    return np.asarray(_metal_at(scan, mesh, vertices, _STREAKED).any(axis=1))


def is_metal_ball(scan: Scan, mesh: Mesh, vertices: Ints) -> bool:
    """Whether a head or a cap of metal stands in for the ball that these vertices lie on."""
    radius = fitted_sphere(mesh.vertices[vertices])[1]
    shown = vertices[scan.shows(mesh.vertices[vertices])]
    rays = _metal_at(scan, mesh, shown, radius * _SHELL).any(axis=1)
    return bool(len(shown) > len(vertices) / 4 and rays.mean() > 1 / 2)


def large_implants(ct: Hounsfield) -> list[Position]:
    """Find the middle of each lump of metal that is as thick as a prosthesis's head."""
    image = ct.image
    strides = np.rint(_GLANCE / image.spacing).astype(int).clip(1)
    metal = image.voxels[:: strides[2], :: strides[1], :: strides[0]] > _METAL + ct.offset
    spacing, found, lumps = (strides * image.spacing)[::-1], [], ndimage.label(metal)[0]
    for number, box in enumerate(ndimage.find_objects(lumps), 1):
        depths = ndimage.distance_transform_edt(np.pad(lumps[box] == number, 1), spacing)
        if depths.max() >= _SMALLEST_HEAD / 2:
            deepest = np.add(
                np.unravel_index(depths.argmax(), depths.shape), [x.start for x in box]
            )
            found.append(Position(*image.index_to_lps((deepest[::-1] - 1.0) * strides).tolist()))
    return found


def _metal_at(scan: Scan, mesh: Mesh, vertices: Ints, offsets: Floats) -> Bools:
    outward = offsets[:, None] * mesh.vertex_normals[vertices, None]
    return np.asarray(scan.sample(mesh.vertices[vertices, None] + outward) > _METAL)
