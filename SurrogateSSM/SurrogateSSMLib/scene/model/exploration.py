"""The model's modes: a shape that is moved along them, and a chart of their variance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np
import slicer
from slicer.i18n import tr as _

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.model.space import Basis
from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.scene.appearance import BONE, on_slices, outline
from SurrogateSSMLib.scene.nodes.surfaces import write_surface
from SurrogateSSMLib.scene.nodes.tables import write_table
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.stored import Stored

EXPLORED = "ExploredShape"
BROWSED = 8  # modes

_BROWSED_MODES: WeakKeyDictionary[ShapeModel, dict[Basis, Floats]] = WeakKeyDictionary()

CHART, _SERIES, _TABLE = "VarianceChart", "VarianceSeries", "VarianceTable"


@dataclass(frozen=True)
class Exploration(Stored):
    """What is explored: a training ``shape`` by its name in the scene, or else ``deviations``."""

    VERSION: ClassVar[int] = 2

    shape: str | None = None
    with_mean: bool = False
    deviations: Sequence[float] | None = None
    basis: Basis = "pca"


def mode_count(model: ShapeModel, basis: Basis) -> int:
    """How many modes can be explored. All but PCA's depend on their number, so it is fixed."""
    return len(model.variances) if basis == "pca" else min(BROWSED, len(model.variances))


def browsed_modes(model: ShapeModel, basis: Basis) -> Floats:
    """The first `ShapeModel.modes`, found once for each model."""
    known = _BROWSED_MODES.setdefault(model, {})
    if basis not in known:
        known[basis] = model.modes(min(BROWSED, len(model.variances)), basis)
    return known[basis]


def show_explored(
    outputs: Outputs, model: ShapeModel, deviations: Sequence[float], basis: Basis
) -> slicer.vtkMRMLModelNode:
    """Show the model's own mean, moved along its first modes by so many σ."""
    if basis == "pca":
        shape = model.shape(np.sqrt(model.variances[: len(deviations)]) * deviations)
    else:
        modes = browsed_modes(model, basis)[: len(deviations)]
        shape = model.space.mean + np.tensordot(deviations, modes, 1)
    (node,) = outputs.provide(
        EXPLORED, "vtkMRMLModelNode", ["SSM explored shape"], lambda new: outline(new, BONE, 1, 3)
    )
    write_surface(node, Mesh(shape, model.triangles))
    on_slices(node, False)
    node.SetDisplayVisibility(True)
    return node


def show_variance(outputs: Outputs, model: ShapeModel) -> slicer.vtkMRMLPlotChartNode:
    """Chart a bar for each mode and a line for their sum, in percent of the whole variance."""
    shares = 100 * model.variances / model.space.pca.total_variance
    columns = {"share": shares.tolist(), "cumulative": shares.cumsum().tolist()}
    (table,) = outputs.provide(_TABLE, "vtkMRMLTableNode", ["SSM variance table"])
    write_table(table, {"mode": range(1, len(shares) + 1), **columns})

    (chart,) = outputs.provide(CHART, "vtkMRMLPlotChartNode", ["SSM variance"])
    chart.SetTitle(chart.GetName())
    chart.SetXAxisTitle(_("Mode"))
    chart.SetYAxisTitle(_("Variance (%)"))
    chart.RemoveAllPlotSeriesNodeIDs()
    names = [_("Each mode"), _("Cumulative")]
    bars, line = outputs.provide(_SERIES, "vtkMRMLPlotSeriesNode", names)
    for series, column, kind, colour in (
        (bars, "share", bars.PlotTypeScatterBar, (0.15, 0.45, 1.0)),
        (line, "cumulative", line.PlotTypeScatter, (1.0, 0.3, 0.1)),
    ):
        series.SetAndObserveTableNodeID(table.GetID())
        series.SetPlotType(kind)
        series.SetXColumnName("mode")
        series.SetYColumnName(column)
        series.SetColor(colour)
        chart.AddAndObservePlotSeriesNodeID(series.GetID())
    return chart


def remove_variance(outputs: Outputs) -> None:
    """Remove the chart and all that is behind it."""
    for role in (CHART, _SERIES, _TABLE):
        outputs.remove(role)
