"""Trimming shapes that a field of view has cut, so that all end at one level.

One cut piece is laid into each of the others, with its size free. Its cut then marks the same
anatomical level on all, so that a larger person keeps a longer piece.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np
from scipy.spatial.transform import Rotation

from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.icp import PointCloud
from surrogate_ssm.correspondence.locate import PieceSearch
from surrogate_ssm.correspondence.shape_set import ShapeSet, ShapeSource
from surrogate_ssm.correspondence.triage import Triage
from surrogate_ssm.diagnostics import NO_NOTE, Option
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine, rigid_rows
from surrogate_ssm.geometry.cuts.faces import Plane
from surrogate_ssm.geometry.cuts.stumps import Stump, severed, stumps
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.locator import Locator
from surrogate_ssm.geometry.surfaces.remesh import remesh
from surrogate_ssm.geometry.surfaces.repair import repaired
from surrogate_ssm.geometry.vectors import dot, length, unit
from surrogate_ssm.progress import Memo, Progress

_MISFIT = (
    0.58  # pieces of one end of real femurs have up to 0.46, and of opposite ends 0.63 or more
)
_REFERENCES = 3
_LEAST_SHARED = 0.25  # of the smallest piece
_SHORTFALL = 0.04  # of the template's size
_FEWEST_VERTICES = 1500

# Lengths are shares of the reference piece's size, the square root of its area.
_MARGIN = 0.02  # clears an edge that smoothing has rounded
_STRAY = 0.02  # a match this far off counts half
_FAR, _MOST_LACKING = 0.1, 0.05  # a shape this far from so much of the piece lacks some of it
_SAME_CUT = np.cos(np.radians(45))
_STARTS, _STEPS = 3, 20
_SCALE_PRIOR = 1e-4  # keeps a piece that fits nowhere from shrinking to a point
_TURN_HANDICAP = 0.15  # on the misfit, per radian: patients lie alike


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
        """The distance from the middle of a shape's cut to its furthest point, in mm."""
        vertices, plane = self.shapes.as_given(index).vertices, self.planes[index][0]
        heights = plane.heights(vertices)
        middle = vertices[heights > heights.max() - 0.01 * np.ptp(heights)].mean(axis=0)
        return float(length(vertices - middle).max())


def to_shared_part(
    shapes: ShapeSet, triage: Triage, template: Mesh | None, progress: Progress, memo: Memo
) -> Trimmed:
    """Trim shapes at the furthest level that all reach, but for those of another part."""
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
    """Trim shapes at the level where a template ends that is itself a part."""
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
        "Give pieces of one end, or whole shapes, or use ",
        Option("cut", "keep"),
        ".",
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
        note = shapes.notes.get(index, NO_NOTE)
        return replace(shapes.sources[index], read=partial(read, index), note=note)

    return Trimmed(ShapeSet([*map(source, range(len(shapes)))], None), own, template, short)


@dataclass(frozen=True, eq=False)
class Reference:
    """A cut piece, as the points of its anatomy."""

    cloud: PointCloud
    stumps: Sequence[Stump]

    @classmethod
    def of(cls, piece: Mesh, stumps: Sequence[Stump]) -> Reference:
        """Sample a piece without its cut faces."""
        return cls(_anatomy(piece, stumps, 1500), stumps)

    def into(self, shape: Mesh, stumps: Sequence[Stump]) -> tuple[float, Affine]:
        """The misfit, 0 to 1, and the similarity that lays the piece into a whole or cut shape."""
        search, target = PieceSearch(shape), _anatomy(shape, stumps, 12_000)
        few = self.cloud.thinned(400)
        starts = [pose for flip in (False, True) for pose in search.poses(few, flip, _STARTS)]
        misfit, pose = min((_settled(few, target, x.inverse()) for x in starts), key=lambda x: x[0])
        laid = few.transformed(pose)
        lacking = Locator(shape).closest(laid.points).distances > _FAR * laid.size
        for stump in stumps:  # what lies beyond a cut will be trimmed from all
            lacking &= stump.plane.heights(laid.points) < 0
        return 1.0 if lacking.mean() > _MOST_LACKING else misfit, pose

    def shared_planes(self, stumps: Sequence[Stump], ends: Iterable[Floats]) -> list[Plane]:
        """Planes that clear all these stumps and this piece's own, in its frame.

        ``ends`` are the vertices of shapes that show no stump. The first plane is drawn in to them.
        """
        left, planes = [*self.stumps, *stumps], list[Plane]()
        while left:
            facing = [each.plane.normal @ left[0].plane.normal > _SAME_CUT for each in left]
            plane = self._clearing([*compress(left, facing)])
            left = [
                s for s in compress(left, np.logical_not(facing)) if plane.heights(s.edge).min() < 0
            ]
            if not planes or (plane.heights(self.cloud.points) > 0).any():
                planes.append(plane)
        reach = min((planes[0].heights(each).max() for each in ends), default=np.inf)
        return [planes[0].moved(min(reach - 3 * _MARGIN * self.cloud.size, 0)), *planes[1:]]

    def _clearing(self, stumps: Sequence[Stump]) -> Plane:
        """The plane that clears these stumps and keeps most, parallel to one or to their mean."""
        edges = np.vstack([each.edge for each in stumps])
        normals = np.array([each.plane.normal for each in stumps])
        planes = (
            Plane(edges[np.argmin(edges @ normal)], normal).moved(-_MARGIN * self.cloud.size)
            for normal in (unit(normals.mean(axis=0)), *normals[:: 1 + len(normals) // 50])
        )
        return min(planes, key=lambda plane: np.sum(plane.heights(self.cloud.points) > 0))


def _anatomy(shape: Mesh, stumps: Sequence[Stump], count: int) -> PointCloud:
    cloud = PointCloud.of(shape, count)
    kept = np.ones(count, bool)
    for stump in stumps:
        kept &= stump.plane.heights(cloud.points) < -_MARGIN * cloud.size
    return PointCloud(cloud.points[kept], cloud.normals[kept], cloud.size)


def _settled(piece: PointCloud, target: PointCloud, pose: Affine) -> tuple[float, Affine]:
    """The misfit and the similarity after robust point-to-plane steps."""
    for _ in range(_STEPS):
        moved = piece.transformed(pose)
        match, middle = target.nearest(moved.points, moved.normals), moved.points.mean(axis=0)
        normals = unit(moved.normals + target.normals[match])
        arms, offsets = (moved.points - middle) / moved.size, target.points[match] - moved.points
        weights = 1 / (1 + (length(offsets) / (_STRAY * moved.size)) ** 2)
        rows = np.column_stack([rigid_rows(arms, normals), dot(arms, normals)])
        damping = len(rows) * np.diag([*[1e-5] * 6, _SCALE_PRIOR])
        pull = (weights * dot(offsets, normals) / moved.size) @ rows
        pull[6] -= damping[6, 6] * np.log(pose.scale)
        step = np.linalg.solve(rows.T * weights @ rows + damping, pull)
        linear = np.exp(step[6]) * Rotation.from_rotvec(step[:3]).as_matrix()
        pose = Affine(linear, middle + moved.size * step[3:6] - linear @ middle) @ pose
    upright = pose.linear @ np.diag([-1 if pose.mirrors else 1, 1, 1]) / pose.scale
    turn = Rotation.from_matrix(upright).magnitude()
    return float((1 - weights.mean()) * (1 + _TURN_HANDICAP * turn)), pose
