"""The shapes in model nodes and segmentation nodes, and their IDs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import slicer

from surrogate_ssm.correspondence.shape_set import ShapeSource
from surrogate_ssm.diagnostics import Option
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.ids import bare_id, identify
from surrogate_ssm.io.stamps import Stamp
from surrogate_ssm.wording import listed
from surrogate_ssm.workflows.inputs import Input
from SurrogateSSMLib.scene.nodes.kinds import require
from SurrogateSSMLib.scene.nodes.segments import (
    describe,
    read_segment,
    stamp_of_segment,
    world_mask,
)
from SurrogateSSMLib.scene.nodes.surfaces import read_surface, stamp_of_mesh


@dataclass(frozen=True)
class NodeShape(ShapeSource):
    """A shape that is a model node, or the segment with this ID in a segmentation node."""

    node: slicer.vtkMRMLNode
    segment: str | None

    @property
    def node_stamp(self) -> Stamp | None:
        """What the node says of itself, if it comes from a model."""
        if self.segment is None:
            return stamp_of_mesh(self.node)
        return stamp_of_segment(self.node, self.segment)

    def content(self) -> Mesh | Volume:
        """Read a segment's voxels if it has any of its own, and else the mesh with its stamp."""
        if self.segment and not self.node_stamp and (mask := world_mask(self.node, self.segment)):
            return mask
        return self.stamped(self.read())

    def stamped(self, mesh: Mesh) -> Mesh:
        """Give the shape's mesh the node's stamp, by which the library knows its own results."""
        return mesh.stamped(stamp.comment) if (stamp := self.node_stamp) else mesh

    def as_input(self) -> Input:
        """Read the shape for the library, which checks any side that the user's name states."""
        named_by_us = self.node_stamp and identify(self.id).side
        return Input(self.content(), self.origin, "The shape" if named_by_us else self.id)

    def as_evidence(self) -> Input:
        """Read the shape for a fit, which takes the side from the geometry alone."""
        return Input(self.content(), self.origin, "shape")


def node_shape(name: str, node: slicer.vtkMRMLNode, segment: str | None = None) -> NodeShape:
    """Take a model node or a segment as the shape with the ID ``name``."""
    if segment is None:
        return NodeShape(name, partial(read_surface, node), node_id(node), node, None)
    read = partial(read_segment, node, segment)
    return NodeShape(name, read, describe(node, segment), node, segment)


def node_id(node: slicer.vtkMRMLNode) -> str:
    """The node's name, without a file's ending."""
    return bare_id(node.GetName() or node.GetID())


def shape_id(shape: slicer.vtkMRMLNode | str) -> str:
    """Return the ID of a shape that is given by its ID or by its node."""
    if isinstance(shape, str):
        return shape
    require(shape, "vtkMRMLDisplayableNode", "a shape's node")
    return node_id(shape)


def one_shape(node: slicer.vtkMRMLNode, segment: str | None, verb: str) -> NodeShape:
    """A model node, or a segment by name or ID, which may be left out if it is the only one."""
    sources = shape_sources(node, segment or ())
    if len(sources) != 1:
        names = listed(source.origin for source in sources)
        raise InputError(f"{verb} one shape, not {names}. Choose it with ", Option("segment"), ".")
    return sources[0]


def with_segment(shape: Any) -> tuple[slicer.vtkMRMLNode, str | None]:
    """Return the node and any segment of a shape that is given as a node or as such a pair."""
    node, segment = shape if isinstance(shape, tuple) and len(shape) == 2 else (shape, None)
    require(node, "vtkMRMLDisplayableNode", "a node, or a pair of a node and a segment")
    return node, segment


def shape_sources(
    nodes: slicer.vtkMRMLNode | Iterable[slicer.vtkMRMLNode], segments: str | Sequence[str] = ()
) -> list[NodeShape]:
    """List a shape for each model node, and for each segment of these names or IDs, or else all.

    A shape's ID is its node's name. Where a node gives several shapes it is the segment's name,
    and where that recurs, as ``femur_left`` does in every scan, the two joined.
    """
    nodes = [*nodes] if isinstance(nodes, Iterable) and not isinstance(nodes, str) else [nodes]
    wanted = [segments] if isinstance(segments, str) else segments
    sources, chosen = [], []
    for node in nodes:
        if isinstance(node, slicer.vtkMRMLSegmentationNode):
            chosen.append((node, _chosen(node, wanted)))
        else:
            require(node, "vtkMRMLModelNode", "a model node or a segmentation node")
            sources.append(node_shape(node_id(node), node))
    found = Counter(key for _, names in chosen for pair in names.items() for key in set(pair))
    if unknown := [name for name in wanted if name not in found]:
        raise InputError(f"There is no segment {listed(unknown)}. Check the name, or leave it out.")
    for node, names in chosen:
        recurring = any(found[name] > 1 for name in names.values())
        for segment_id, name in names.items():
            among_others = f"{node_id(node)}_{name}" if recurring else name
            own_id = node_id(node) if len(names) == 1 else among_others
            sources.append(node_shape(own_id, node, segment_id))
    return sources


def _chosen(node: slicer.vtkMRMLSegmentationNode, wanted: Sequence[str]) -> dict[str, str]:
    """The names of the wanted segments, by ID."""
    segmentation = node.GetSegmentation()
    names = {i: segmentation.GetSegment(i).GetName() for i in segmentation.GetSegmentIDs()}
    chosen = {i: name for i, name in names.items() if not wanted or i in wanted or name in wanted}
    if not chosen:
        raise InputError(
            f"'{node.GetName()}' has no segment {listed(wanted) if wanted else 'yet'}. "
            f"Its segments: {listed(names.values())}. Choose among those, or leave the node out."
        )
    return chosen
