"""The shapes that a model was learned from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Floats, Ints
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.wording import listed

FEWEST_SHAPES = 3


@dataclass(frozen=True)
class ShapeRecord:
    """Whose shape it is, and how well the template fitted it. ``surface_error`` is in mm.

    ``stated_side`` is what its name or row claims, and ``note`` a warning about it as it was given.
    """

    id: str
    person: str
    mirrored: bool = False
    surface_error: float = 0.0
    folded_triangles: int = 0
    stated_side: Side | None = None
    note: str = ""


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A record for each of the ``shapes``, (n, v, 3): aligned, on one side and of true size.

    ``poses``, (n, 4, 4), take each back to where it was given, mirroring it if need be.
    ``variance`` is the share that the modes are to keep; ``notes`` are warnings about the input.
    """

    records: tuple[ShapeRecord, ...]
    shapes: Floats
    poses: Floats | None = None
    variance: float = 0.999
    notes: tuple[str, ...] = ()

    def index(self, shape_id: str) -> int:
        """Of the shape with this ID."""
        ids = [record.id for record in self.records]
        if shape_id not in ids:
            raise InputError(f"The model has no shape '{shape_id}'. Give one of {listed(ids)}.")
        return ids.index(shape_id)

    def moved(self, motions: Sequence[Affine]) -> TrainingSet:
        """With each shape moved, and its pose still leading back to where it was given."""
        shapes = np.empty_like(self.shapes)
        for index, motion in enumerate(motions):
            shapes[index] = motion(self.shapes[index])
        back = np.array([motion.inverse().matrix for motion in motions])
        return replace(self, shapes=shapes, poses=None if self.poses is None else self.poses @ back)

    @cached_property
    def people(self) -> Ints:
        """A number from 0 for each shape's person, (n,). Whatever is left out, is by person."""
        return np.unique([record.person for record in self.records], return_inverse=True)[1]

    @property
    def people_count(self) -> int:
        """How many people the shapes come from."""
        return int(self.people.max()) + 1

    @cached_property
    def sizes(self) -> Floats:
        """Each shape's RMS distance from its centre, (n,), in mm."""
        return np.array([np.linalg.norm(each.std(axis=0)) for each in self.shapes])

    @cached_property
    def usual_error(self) -> float:
        """The median surface error, in mm."""
        return float(np.median([record.surface_error for record in self.records]))
