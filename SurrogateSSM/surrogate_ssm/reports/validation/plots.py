"""The figures that have axes. Each is None if the model has nothing for it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from surrogate_ssm.conditioning.distribution import METHODS
from surrogate_ssm.reports.validation.canvas import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    label,
    new_figure,
)
from surrogate_ssm.validation.left_out import DEFAULT
from surrogate_ssm.validation.result import Validation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUALITIES = {
    "surface_error": "Surface error (mm)",
    "distortion": "Area distortion",
    "residual": "Left-out residual (mm)",
}
_MARKS = ((BLUE, "o"), (ORANGE, "s"), (GREEN, "^"))
_MOST_NUMBERED, _MOST_MARKED = 20, 40


def correspondence(found: Validation) -> Figure | None:
    """Plot each measure of the registration's quality over the shapes, in rising order."""
    shapes = found.summary["correspondence"]
    if not (keys := [key for key in QUALITIES if any(each[key] for each in shapes)]):
        return None
    figure = new_figure(2.0)
    for axes, key in zip(figure.subplots(1, len(keys), squeeze=False)[0], keys, strict=True):
        ranked = sorted((x for x in shapes if x[key] is not None), key=lambda x: x[key])
        values, inks = [x[key] for x in ranked], [RED if x["doubtful"] else BLUE for x in ranked]
        axes.scatter(range(1, len(values) + 1), values, 9, inks, lw=0)
        worst = label(ranked[-1]["id"], 22)
        axes.annotate(
            worst, (len(values), values[-1]), (-4, 3), "data", "offset points", ha="right"
        )
        axes.set(title=QUALITIES[key], xlabel="Shapes, ranked", ylim=(0, 1.18 * values[-1]))
        axes.locator_params("x", integer=True, nbins=5)
    return figure


def curves(found: Validation) -> Figure:
    """Plot compactness, generalisation and specificity."""
    summary, figure = found.summary, new_figure(2.2)
    held = 100 * np.array(summary["compactness"])
    spreads = [key for key in ("generalisation", "specificity") if summary[key]["mean"]]
    first, *others = figure.subplots(1, 1 + len(spreads))
    marker = "." if len(held) <= _MOST_MARKED else ""
    first.plot(np.arange(len(held)) + 1, held, color=BLUE, marker=marker)
    first.set(title="Compactness", ylabel="Variance held (%)", ylim=(0, 102))
    for axes, key in zip(others, spreads, strict=True):
        mean, sd = np.array(summary[key]["mean"]), np.array(summary[key]["sd"])
        modes = np.arange(len(mean)) + 1
        axes.fill_between(modes, mean - sd, mean + sd, color=BLUE, alpha=0.15, lw=0)
        axes.plot(modes, mean, color=BLUE, marker=marker)
        axes.set(title=key.capitalize(), ylabel="RMS vertex distance (mm)", ylim=(0, None))
    for axes in (first, *others):
        axes.set(xlabel="Modes", xlim=(0, None))
        axes.locator_params("x", integer=True, nbins=6)
        axes.grid(axis="y", color="0.92")
    return figure


def predictions(found: Validation) -> Figure | None:
    """Plot left-out error and coverage, for each set of inputs and each method."""
    if not (sets := found.summary["sets"]):
        return None
    columns = {
        "error": ("RMS vertex error (mm)", 1),
        "coverage95": ("Coordinates covered (%)", 100),
        "surrogate_coverage95": ("Free surrogates covered (%)", 100),
    }
    if all(x["methods"][DEFAULT]["surrogate_coverage95"] is None for x in sets.values()):
        del columns["surrogate_coverage95"]
    figure, rows = new_figure(0.9 + 0.25 * len(sets)), np.arange(len(sets))
    panels = figure.subplots(1, len(columns), sharey=True)
    for axes, (key, (title, factor)) in zip(panels, columns.items(), strict=True):
        for place, (method, (ink, mark)) in enumerate(zip(METHODS, _MARKS, strict=True)):
            scores, y = [each["methods"][method] for each in sets.values()], rows + (place - 1) / 4
            values = factor * np.array([each[key] for each in scores], float)
            axes.plot(values, y, mark, color=ink, label=method, markersize=3.5, clip_on=False)
            if key == "coverage95":
                low, high = 100 * np.array([each["coverage95_interval"] for each in scores]).T
                axes.hlines(y, low, high, ink, lw=0.8)
        for stripe in rows[::2]:
            axes.axhspan(stripe - 0.5, stripe + 0.5, color="0.955", lw=0, zorder=0)
        if factor == 1:
            axes.set_xlim(0, 1.05 * axes.get_xlim()[1])
        else:
            axes.axvline(95, color=GREY, ls="--", lw=0.8, zorder=1)
            axes.set_xlim(max(min(axes.get_xlim()[0], 75), 0), 100)
        axes.set_xlabel(title)
        axes.tick_params(left=False)
    panels[0].set_yticks(rows, [label(name) for name in sets])
    panels[0].set_ylim(len(sets) - 0.5, -0.5)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure


def correlations(found: Validation) -> Figure | None:
    """Plot the lower half of the correlation matrix."""
    if not (names := [label(name, 26) for name in found.summary["correlations"]["names"]]):
        return None
    r, count = np.array(found.summary["correlations"]["r"], float)[1:, :-1], len(names) - 1
    r[np.triu_indices(count, 1)] = np.nan
    figure = new_figure(min(1.3 + 0.3 * count, 6.6))
    axes, size = figure.subplots(), min(8, 330 / count)
    cells = axes.pcolormesh(r, cmap="RdBu_r", vmin=-1, vmax=1, rasterized=count > _MOST_NUMBERED)
    middles = np.arange(count) + 0.5
    axes.set_xticks(middles, names[:-1], rotation=45, ha="right", rotation_mode="anchor", size=size)
    axes.set_yticks(middles, names[1:], size=size)
    axes.set(ylim=(count, 0), aspect="equal", frame_on=False)
    axes.tick_params(length=0)
    if count <= _MOST_NUMBERED:
        for row, column in np.argwhere(~np.isnan(r)):
            text = f"{r[row, column]:z.2f}".replace("-", "−")
            ink = "white" if abs(r[row, column]) > 0.6 else "black"
            at = middles[column], middles[row]
            axes.text(*at, text, ha="center", va="center", size=6.5, color=ink, in_layout=False)
    figure.colorbar(cells, ax=axes, shrink=0.6, label="Pearson's r", ticks=[-1, -0.5, 0, 0.5, 1])
    return figure


def group_test(found: Validation) -> Figure | None:
    """Plot the groups on the first modes, and their distance among the permutations'."""
    if not (comparison := found.comparison):
        return None
    figure, difference = new_figure(2.6), comparison.difference
    scatter, histogram = figure.subplots(1, 2)
    scores = np.column_stack([found.scores, np.zeros(len(found.scores))])
    for (level, chosen), (ink, mark) in zip(comparison.members.items(), _MARKS, strict=False):
        name = f" {label(level, 20)}"  # a legend skips what starts with an underscore
        scatter.plot(*scores[chosen, :2].T, mark, color=ink, alpha=0.8, mew=0, label=name)
    second = "Mode 2 (SD)" if found.scores.shape[1] > 1 else ""
    scatter.set(
        title=f"Scores by {label(comparison.name, 24)}", xlabel="Mode 1 (SD)", ylabel=second
    )
    scatter.legend(loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0, borderaxespad=0)
    reach = 1.05 * max(difference.distance, difference.chance.max()) or 1
    histogram.stairs(*np.histogram(difference.chance, 40, (0, reach)), fill=True, color="0.7")
    histogram.axvline(difference.distance, color=RED)
    histogram.set(
        title=f"Permutation test: p = {difference.p:.2g}",
        xlabel="RMS distance between the means (mm)",
        ylabel="Permutations",
    )
    return figure
