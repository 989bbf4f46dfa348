"""Meshes as a sequence that Slicer can play."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import slicer

from surrogate_ssm.io.meshes.sequence import Frame, index_text
from surrogate_ssm.reports.findings import UNCERTAINTY
from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.scene.appearance import (
    BONE,
    Corner,
    colour_by_uncertainty,
    colour_fit,
    on_slices,
    outline,
)
from SurrogateSSMLib.scene.nodes.surfaces import write_surface
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.patient.drawing import WHILE_PLAYING, hide
from SurrogateSSMLib.scene.patient.state import State

SEQUENCE, BROWSER, FRAME = "Sequence", "SequenceBrowser", "SequenceFrame"


def show_sweep(
    outputs: Outputs, model: ShapeModel, surrogate: str, frames: Sequence[Frame]
) -> slicer.vtkMRMLSequenceNode:
    """Show the shapes for a surrogate's values, where the mean lies and in its colours."""
    with slicer.util.NodeModify(outputs.parameters):
        sequence, shown = _show(outputs, model, f"SSM sweep of {surrogate}", frames, surrogate)
        colour_by_uncertainty(shown, model)
        on_slices(shown, bool(State.read(outputs.parameters).placement.points))
    return sequence


def show_series(
    outputs: Outputs, model: ShapeModel, name: str, frames: Sequence[Frame], phase: str | None
) -> slicer.vtkMRMLSequenceNode:
    """Show the fits to a series of frames, all on one colour scale."""
    with slicer.util.NodeModify(outputs.parameters):
        sequence, shown = _show(outputs, model, name, frames, phase)
        uncertainty = np.concatenate([scalars[UNCERTAINTY] for *_, scalars in frames])
        colour_fit(shown, uncertainty, Corner.MODEL)
    return sequence


def _show(
    outputs: Outputs, model: ShapeModel, name: str, frames: Sequence[Frame], index: str | None
) -> tuple[slicer.vtkMRMLSequenceNode, slicer.vtkMRMLModelNode]:
    """Show frames, indexed by a surrogate or else by number, in place of the patient's shapes.

    They replace the last sequence, and get a browser and a model node for the current frame.
    """
    hide(outputs, WHILE_PLAYING)
    remove_sequence(outputs)
    sequence: slicer.vtkMRMLSequenceNode = outputs.add(SEQUENCE, "vtkMRMLSequenceNode", name)
    sequence.SetIndexName(index or "frame")
    sequence.SetIndexUnit(model.surrogates[index].unit if index else "")
    sequence.SetIndexType(
        sequence.TextIndex if isinstance(frames[0][0], str) else sequence.NumericIndex
    )
    sequence.SetNumericIndexValueTolerance(0)
    for value, mesh, scalars in frames:
        node = slicer.vtkMRMLModelNode()
        node.SetName("frame")
        write_surface(node, mesh, **scalars)
        sequence.SetDataNodeAtValue(node, index_text(value))
    shown = outputs.add(FRAME, "vtkMRMLModelNode", f"{name}, frame")
    write_surface(shown, frames[0][1], **frames[0][2])
    outline(shown, BONE, opacity=1, width=3)
    browser = outputs.add(BROWSER, "vtkMRMLSequenceBrowserNode", f"{name}, browser")
    with slicer.util.NodeModify(browser):  # or Slicer adds a frame of its own in between
        browser.SetAndObserveMasterSequenceNodeID(sequence.GetID())
        browser.AddProxyNode(shown, sequence, False)
        browser.SetSelectedItemNumber(0)
    return sequence, shown


def remove_sequence(outputs: Outputs) -> None:
    """Remove the sequence. Its browser goes first, or that would make its frame again."""
    for role in (BROWSER, FRAME, SEQUENCE):
        outputs.remove(role)
