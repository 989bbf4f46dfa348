"""Meshes as a sequence that Slicer can play."""

from __future__ import annotations

from collections.abc import Sequence

import slicer

from surrogate_ssm.io.meshes.sequence import Frame, index_text
from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.scene.appearance import BONE, colour_by_uncertainty, outline
from SurrogateSSMLib.scene.nodes.surfaces import write_surface
from SurrogateSSMLib.scene.outputs import Outputs

SEQUENCE, BROWSER, FRAME = "Sequence", "SequenceBrowser", "SequenceFrame"


def show_sequence(
    outputs: Outputs, model: ShapeModel, name: str, frames: Sequence[Frame], index: str, unit: str
) -> slicer.vtkMRMLSequenceNode:
    """In place of the last one, with a browser and a model node that shows its current frame."""
    remove_sequence(outputs)
    sequence: slicer.vtkMRMLSequenceNode = outputs.add(SEQUENCE, "vtkMRMLSequenceNode", name)
    sequence.SetIndexName(index)
    sequence.SetIndexUnit(unit)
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
    colour_by_uncertainty(shown, model)
    browser = outputs.add(BROWSER, "vtkMRMLSequenceBrowserNode", f"{name}, browser")
    with slicer.util.NodeModify(browser):  # or Slicer adds a frame of its own in between
        browser.SetAndObserveMasterSequenceNodeID(sequence.GetID())
        browser.AddProxyNode(shown, sequence, False)
        browser.SetSelectedItemNumber(0)
    return sequence


def remove_sequence(outputs: Outputs) -> None:
    """The browser goes first, or it would make its frame again."""
    for role in (BROWSER, FRAME, SEQUENCE):
        outputs.remove(role)
