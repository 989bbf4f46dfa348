"""The example from an empty scene to a segment, by way of the panel's own buttons."""

from __future__ import annotations

import time
from collections.abc import Callable
from math import prod

import ctk
import qt
import slicer
from slicer.i18n import tr as _

from SurrogateSSMLib.panel.tabs import Panel

_PATIENCE = 600  # seconds for one job


def walk_through(panel: Panel, tell: Callable[[str], None]) -> None:
    """Drive the panel from the example to a fitted segment. ``tell`` announces each stage."""
    logic = panel.context.logic

    tell(_("Making the example"))
    _press(panel, "example")
    assert logic.getModel(), "The example gave no model."

    tell(_("Entering a value"))
    panel.widget.currentIndex = 0
    (slider,) = _named(panel, qt.QWidget, "height").findChildren(ctk.ctkSliderWidget)
    slider.value = 170
    assert logic.getDistribution().given == {"height": 170}, "The height did not become known."
    assert logic.getDistribution().remaining_variability < 0.9, "The height narrowed nothing."
    logic.forgetValues()

    tell(_("Finding and fitting"))
    _press(panel, "fit")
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


def _named(panel: Panel, kind: type, name: str) -> qt.QWidget:
    return [each for each in panel.widget.findChildren(kind) if each.objectName == name][-1]


def _press(panel: Panel, name: str) -> None:
    """Click a button, and wait for any work that it starts."""
    panel.context.update()
    button = _named(panel, qt.QAbstractButton, name)
    assert button.enabled, button.toolTip
    button.click()
    deadline = time.monotonic() + _PATIENCE
    while panel.context.runner.missing():
        assert time.monotonic() < deadline, "The work does not end."
        slicer.app.processEvents()
        time.sleep(0.02)
    panel.context.update()
