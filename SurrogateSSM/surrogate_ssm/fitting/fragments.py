"""Pieces of one organ that each lie in a pose of their own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.fitting.breaks import Face, faces_of
from surrogate_ssm.fitting.contact import Joint, closing, play_between, slides_of
from surrogate_ssm.fitting.estimate import Estimate
from surrogate_ssm.fitting.levels import LEVELS, Level
from surrogate_ssm.fitting.observations import Observations
from surrogate_ssm.fitting.partial import PartialSurface
from surrogate_ssm.fitting.piece import Piece
from surrogate_ssm.fitting.pins import Pins
from surrogate_ssm.fitting.starts import Start, find_start
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.regions import union
from surrogate_ssm.geometry.repair import repaired
from surrogate_ssm.geometry.rigid import motion_about, rigid_rows
from surrogate_ssm.geometry.vectors import dot, rms
from surrogate_ssm.model.distribution import ShapeDistribution
from surrogate_ssm.wording import listed

_SETTLED = 0.1  # of a level's error
_RIGID_STEPS = 2
_MOST_OVERLAP = 0.1  # of a piece's surface


def put_back(
    patient: ShapeDistribution, start: Start, loose: Sequence[PartialSurface], given: Sequence[Mesh]
) -> tuple[Start, list[Piece]]:
    """The settled estimate, and each piece with the motion that takes it to its place on that.

    Each piece is first found on the model alone. From then on its pose is solved for along with
    the shape, so that what only a pose explains is no evidence about the shape. All the pieces
    as they were ``given``, the first too, still have their fracture faces.
    """
    seen, estimate, doubts, motions = start.observations, start.estimate, [*start.doubts], []
    nothing = Observations(replace(seen.clicks, points={}), Pins({}, 1.0), None, None)
    for number, piece in enumerate(loose, 2):
        alone = find_start(patient, replace(nothing, surface=piece), estimate.pose.mirrors)
        motions.append(estimate.pose @ alone.estimate.pose.inverse())
        if alone.doubts:
            doubts.append(f"Piece {number} fits in more than one place. Check it.")
    for level in LEVELS:
        for _ in range(2 * level.most_steps):
            before = motions
            motions = [_onto(estimate, *each, level) for each in zip(loose, before, strict=True)]
            placed = [piece.moved(motion) for piece, motion in zip(loose, motions, strict=True)]
            free = [
                replace(e, free=True) for each in placed for e in each.evidence(estimate, level)
            ]
            estimate = replace(seen, hints=[*seen.hints, *free]).settle(estimate, level, 1)
            moves = (
                rms(now.cloud.points - old(piece.cloud.points)) / piece.error
                for now, old, piece in zip(placed, before, loose, strict=True)
            )
            if max(moves) < _SETTLED * level.coarseness:
                break
    motions = [_onto(estimate, *each, LEVELS[-1]) for each in zip(loose, motions, strict=True)]
    assert seen.surface
    surfaces, motions = [seen.surface, *loose], [Affine(), *motions]
    faces = _breaks(estimate, given, motions)
    points = [move(x.cloud.thinned(100).points) for x, move in zip(surfaces, motions, strict=True)]
    joints = _in_contact(estimate, points, faces)
    slides = [_slides(estimate, points[0], each, joints.get(n)) for n, each in enumerate(points)]
    corrections = {index: joint.motion for index, joint in joints.items() if index}
    for index, correction in corrections.items():
        motions[index] = correction @ motions[index]
        faces[index] = [face.moved(correction) for face in faces[index]]
    first, *others = placed = [*map(PartialSurface.moved, surfaces, motions)]
    fractures = union([face.covers for own in faces for face in own])
    seen, remarks = replace(seen, surface=first.joined(others, fractures)), [*start.warnings]
    if corrections:  # the shape follows, and stays as uncertain as it was with the poses free
        factor = estimate.belief.factor
        estimate = seen.settle(seen.settle(estimate, LEVELS[1]), LEVELS[2])
        estimate = replace(estimate, belief=replace(estimate.belief, factor=factor))
        closed = listed([str(index + 1) for index in sorted(corrections)])
        remarks.append(f"No bone was taken to be lost at the break of piece {closed}.")
        if not all(each.interlocks for each in joints.values()):
            remarks.append("Flat faces cannot show that, so the intervals allow for a loss.")
    pieces = [*map(Piece, given, motions, slides)]
    return Start(estimate, seen, [*doubts, *_overlaps(placed)], remarks), pieces


def _breaks(
    estimate: Estimate, given: Sequence[Mesh], motions: Sequence[Affine]
) -> list[list[Face]]:
    """Each piece's faces that look at one of another piece. The rest are hollows or loose ends."""
    placed = map(Mesh.transformed, map(repaired, given), motions)
    faces, size = [faces_of(each, estimate) for each in placed], estimate.latent.size
    others = [[face for each in faces if each is not own for face in each] for own in faces]
    return [
        [face for face in own if any(face.looks_at(other, size) for other in theirs)]
        for own, theirs in zip(faces, others, strict=True)
    ]


def _in_contact(
    estimate: Estimate, points: Sequence[Floats], faces: Sequence[Sequence[Face]]
) -> dict[int, Joint]:
    """For the first piece, and those whose breaks close outward from it, what joins them to it."""
    joints, reached, latent = {0: Joint(Affine(), True)}, [0], estimate.latent
    for fixed in reached:  # it grows
        for loose in range(len(points)):
            for ours, theirs in product(faces[fixed], faces[loose]):
                if loose in joints or not ours.looks_at(theirs, latent.size):
                    continue
                play = play_between(estimate, points[fixed], points[loose], theirs.middle)
                if joint := closing(ours, theirs, play, latent.fine_error):
                    motion, interlocks = joints[fixed]
                    joints[loose] = Joint(motion @ joint.motion, interlocks and joint.interlocks)
                    reached.append(loose)
    return joints


def _slides(estimate: Estimate, first: Floats, own: Floats, joint: Joint | None) -> Floats:
    if joint and joint.interlocks:
        return np.zeros((2, 3))
    return slides_of(estimate, first, own, joint.motion if joint else None)


def _overlaps(pieces: Sequence[PartialSurface]) -> list[str]:
    return [
        f"Pieces {first + 1} and {second + 1} overlap once they are put back. "
        "Check that they are different parts of one bone."
        for (first, one), (second, other) in combinations(enumerate(pieces), 2)
        if max(one.share_on(other), other.share_on(one)) > _MOST_OVERLAP
    ]


def _onto(estimate: Estimate, piece: PartialSurface, motion: Affine, level: Level) -> Affine:
    """The motion after some point-to-plane steps."""
    for _ in range(_RIGID_STEPS):
        (found,) = piece.moved(motion).evidence(estimate, level)
        middle, root = found.targets.mean(axis=0), np.sqrt(found.weights)
        rows = rigid_rows(found.targets - middle, found.directions)
        gaps = dot(found.anchors.on(estimate.vertices) - found.targets, found.directions)
        step = np.linalg.lstsq(rows * root[:, None], gaps * root, rcond=1e-6)[0]
        motion = motion_about(middle, step) @ motion
    return motion
