"""The figures that show the shape. Each is None if the model has nothing for it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.conditioning.distribution import DEVIATIONS
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.vectors import dot, length
from surrogate_ssm.reports.validation.gallery import (
    Cell,
    Scale,
    Sight,
    both_sides,
    gallery,
    is_solid,
)
from surrogate_ssm.reports.validation.wording import number
from surrogate_ssm.validation.effects import Effect
from surrogate_ssm.validation.groups import SIGNIFICANT
from surrogate_ssm.validation.left_out import DEFAULT
from surrogate_ssm.validation.plan import usual_sets
from surrogate_ssm.validation.result import Validation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_EFFECTS = 18
_RELATIVE = "% of each panel's largest"
_FROM_MEAN = Scale(f"Distance from the mean ({_RELATIVE})")


def modes(found: Validation) -> Figure:
    """Draw the model's first modes."""
    model = found.model
    shares = 100 * model.variances / model.space.pca.total_variance
    cells = [
        _swing(f"Mode {n + 1}: {shares[n]:.1f} %", low, model.space.mean, high)
        for n, (low, high) in enumerate(found.modes)
    ]
    return gallery(model.mean_mesh, cells, _FROM_MEAN)


def remaining_modes(found: Validation) -> Figure | None:
    """Draw the modes that remain after conditioning, as in the paper's Figure 2."""
    cells = [_swing(f"Condition {n}", *shapes) for n, shapes in found.remaining_modes.items()]
    return gallery(found.model.mean_mesh, cells, _FROM_MEAN) if cells else None


def error_maps(found: Validation) -> Figure | None:
    """Map the default method's left-out error, for each of the usual sets of inputs."""
    mean, scores, errors = found.model.mean_mesh, found.left_out.scores, found.summary["errors"]
    cells = [
        (
            [f"Given: {name}", f"RMS {number(errors[name])} mm"],
            both_sides(mean, scores[name][DEFAULT].vertex_errors),
        )
        for name in usual_sets(found.model)
        if name in scores
    ]
    return gallery(mean, cells, Scale("Left-out RMS error (mm)")) if cells else None


def explained(found: Validation) -> Figure | None:
    """Map the share of each vertex's variance that a surrogate removes."""
    mean = found.model.mean_mesh
    cells = [
        ([name, f"{100 * each.explains:.0f} % overall"], both_sides(mean, 100 * each.explained))
        for name, each in _strongest(found).items()
    ]
    return gallery(mean, cells, Scale("Variance explained (%)")) if cells else None


def shifts(found: Validation) -> Figure | None:
    """Map how the mean shape moves with a surrogate."""
    mean, cells = found.model.mean_mesh, []
    for name, effect in _strongest(found).items():
        shares, reach = _of_largest(movement(mean, effect.shift))
        cells.append(([name, effect.step, reach], both_sides(mean, shares)))
    return gallery(mean, cells, _movement_scale(mean, _RELATIVE)) if cells else None


def group_difference(found: Validation) -> Figure | None:
    """Draw two groups' means, their difference, and the part of it that is significant."""
    if not (comparison := found.comparison):
        return None
    mean, difference = found.model.mean_mesh, comparison.difference
    (first, second), (start, end) = comparison.members, difference.means
    between = mean.with_vertices((start + end) / 2)
    moved = movement(between, end - start)
    certain = np.where(difference.vertex_p <= SIGNIFICANT, moved, np.nan)
    maps = {f"{first} to {second}": moved, f"where p ≤ {SIGNIFICANT}": certain}
    cells = [(["Difference", name], both_sides(between, each)) for name, each in maps.items()]
    if len(cells[0][1]) == 2:
        cells.insert(
            0, (["Means", comparison.name], [Sight(start, None, first), Sight(end, None, second)])
        )
    else:
        cells[:0] = [(["Mean", first], [Sight(start)]), (["Mean", second], [Sight(end)])]
    return gallery(mean, cells, _movement_scale(mean, "mm"))


def movement(mesh: Mesh, shift: Floats) -> Floats:
    """Give a shift, (v, 3), along a solid's outward normals, or else its length, (v,)."""
    return dot(shift, mesh.vertex_normals) if is_solid(mesh) else length(shift)


def _movement_scale(mesh: Mesh, unit: str) -> Scale:
    if is_solid(mesh):
        return Scale(f"Inward (−) or outward (+) movement ({unit})", signed=True)
    return Scale(f"Movement ({unit})")


def _swing(title: str, low: Floats, mean: Floats, high: Floats) -> Cell:
    shares, reach = _of_largest(length(high - mean))
    ends = Sight(low, shares, f"−{DEVIATIONS}σ"), Sight(high, shares, f"+{DEVIATIONS}σ")
    return [title, reach], [ends[0], Sight(mean, None, "mean"), ends[1]]


def _of_largest(values: Floats) -> tuple[Floats, str]:
    """Scale values to percent of their largest, since size would hide all other effects."""
    largest = float(np.abs(values).max())
    return 100 * values / (largest or 1), f"up to {number(largest, 2)} mm"


def _strongest(found: Validation) -> dict[str, Effect]:
    """Pick the strongest effects, in the model's order."""
    kept = sorted(found.effects, key=lambda name: -found.effects[name].explains)[:MOST_EFFECTS]
    return {name: each for name, each in found.effects.items() if name in kept}
