"""The shapes that a model was learned from."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surrogate_ssm.arrays import Floats, Ints


@dataclass(frozen=True)
class ShapeRecord:
    """Whose shape it is, and how well the template fitted it. ``surface_error`` is in mm."""

    id: str
    person: str
    mirrored: bool = False
    surface_error: float = 0.0
    folded_triangles: int = 0


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A record for each of the ``shapes``, (n, v, 3): aligned, on one side and of true size."""

    records: tuple[ShapeRecord, ...]
    shapes: Floats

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
