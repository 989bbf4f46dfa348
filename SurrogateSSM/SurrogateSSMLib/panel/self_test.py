"""The example from an empty scene to a segment, by way of the panel's own buttons."""

from __future__ import annotations

import time
from collections.abc import Callable
from math import prod

import qt
import slicer
from slicer.i18n import tr as _

from SurrogateSSMLib.panel.steps import Panel, Step

_PATIENCE = 600  # seconds for one job


def walk_through(panel: Panel, tell: Callable[[str], None]) -> None:
    """Drive the panel from the example to a fitted segment. ``tell`` announces each stage."""
    logic, (model, _measurements, patient, fit, _export) = panel.context.logic, panel.steps

    tell(_("Making the example"))
    _press(panel, model, "example")
    assert logic.getModel(), "The example gave no model."

    tell(_("Entering a value"))
    _press(panel, patient, "femur_length")
    assert logic.getDistribution().remaining_variability < 0.9, "A length narrowed nothing."
    _press(panel, patient, "femur_length")
    assert not logic.getDistribution().given, "The length stayed known."

    tell(_("Placing the landmarks"))
    truth = slicer.util.getNode("SSM example points*")
    for index in range(truth.GetNumberOfControlPoints()):
        question = logic.askForPoint(truth.GetNthControlPointLabel(index))
        assert question
        _press(panel, fit, "place")
        waiting = question.pointsNode.GetControlPointIndexByLabel(question.name)
        position = truth.GetNthControlPointPositionWorld(index)
        question.pointsNode.SetNthControlPointPositionWorld(waiting, position)

    tell(_("Fitting"))
    _press(panel, fit, "fit")
    fitted = logic.getFit()
    assert fitted, "The fit gave no result."
    assert fitted.trusted, fitted.reasons
    assert {fitted.status[name] for name in fitted.measurements} == {"observed"}, fitted.status
    segmentation, segment, volume = fitted.segments[0]
    assert volume
    voxels = slicer.util.arrayFromSegmentBinaryLabelmap(segmentation, segment, volume).sum()
    share = voxels * prod(volume.GetSpacing()) / fitted.mesh.volume
    assert abs(share - 1) < 0.05, f"The segment has {share:.0%} of the surface's volume."
    tell(_("The test passed."))


def _press(panel: Panel, step: Step, name: str) -> None:
    """Open the step, click a button, and wait for any work that it starts."""
    step.widget.collapsed = False
    panel.context.update()
    buttons = step.widget.findChildren(qt.QAbstractButton)
    button = [each for each in buttons if each.objectName == name][-1]  # not one to be deleted
    assert button.enabled, button.toolTip
    button.click()
    deadline = time.monotonic() + _PATIENCE
    while panel.context.runner.missing():
        assert time.monotonic() < deadline, "The work does not end."
        slicer.app.processEvents()
        time.sleep(0.02)
    panel.context.update()
