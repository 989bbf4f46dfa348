"""The nodes that the module makes: found again by role, reused, and kept in one folder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import slicer

_FOLDER_UID = ("SurrogateSSM", "Outputs")
_SYNTHETIC = " (synthetic)"
_DISTRUSTED = "SurrogateSSM.NotTrusted"


def marked(name: str, trusted: bool) -> str:
    """A node's or segment's name, which says if it is to be distrusted."""
    return name if trusted else f"NOT TRUSTED {name}"


def is_trusted(node: slicer.vtkMRMLNode) -> bool:
    """Whether an output is trusted, whatever it has been called since."""
    return not node.GetAttribute(_DISTRUSTED)


@dataclass(frozen=True)
class Outputs:
    """The module's nodes. The parameter node refers to each by its role, and never by its name."""

    parameters: slicer.vtkMRMLScriptedModuleNode
    synthetic: bool = False

    def nodes(self, role: str) -> list[slicer.vtkMRMLNode]:
        """List the nodes of a role that the user has not deleted."""
        count = self.parameters.GetNumberOfNodeReferences(role)
        found = (self.parameters.GetNthNodeReference(role, index) for index in range(count))
        return [node for node in found if node is not None]

    def only(self, role: str) -> slicer.vtkMRMLNode | None:
        """The role's one node, unless the user deleted it."""
        return next(iter(self.nodes(role)), None)

    def provide(
        self,
        role: str,
        kind: str,
        names: Sequence[str],
        dress: Callable[[slicer.vtkMRMLNode], None] | None = None,
        *,
        trusted: bool = True,
    ) -> list[slicer.vtkMRMLNode]:
        """Keep one node of the MRML class ``kind`` for each name. Only new ones are dressed."""
        self.remove(role, keep=len(names))
        for name in names[len(self.nodes(role)) :]:
            node = self.add(role, kind, name, trusted=trusted)
            if dress:
                dress(node)
        nodes = self.nodes(role)
        for node, name in zip(nodes, names, strict=True):
            self._label(node, name, trusted)
        return nodes

    def add(self, role: str, kind: str, name: str, *, trusted: bool = True) -> slicer.vtkMRMLNode:
        """Add one more node, beside any that have the role."""
        node = self.parameters.GetScene().AddNewNodeByClass(kind, name)
        self._label(node, name, trusted)
        self.parameters.AddNodeReferenceID(role, node.GetID())
        if node.IsA("vtkMRMLDisplayableNode"):
            node.CreateDefaultDisplayNodes()
        _put_in_folder(node)
        return node

    def remove(self, role: str, *, keep: int = 0) -> None:
        """Delete all but the first nodes."""
        for node in self.nodes(role)[keep:]:
            remove_node(node)

    def _label(self, node: slicer.vtkMRMLNode, name: str, trusted: bool) -> None:
        name = name.replace("&", "+")  # Slicer cannot reopen a scene with it in a file's name
        if self.synthetic:
            name = f"{name.removesuffix(_SYNTHETIC)}{_SYNTHETIC}"
        node.SetName(marked(name, trusted))
        node.SetAttribute(_DISTRUSTED, None if trusted else "1")


def remove_node(node: slicer.vtkMRMLNode) -> None:
    """Remove a node, along with its display and storage nodes."""
    scene = node.GetScene()
    hierarchy = scene.GetSubjectHierarchyNode()
    count = node.GetNumberOfDisplayNodes() if node.IsA("vtkMRMLDisplayableNode") else 0
    displays = [node.GetNthDisplayNode(index) for index in range(count)]
    storage = node.GetStorageNode() if node.IsA("vtkMRMLStorableNode") else None
    if item := hierarchy.GetItemByDataNode(node):
        hierarchy.RemoveItem(item, False, False)
    for each in (*displays[::-1], storage, node):
        if each is not None and each.GetScene() is not None:
            scene.RemoveNode(each)


def _put_in_folder(node: slicer.vtkMRMLNode) -> None:
    hierarchy = node.GetScene().GetSubjectHierarchyNode()
    if not (folder := hierarchy.GetItemByUID(*_FOLDER_UID)):
        folder = hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), "SurrogateSSM")
        hierarchy.SetItemUID(folder, *_FOLDER_UID)
    if item := hierarchy.GetItemByDataNode(node):  # the application adds one; bare MRML does not
        hierarchy.SetItemParent(item, folder)
    else:
        hierarchy.CreateItem(folder, node)
