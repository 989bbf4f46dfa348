"""How a point, an axis or a measurement is drawn on a shape."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from surrogate_ssm.anatomy.definitions import KINDS, Definition
from surrogate_ssm.anatomy.formulas import Axis, across, crossing, fitted_sphere
from surrogate_ssm.anatomy.measurements import MeasurementSet, Patch, Reading
from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.vectors import length, unit

_MARK = 0.006  # the size of ticks and crosses, as a share of the shape's diagonal
_ARC = 0.4  # an arc's radius, as a share of the shorter arm


@dataclass(frozen=True, eq=False)
class Figure:
    """Polylines, each (n, 3), and the point that a label belongs to, in the shape's frame."""

    lines: list[Floats]
    label_at: Floats


def figure(measures: MeasurementSet, shape: Floats, name: str) -> Figure:
    """A definition on a shape, (v, 3), of either side, with the axes that it is made from.

    An area or a volume is of the whole shape, and has no lines.
    """
    reading, definition = measures.read(shape), measures.definitions.named[name]
    own = _own_figure(measures, reading, shape, definition)
    axes = [
        np.array(reading[part])
        for part in measures.definitions.walk(definition)
        if isinstance(part, Definition) and KINDS[part.type].role == "axes"
    ]
    return Figure([*own.lines, *axes], own.label_at)


def _own_figure(
    measures: MeasurementSet, reading: Reading, shape: Floats, definition: Definition
) -> Figure:
    points = np.array([reading[point] for point in definition.points])
    axes = [reading[axis] for axis in definition.parts[len(points) :]]
    mark = _MARK * float(length(np.ptp(shape, axis=0)))
    match definition.type:
        case "distance":
            return Figure(
                [points, *_cross(points[0], mark), *_cross(points[1], mark)], points.mean(0)
            )
        case "angle" if not axes:
            return _angle(points[1], points[0] - points[1], points[2] - points[1])
        case "angle":
            return _between(*axes)
        case "signed_angle":
            first, second, about = axes
            arms = (across(axis.end - axis.start, about) for axis in (first, second))
            return _angle(_meeting(about, second), *arms)
        case "sphere_diameter":
            return _sphere(*fitted_sphere(points))
        case "curvature":
            return Figure(_rim(measures.patch(definition), shape), points[0])
        case "area" | "volume":
            return Figure([], shape.mean(axis=0))
        case "line" | "shaft":
            return Figure([], np.mean(reading[definition], axis=0))
    return Figure(_cross(reading[definition], mark), reading[definition])


def _cross(point: Floats, size: float) -> list[Floats]:
    return [np.array([point - arm, point + arm]) for arm in size * np.eye(3)]


def _between(first: Axis, second: Axis) -> Figure:
    """The angle where two axes come closest, with each one produced to there."""
    vertex = _meeting(first, second)
    angle = _angle(vertex, first.end - first.start, second.end - second.start)
    produced = [np.array([axis.start, vertex]) for axis in (first, second)]
    return Figure([*angle.lines, *produced], angle.label_at)


def _meeting(axis: Axis, other: Axis) -> Floats:
    """The crossing of two axes, unless they are so nearly parallel that it is far from both."""
    point, ends = crossing(axis, other), np.array([*axis, *other])
    near = length(point - ends.mean(axis=0)) <= length(np.ptp(ends, axis=0))
    return point if near else axis.start


def _angle(vertex: Floats, first: Floats, second: Floats) -> Figure:
    """Two arms from a vertex, and the arc between them."""
    along = unit(first)
    aside = unit(second - (second @ along) * along)
    turns = np.linspace(0, np.arctan2(second @ aside, second @ along), 25)
    arc = vertex + _ARC * min(length(first), length(second)) * _arc(along, aside, turns)
    return Figure([np.array([vertex + first, vertex, vertex + second]), arc], arc[len(arc) // 2])


def _sphere(centre: Floats, radius: Floats) -> Figure:
    """Draw a sphere as three great circles."""
    turns, axes = np.linspace(0, 2 * np.pi, 49), np.eye(3)
    circles: list[Floats] = [centre + radius * _arc(axes[i - 1], axes[i], turns) for i in range(3)]
    return Figure(circles, centre + radius * axes[2])


def _arc(along: Floats, aside: Floats, turns: Floats) -> Floats:
    return np.outer(np.cos(turns), along) + np.outer(np.sin(turns), aside)


def _rim(patch: Patch, shape: Floats) -> list[Floats]:
    """The edges that belong to only one of the patch's triangles."""
    points = patch.anchors.on(shape)
    return list(points[Mesh(points, patch.triangles).rim_edges])
