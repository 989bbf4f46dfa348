"""Where an organ was severed, judged from its own surface alone, and severing it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.cuts.faces import (
    Plane,
    flat_faces,
    last_slices,
    overrun,
    section_depths,
)
from surrogate_ssm.geometry.cuts.sections import area_ahead, outline
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.graph import components
from surrogate_ssm.geometry.vectors import length, principal_axes, unit

# Lengths are shares of the piece's own size, the square root of its area.
_WHOLE = 1.6  # the size at which `flat_faces` tolerates the rounding that smoothing leaves
_STEEP = 0.58  # the cosine between a face and the walls just behind it
_EDGE = 0.016
_THICK = 1.5 * _EDGE
_NARROWEST, _WIDE = 0.04, 0.11  # a face's radius
# A face's area over the section's one radius behind it. A whole femur's trochanter has up to 0.62
# and is narrow; a cut shaft has 0.9 or more, and a cut through the trochanters 0.6 and is wide.
_BLUNT, _BLUNT_IF_WIDE = 0.8, 0.58
_COMPACT = 1.7  # an outline over a circle's: up to 1.6 through condyles, from 1.8 on an iliac crest
_RIM_ROUGHNESS = 0.15  # of its radius
_TUBE_END, _ABRUPT = 0.45, 0.82  # so many radii from its end, a hemisphere has 0.7 of its section
_TUBE_LENGTH, _TUBE_SLOPE = 4, 0.15  # in radii, and the RMS slope of a shaft's walls over them
_ELSEWHERE = np.cos(np.radians(50))


@dataclass(frozen=True, eq=False)
class Stump:
    """A cut's ``plane``, points around its ``edge``, (n, 3), and its ``radius`` were it round."""

    plane: Plane
    edge: Floats
    radius: float
    is_open: bool

    def transformed(self, similarity: Affine) -> Stump:
        """Move, scale or mirror the stump."""
        plane = self.plane.transformed(similarity)
        return Stump(plane, similarity(self.edge), self.radius * similarity.scale, self.is_open)


def stumps(piece: Mesh) -> list[Stump]:
    """The flat faces and open rims at which a connected piece ends without having tapered."""
    size, found = np.sqrt(piece.area), []
    faces = [*flat_faces(piece, _WHOLE * size, _STEEP), *_abrupt_slices(piece, size)]
    candidates = [(plane, False) for plane in faces]
    for plane, is_open in (*candidates, *((plane, True) for plane in _rim_planes(piece, size))):
        edge = max(_EDGE * size, section_depths(piece, plane, size)[0])
        area = _section(piece, plane, edge)
        radius = float(np.sqrt(max(area, 0) / np.pi))
        least = _BLUNT_IF_WIDE if radius > _WIDE * size else _BLUNT
        if radius > _NARROWEST * size and area > least * _section(piece, plane, radius) > 0:
            start, end = outline(piece, *plane.moved(-edge)).swapaxes(0, 1)
            if is_open or length(end - start).sum() < _COMPACT * 2 * np.pi * radius:
                found.append(Stump(plane, start, radius, is_open))
    found += filter(None, (_end_of_tube(piece, way * _long_axis(piece)) for way in (1, -1)))
    normals = np.array([each.plane.normal for each in found]).reshape(-1, 3)
    again = np.tril(normals @ normals.T > _ELSEWHERE, -1).any(axis=1)
    return [each for each, seen in zip(found, again, strict=True) if not seen]


def extents(piece: Mesh) -> Floats:
    """Measure a piece along its principal axes, (3,), the longest last."""
    return np.asarray(np.ptp(piece.vertices @ principal_axes(piece.vertices)[1], axis=0))


def severed(piece: Mesh, planes: Sequence[Plane], leave_open: bool = False) -> Mesh:
    """What lies behind all the planes, closed by flat faces. It may be several pieces, or none."""
    from vtkmodules.vtkCommonDataModel import vtkPlane, vtkPlaneCollection
    from vtkmodules.vtkFiltersGeneral import vtkClipClosedSurface

    from surrogate_ssm.geometry.polydata import from_polydata, to_polydata

    collection = vtkPlaneCollection()
    for plane in planes:
        collection.AddItem(vtkPlane(origin=tuple(plane.point), normal=tuple(-plane.normal)))
    clip = vtkClipClosedSurface()
    clip.SetInputData(to_polydata(piece))
    clip.SetClippingPlanes(collection)
    clip.Update()
    mesh = from_polydata(clip.GetOutput())
    if not (leave_open and mesh.is_surface):
        return mesh
    highest = np.max([plane.heights(mesh.corners).min(axis=1) for plane in planes], axis=0)
    return mesh.subset(highest < -1e-6 * np.sqrt(piece.area))


def _abrupt_slices(piece: Mesh, size: float) -> Iterator[Plane]:
    """The last slices of a mask that are thick enough to hide a face, where it does not taper."""
    for plane in last_slices(piece):
        if piece.resolution(plane.normal) > _THICK * size:
            area = _section(piece, plane, section_depths(piece, plane, size)[0])
            if overrun(piece, plane, size) > np.sqrt(max(area, 0) / np.pi):
                yield plane


def _long_axis(piece: Mesh) -> Floats:
    return np.asarray(principal_axes(piece.vertices)[1][:, -1])


def _end_of_tube(piece: Mesh, way: Floats) -> Stump | None:
    """A shaft that ends more abruptly than a hemisphere would, however rounded its edge is."""
    radius = _WIDE * np.sqrt(piece.area)
    for _ in range(3):
        top = Plane(piece.vertices[np.argmax(piece.vertices @ way)], way)
        radius = np.sqrt(max(_section(piece, top, radius), 0) / np.pi)
        near = top.heights(piece.triangle_centres) > -radius
        facing = near & (piece.triangle_normals @ way > _ELSEWHERE)
        way = unit(piece.triangle_areas[facing] @ piece.triangle_normals[facing] + 1e-9 * way)
    depths = -top.heights(piece.triangle_centres)
    walls = (depths > radius) & (depths < _TUBE_LENGTH * radius)
    normals, areas = piece.triangle_normals[walls], piece.triangle_areas[walls]
    straight = np.linalg.eigvalsh(normals.T * areas @ normals)[0] < _TUBE_SLOPE**2 * areas.sum()
    end, usual, further = (_section(piece, top, d * radius) for d in (_TUBE_END, 1, _TUBE_LENGTH))
    if straight and end > _ABRUPT * usual > 0 and further > usual / 2:
        plane = top.moved(-_TUBE_END * radius)
        return Stump(plane, outline(piece, *plane)[:, 0], float(radius), bool(piece.on_rim.any()))
    return None


def _section(piece: Mesh, plane: Plane, depth: float) -> float:
    """The area inside the outline so far behind a plane; the piece may be open at the plane."""
    return area_ahead(piece, plane.moved(-depth).point, -plane.normal)


def _rim_planes(piece: Mesh, size: float) -> Iterator[Plane]:
    """For each flat rim with the piece behind it, a plane that just clears it."""
    ends = piece.rim_edges
    loop = components(len(piece.vertices), *ends.T)
    for number in np.unique(loop[ends]):
        points = piece.vertices[loop == number]
        variances, axes = principal_axes(points)
        radius = np.sqrt(variances.sum())
        if radius > _NARROWEST * size and variances[0] < (_RIM_ROUGHNESS * radius) ** 2:
            normal = unit(axes[:, 0] * np.sign(axes[:, 0] @ (points.mean(axis=0) - piece.centre)))
            plane = Plane(points[np.argmin(points @ normal)], normal)
            if plane.heights(piece.vertices).max() < plane.heights(points).max() + _EDGE * size:
                yield plane
