"""Where in the scene the patient's shapes lie."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Floats
from surrogate_ssm.fitting.placement import named_points, place
from surrogate_ssm.geometry.affine import mirroring, superimpose
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.model.sides import own_side
from surrogate_ssm.shape_model import ShapeDistribution, ShapeModel


@dataclass(frozen=True)
class Placement:
    """The patient's points in world LPS, if any, and whether theirs is the model's other side.

    The side is settled once, so that neither a sample nor a new value can flip it.
    """

    points: Mapping[str, Sequence[float]] = field(default_factory=dict)
    mirrored: bool = False

    @classmethod
    def of(
        cls, patient: ShapeDistribution, points: Mapping[str, Floats] | None, side: Side | None
    ) -> Placement:
        """On these points, or with None in the model's own frame."""
        if points is None:
            return cls(mirrored=patient.model.to_side(side).mirrors)
        named = named_points(patient.model, points)
        motion = place(patient.model, patient.mean_shape(), named, side)
        return cls({name: point.tolist() for name, point in named.items()}, motion.mirrors)

    def renamed(self, names: Mapping[str, str]) -> Placement:
        """After some landmarks got new names. A point goes if its name is now another's."""
        kept = {name: at for name, at in self.points.items() if name not in names.values()}
        moved = {names[name]: at for name, at in self.points.items() if name in names}
        return replace(self, points={n: at for n, at in kept.items() if n not in names} | moved)

    def within(self, model: ShapeModel) -> Placement:
        """On the points that a changed model still has; with fewer than three, in its own frame."""
        known = model.locate(model.space.mean)
        points = {name: at for name, at in self.points.items() if name in known}
        return replace(self, points=points if len(points) >= 3 else {})

    def side(self, model: ShapeModel) -> Side | None:
        """The side of the shapes shown."""
        return own_side(model.side, self.mirrored)

    def mesh(self, model: ShapeModel, shape: Floats) -> Mesh:
        """A shape's surface, with its own landmarks as near the points as a rigid motion allows."""
        motion = mirroring(self.mirrored)
        if self.points:
            located = model.locate(shape)
            ours = np.array([located[name] for name in self.points])
            motion = superimpose(ours, np.array([*self.points.values()]), mirrored=self.mirrored)
        return Mesh(shape, model.triangles).transformed(motion)
