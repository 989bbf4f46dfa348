"""A place for entries that last until the scene is closed, and are never saved with it."""

import slicer

UNSAVED = "Unsaved"


def unsaved_entries(
    parameters: slicer.vtkMRMLScriptedModuleNode,
) -> slicer.vtkMRMLScriptedModuleNode:
    """A second parameter node, which is made on first use."""
    if (node := parameters.GetNodeReference(UNSAVED)) is None:
        node = slicer.vtkMRMLScriptedModuleNode()
        node.SetSaveWithScene(False)
        parameters.GetScene().AddNode(node)
        parameters.SetNodeReferenceID(UNSAVED, node.GetID())
    return node
