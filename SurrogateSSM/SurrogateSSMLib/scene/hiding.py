"""Hiding the patient's expected shape, and all that is drawn with it, while another is shown."""

from __future__ import annotations

from SurrogateSSMLib.scene.drawing import MEAN, MODE, SAMPLES
from SurrogateSSMLib.scene.figures import FIGURE_PARTS
from SurrogateSSMLib.scene.landmark_list import LANDMARKS
from SurrogateSSMLib.scene.outputs import Outputs

WHILE_EXPLORING, WHILE_FITTING = "HiddenWhileExploring", "HiddenWhileFitting"
WHILE_PLAYING = "HiddenWhilePlaying"


def hide(outputs: Outputs, reason: str) -> None:
    """Until `unhide` for the same reason, even if the scene is saved in between."""
    for role in (MEAN, SAMPLES, MODE, *FIGURE_PARTS, LANDMARKS):
        for node in outputs.nodes(role):
            if (display := node.GetDisplayNode()) is not None and display.GetVisibility():
                display.SetVisibility(False)
                outputs.parameters.AddNodeReferenceID(reason, node.GetID())


def unhide(outputs: Outputs, reason: str) -> None:
    """What was hidden before `hide` stays so."""
    for node in outputs.nodes(reason):
        node.GetDisplayNode().SetVisibility(True)
    outputs.parameters.RemoveNodeReferenceIDs(reason)
