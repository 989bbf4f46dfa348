"""Trimming shapes that a field of view has cut, so that all end at one level."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.shape_set import ShapeSet, ShapeSource
from surrogate_ssm.correspondence.shared_part import Reference
from surrogate_ssm.correspondence.triage import Triage
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.cuts.faces import Plane
from surrogate_ssm.geometry.cuts.stumps import Stump, severed, stumps
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.remesh import remesh
from surrogate_ssm.geometry.surfaces.repair import repaired
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.progress import Memo, Progress

_MISFIT = (
    0.58  # pieces of one end of real femurs have up to 0.46, and of opposite ends 0.63 or more
)
_REFERENCES = 3
_LEAST_SHARED = 0.25  # of the smallest piece
_SHORTFALL = 0.04  # of the template's size
_FEWEST_VERTICES = 1500


@dataclass(frozen=True, eq=False)
class Trimmed:
    """Shapes that end at one anatomical level, and the ``planes`` of that level on each.

    ``template`` is a given one, cut likewise. ``short`` indexes shapes that lack the part.
    """

    shapes: ShapeSet
    planes: Sequence[Sequence[Plane]]
    template: Mesh | None
    short: Sequence[int] = ()

    def length(self, index: int) -> float:
        """From the middle of a shape's cut to its furthest point, in mm."""
        vertices, plane = self.shapes.as_given(index).vertices, self.planes[index][0]
        heights = plane.heights(vertices)
        middle = vertices[heights > heights.max() - 0.01 * np.ptp(heights)].mean(axis=0)
        return float(length(vertices - middle).max())


def to_shared_part(
    shapes: ShapeSet, triage: Triage, template: Mesh | None, progress: Progress, memo: Memo
) -> Trimmed:
    """At the furthest level that all of them reach, but for those that are of another part."""
    candidates = sorted((i for i in triage.cut if triage.stumps[i]), key=triage.areas.__getitem__)
    for smallest in candidates[:_REFERENCES]:
        reference = Reference.of(shapes.surface(smallest), triage.stumps[smallest])
        poses, strangers = _poses(reference, shapes, triage.stumps, progress, memo)
        if 2 * len(strangers) < len(shapes):
            break
    else:
        raise _too_little(shapes.ids[candidates[0]])
    kept = [index for index in range(len(shapes)) if index not in strangers]
    planes = reference.shared_planes(
        [each.transformed(poses[i].inverse()) for i in kept for each in triage.stumps[i]],
        (poses[i].inverse()(shapes.surface(i).vertices) for i in kept if not triage.stumps[i]),
    )
    if np.mean(np.all([p.heights(reference.cloud.points) < 0 for p in planes], 0)) < _LEAST_SHARED:
        raise _too_little(shapes.ids[smallest])
    is_open = all(each.is_open for own in triage.stumps for each in own)
    if template is not None:
        whole = repaired(template)
        _, pose = reference.into(whole, stumps(whole))
        part = repaired(severed(whole, [each.transformed(pose) for each in planes], is_open))
        count = len(whole.vertices)
        template = remesh(
            part, max(round(count * part.area / whole.area), min(count, _FEWEST_VERTICES))
        )
    return _trimmed(shapes, planes, poses, is_open, template, strangers)


def to_template(shapes: ShapeSet, template: Mesh, progress: Progress, memo: Memo) -> Trimmed:
    """At the level where a template ends that is itself a part."""
    if not (ends := stumps(template)):
        return Trimmed(shapes, (), template)
    found = [stumps(shapes.surface(index)) for index in range(len(shapes))]
    reference, planes = Reference.of(template, ends), [each.plane for each in ends]
    poses, strangers = _poses(reference, shapes, found, progress, memo)
    slack = _SHORTFALL * np.sqrt(template.area)
    short = [
        index
        for index, (pose, own) in enumerate(zip(poses, found, strict=True))
        if index in strangers
        or any(planes[0].heights(pose.inverse()(each.edge)).min() < -slack for each in own)
    ]
    return _trimmed(shapes, planes, poses, ends[0].is_open, template, short)


def _poses(
    reference: Reference,
    shapes: ShapeSet,
    found: Sequence[Sequence[Stump]],
    progress: Progress,
    memo: Memo,
) -> tuple[list[Affine], list[int]]:
    """The reference's pose in each shape, and the indices of those that do not hold it."""

    def pose(shape: Mesh, own: Sequence[Stump]) -> dict[str, Floats | float]:
        misfit, similarity = reference.into(shape, own)
        return {"misfit": misfit, "matrix": similarity.matrix}

    poses, strangers = [], []
    for index in progress(range(len(shapes)), "Finding the shared part"):
        shape = shapes.surface(index)
        kept = memo(partial(pose, shape, found[index]), shape.vertices, reference.cloud.points)
        poses.append(Affine.from_matrix(kept["matrix"]))
        if kept["misfit"] > _MISFIT:
            strangers.append(index)
    return poses, strangers


def _too_little(name: str) -> InputError:
    return InputError(
        f"The shapes are cut, and have too little in common with {name} for a model of one part. "
        "Give pieces of one end, or whole shapes, or use --cut keep."
    )


def _trimmed(
    shapes: ShapeSet,
    planes: Sequence[Plane],
    poses: Sequence[Affine],
    is_open: bool,
    template: Mesh | None,
    short: Sequence[int],
) -> Trimmed:
    own = [[plane.transformed(pose) for plane in planes] for pose in poses]

    def read(index: int) -> Mesh:
        whole = shapes.surface(index)
        return whole if index in short else repaired(severed(whole, own[index], is_open))

    def source(index: int) -> ShapeSource:
        note = shapes.notes.get(index, "")
        return replace(shapes.sources[index], read=partial(read, index), note=note)

    return Trimmed(ShapeSet([*map(source, range(len(shapes)))], None), own, template, short)
