"""Looking shapes over before the long work: their units, and files that hold both sides."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from surrogate_ssm.correspondence.shape_set import ShapeSet, ShapeSource
from surrogate_ssm.correspondence.twins import twins
from surrogate_ssm.errors import each_or_all_faults
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.repair import pieces
from surrogate_ssm.progress import Progress

_LARGEST_IN_METRES = 2.5
_THOUSANDFOLD = 200  # a small piece in mm against a large whole in metres is still this much larger


def in_millimetres(shapes: ShapeSet, template: Mesh | None) -> ShapeSet:
    """A shape that is a thousand times smaller than others, or than the template, is in metres."""
    largest = max(*shapes.extents, np.ptp(template.vertices, axis=0).max() if template else 0)

    def source(index: int) -> ShapeSource:
        own = shapes.source(index)
        if shapes.extents[index] > min(_LARGEST_IN_METRES, largest / _THOUSANDFOLD):
            return own
        note = f"{own.id} is a thousand times too small for millimetres, and was read as metres."
        return replace(
            own.noting(note),
            read=lambda: own.read().transformed(Affine(1000 * np.eye(3))),
            scale=1000.0,
        )

    return ShapeSet([*map(source, range(len(shapes)))], None)


def with_twins_apart(
    shapes: ShapeSet, side_of: Callable[[str], str | None], progress: Progress
) -> ShapeSet:
    """A shape of both sides becomes ``<id>_L`` and ``<id>_R``, or the side that its ID names."""

    def sources(index: int) -> list[ShapeSource]:
        own = shapes.source(index)
        if not (numbers := twins(shapes.pieces(index))):
            return [own]
        halves = {
            side: replace(own, read=partial(_piece, own, number), parent=own.id)
            for side, number in zip(("left", "right"), numbers, strict=True)
        }
        if named := side_of(own.id):
            return [halves[named].noting(f"{own.id} holds both sides; the {named} was used.")]
        return [replace(half, id=f"{own.id}_{side[0].upper()}") for side, half in halves.items()]

    found = each_or_all_faults(sources, progress(range(len(shapes)), "Checking shapes"), "shapes")
    return ShapeSet([source for each in found for source in each], None)


def _piece(source: ShapeSource, number: int) -> Mesh:
    return pieces(source.read())[number]
