"""Where the training shapes came from. The model file does not say, so that it can be shared."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import slicer

from surrogate_ssm.correspondence.shape_set import ShapeSource
from surrogate_ssm.workflows.example import example_shape
from surrogate_ssm.workflows.sources import one_source
from SurrogateSSMLib.scene.nodes.shapes import NodeShape, node_shape
from SurrogateSSMLib.scene.stored import Stored


@dataclass(frozen=True)
class Origins(Stored):
    """Each training shape's file, or the role of a reference to its node and any segment's ID."""

    files: Mapping[str, str] = field(default_factory=dict)
    labels: Sequence[int] = ()
    segments: Sequence[str] = ()
    nodes: Mapping[str, tuple[str, str | None]] = field(default_factory=dict)
    example: bool = False

    def with_source(
        self, parameters: slicer.vtkMRMLScriptedModuleNode, source: ShapeSource
    ) -> Origins:
        """Add one more shape's file, or a reference to its node, which outlasts renaming."""
        files = {name: file for name, file in self.files.items() if name != source.id}
        if not isinstance(source, NodeShape):
            return replace(self, files=files | {source.id: source.origin})
        role = self.nodes[source.id][0] if source.id in self.nodes else f"Origin{len(self.nodes)}"
        present = parameters.GetScene().IsNodePresent(source.node)
        parameters.SetNodeReferenceID(role, source.node.GetID() if present else None)
        return replace(self, files=files, nodes={**self.nodes, source.id: (role, source.segment)})

    def source(
        self, parameters: slicer.vtkMRMLScriptedModuleNode, shape_id: str
    ) -> ShapeSource | None:
        """The shape as it is now, if it is still at hand."""
        known = shape_id in self.files or shape_id in self.nodes
        name = shape_id if known else re.sub("_[LR]$", "", shape_id)  # one file gave both sides
        if name in self.files and Path(self.files[name]).is_file():
            return replace(one_source(self.files[name], self.labels, self.segments), id=shape_id)
        if name in self.nodes:
            role, segment = self.nodes[name]
            node = parameters.GetNodeReference(role)
            if node is not None and (not segment or node.GetSegmentation().GetSegment(segment)):
                return node_shape(shape_id, node, segment)
        if self.example:
            return ShapeSource(shape_id, lambda: example_shape(shape_id), shape_id)
        return None

    @classmethod
    def move(
        cls, old: slicer.vtkMRMLScriptedModuleNode, new: slicer.vtkMRMLScriptedModuleNode
    ) -> None:
        """Move the origins from one parameter node to another."""
        origins = cls.read(old)
        references = {role: old.GetNodeReferenceID(role) for role, _ in origins.nodes.values()}
        cls.clear(old)
        origins.write(new)
        for role, node_id in references.items():
            new.SetNodeReferenceID(role, node_id)

    @classmethod
    def clear(cls, parameters: slicer.vtkMRMLScriptedModuleNode) -> None:
        """Remove the origins and their node references, even if the entries cannot be read."""
        roles: list[str] = []
        parameters.GetNodeReferenceRoles(roles)
        for role in roles:
            if role.removeprefix("Origin").isdigit():
                parameters.RemoveNodeReferenceIDs(role)
        cls().write(parameters)
