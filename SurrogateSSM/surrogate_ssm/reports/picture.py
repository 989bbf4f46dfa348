"""A picture of a distribution and a fit over a CT. Matplotlib draws it, with no display."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.cuts.sections import outline
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.disk import replacing

_BONE_WINDOW = (-300, 1100)  # Hounsfield units
_PIXEL = 0.5  # mm


@dataclass(frozen=True, eq=False)
class View:
    """A slice through ``centre``, with unit vectors to the picture's right and top; sizes in mm."""

    title: str
    centre: Floats
    right: Floats
    up: Floats
    width: float
    height: float

    def flat(self, points: Floats) -> Floats:
        """Project LPS points, (..., 3), into the picture, (..., 2)."""
        return np.asarray((points - self.centre) @ np.column_stack([self.right, self.up]))

    @property
    def normal(self) -> Floats:
        """The unit vector towards the viewer, in LPS."""
        return np.cross(self.right, self.up)


def save_picture(
    path: Path,
    title: str,
    image: Volume,
    views: Sequence[View],
    fitted: Mesh,
    mean: Mesh,
    samples: Sequence[Mesh],
    uncertainty: Floats,
) -> None:
    """Draw the surface coloured by its uncertainty, beside two tall and two small slices."""
    figure = Figure(figsize=(11, 8), layout="constrained")
    figure.suptitle(title)
    axes = figure.subplot_mosaic("sabc;sabd", width_ratios=[1, 1, 1, 1.6])
    colours = ScalarMappable(Normalize(0, float(uncertainty.max())), colormaps["viridis"])
    _draw_surface(axes["s"], views[0], mean, colours.to_rgba(uncertainty[mean.triangles].mean(1)))
    figure.colorbar(colours, ax=axes["s"], location="left", shrink=0.5, label="Uncertainty (mm)")
    for key, view in zip("abcd", views, strict=True):
        _draw_slice(axes[key], view, image)
        _draw_outlines(
            axes[key], view, samples, "Samples", color="#35c4f0", linewidth=0.4, alpha=0.6
        )
        _draw_outlines(axes[key], view, [mean], "Conditional mean", color="#ffb000", linewidth=1.5)
        _draw_outlines(axes[key], view, [fitted], "Fit to the CT", color="#ff3b6b", linewidth=1)
    figure.legend(*axes["a"].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=110)


def _frame(axes: Axes, view: View, title: str) -> None:
    x, y = view.width / 2, view.height / 2
    axes.set(xlim=(-x, x), ylim=(-y, y), aspect="equal", title=title)
    axes.set_axis_off()


def _draw_surface(axes: Axes, view: View, mesh: Mesh, colours: Floats) -> None:
    facing = mesh.triangle_normals @ view.normal
    order = np.argsort(mesh.triangle_centres @ view.normal)  # the nearest are painted last
    order = order[facing[order] > 0]
    shaded = colours[order, :3] * (0.45 + 0.55 * facing[order, None])
    faces = list(view.flat(mesh.corners[order]))
    axes.add_collection(PolyCollection(faces, color=shaded.tolist(), linewidth=0.3))
    _frame(axes, view, "Conditional mean")


def _draw_slice(axes: Axes, view: View, image: Volume) -> None:
    x, y = view.width / 2, view.height / 2
    across, down = np.meshgrid(np.arange(-x, x, _PIXEL), np.arange(y, -y, -_PIXEL))
    points = view.centre + across[..., None] * view.right + down[..., None] * view.up
    values = np.where(image.contains(points), image.sample(points), _BONE_WINDOW[0])
    axes.imshow(values, "gray", Normalize(*_BONE_WINDOW), extent=(-x, x, -y, y))
    _frame(axes, view, view.title)


def _draw_outlines(
    axes: Axes, view: View, meshes: Sequence[Mesh], label: str, **style: Any
) -> None:
    segments = np.vstack([outline(mesh, view.centre, view.normal) for mesh in meshes])
    axes.add_collection(LineCollection(list(view.flat(segments)), label=label, **style))
