"""A chart of the variance that each mode holds."""

from __future__ import annotations

import slicer
from slicer.i18n import tr as _

from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.tables import write_table

CHART, _SERIES, _TABLE = "VarianceChart", "VarianceSeries", "VarianceTable"


def show_variance(outputs: Outputs, model: ShapeModel) -> slicer.vtkMRMLPlotChartNode:
    """A bar for each mode and a line for their sum, in percent of the shapes' whole variance."""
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
    """The chart and all that is behind it."""
    for role in (CHART, _SERIES, _TABLE):
        outputs.remove(role)
