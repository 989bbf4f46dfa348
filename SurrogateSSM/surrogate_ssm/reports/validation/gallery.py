"""Shapes side by side at one scale, shaded and coloured."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.vectors import unit
from surrogate_ssm.reports.validation.canvas import WIDTH, label, new_figure
from surrogate_ssm.reports.views import round_length

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# In inches.
_TALLEST, _NARROWEST, _WIDEST, _GAP, _LINE, _FOOT = 2.3, 1.1, 3.5, 0.22, 0.15, 0.6
_LETTER = 0.062
_LIGHT = unit(np.array([-0.3, 0.4, 1.0]))
_PLAIN = (0.88, 0.88, 0.86)
_TURNS = {  # to the right, up, and towards the viewer
    "from the left": np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
    "from the front": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "from above": np.eye(3),
}


@dataclass(frozen=True, eq=False)
class Sight:
    """A shape, (v, 3), coloured by ``values``, (v,). A vertex whose value is NaN stays plain."""

    shape: Floats
    values: Floats | None = None
    caption: str = ""
    from_behind: bool = False


@dataclass(frozen=True)
class Scale:
    """A colour scale, which reaches to the largest value, and its meaning."""

    meaning: str
    signed: bool = False


Cell = tuple[Sequence[str], Sequence[Sight]]
"""The lines of a title, and what stands under it."""


def viewpoint(mean: Mesh) -> str:
    """Say where a shape is seen from: along its thinnest axis, and from the front if in doubt."""
    return [*_TURNS][int(np.argmin(np.ptp(mean.vertices, axis=0) * [1.3, 1, 1.3]))]


def both_sides(mean: Mesh, values: Floats) -> list[Sight]:
    """Show a solid from both sides. Points and flat shapes hide nothing, so they get one."""
    front = Sight(mean.vertices, values)
    return [front, replace(front, from_behind=True)] if is_solid(mean) else [front]


def is_solid(mesh: Mesh) -> bool:
    """Tell whether a mesh is a surface that does not lie in a plane of two axes."""
    extents = np.ptp(mesh.vertices, axis=0)
    return mesh.is_surface and bool(extents.min() >= 1e-4 * extents.max())


def gallery(mean: Mesh, cells: Sequence[Cell], scale: Scale) -> Figure:
    """Draw rows of cells with equally many shapes each, over a scale bar and a colour bar."""
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize

    turn, sights = _TURNS[viewpoint(mean)], [sight for _, own in cells for sight in own]
    flat = np.vstack([sight.shape @ turn[:2].T for sight in sights])
    middle, extent = (flat.min(axis=0) + flat.max(axis=0)) / 2, np.ptp(flat, axis=0)
    extent = np.maximum(extent, 0.05 * extent.max())
    across = len(cells[0][1])
    slot = (1.06 if mean.is_surface else 1.25) * extent[0]
    columns = _columns(len(cells), across * slot / extent[1], across)
    width = WIDTH / columns
    inches = min((min(width, _WIDEST * across) - _GAP) / (across * slot), _TALLEST / extent[1])
    head = _LINE * max(len(title) for title, _ in cells) + 0.12
    tall = inches * extent[1]
    row = head + tall + 0.1 + (_LINE if any(sight.caption for sight in sights) else 0)
    height = _FOOT + row * ceil(len(cells) / columns)

    figure = new_figure(height, arranged=False)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(0, height))
    axes.set_axis_off()
    values = np.concatenate([[0], *(each.values for each in sights if each.values is not None)])
    top = float(np.nanmax(np.abs(values))) or 1.0
    colours = ScalarMappable(
        Normalize(-top if scale.signed else 0, top), "RdBu_r" if scale.signed else "YlOrRd"
    )
    for place, (title, own) in enumerate(cells):
        x, y = width * (place % columns + 0.5), height - row * (place // columns)
        for number, line in enumerate(title):
            text, weight = label(line, int(width / _LETTER)), "normal" if number else "bold"
            axes.text(x, y - _LINE * (number + 1), text, ha="center", weight=weight)
        for number, sight in enumerate(own):
            centre = np.array(
                [x + inches * slot * (number - (across - 1) / 2), y - head - tall / 2]
            )
            facing = np.array([-1, 1, -1] if sight.from_behind else [1, 1, 1])
            points = (sight.shape @ turn.T - [*middle, 0]) * facing * inches + [*centre, 0]
            tints = np.tile(_PLAIN, (len(points), 1))
            if sight.values is not None:
                shown = ~np.isnan(sight.values)
                tints[shown] = colours.to_rgba(sight.values[shown])[:, :3]
            _draw(axes, mean.with_vertices(points), tints)
            caption = label(sight.caption, max(int(inches * slot / _LETTER), 5))
            axes.text(centre[0], y - head - tall - _LINE, caption, ha="center")
    bar = figure.add_axes((0.33, 0.42 / height, 0.34, 0.09 / height))
    figure.colorbar(colours, bar, orientation="horizontal", label=scale.meaning)
    _scale_bar(axes, inches)
    return figure


def _columns(cells: int, aspect: float, across: int) -> int:
    """Count the columns that leave the shapes a fair size, spread evenly over the rows."""
    wanted = np.clip(0.7 * _TALLEST * aspect + _GAP, _NARROWEST, 0.85 * across + 0.55)
    rows = ceil(cells / max(int(WIDTH / wanted), 1))
    return ceil(cells / rows)


def _draw(axes: Axes, mesh: Mesh, tints: Floats) -> None:
    """Paint a mesh whose third coordinate points at the viewer, the nearest parts last."""
    from matplotlib.collections import TriMesh
    from matplotlib.tri import Triangulation

    x, y, depth = mesh.vertices.T
    if not mesh.is_surface:
        order, area = np.argsort(depth), float(np.clip(1200 / len(x), 1.5, 22))
        edge = 0.3 if area > 5 else 0
        axes.scatter(
            x[order], y[order], area, tints[order], edgecolors="0.25", lw=edge, rasterized=not edge
        )
        return
    shaded = tints * (0.45 + 0.55 * np.abs(mesh.vertex_normals @ _LIGHT))[:, None]
    triangles = mesh.triangles[np.argsort(mesh.triangle_centres[:, 2])]
    surface = TriMesh(Triangulation(x, y, triangles), facecolors=shaded.clip(0, 1), rasterized=True)
    axes.add_collection(surface, autolim=False)


def _scale_bar(axes: Axes, inches: float) -> None:
    length = round_length(0.9 / inches)
    axes.plot([0.3, 0.3 + length * inches], [0.42, 0.42], "k", lw=1.2, solid_capstyle="butt")
    axes.text(0.3 + length * inches / 2, 0.25, f"{length:g} mm", ha="center")
