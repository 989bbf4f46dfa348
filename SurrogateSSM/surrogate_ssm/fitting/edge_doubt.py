"""What an image leaves open about a surface that it shows."""

from dataclasses import dataclass

import numpy as np

from surrogate_ssm.arrays import Bools, Floats
from surrogate_ssm.geometry.anchors import Anchors
from surrogate_ssm.geometry.vectors import unit

# The prior's fields are twice as wide as what left-out shapes show, to cover the unusual where
# nothing is seen. No edge says how far a landmark has slid, so the posterior keeps that excess.
_EXCESS = 0.5


@dataclass(frozen=True, eq=False)
class EdgeDoubt:
    """Along each vertex's normal, in the model's frame: its edge's standard deviation in mm."""

    normals: Floats
    errors: Floats
    shown: Bools

    def redrawn(self, anchors: Anchors, shifts: Floats, random: np.random.Generator) -> Floats:
        """Draws of the posterior at some landmarks, (draws, n, 3), with their edges' errors.

        Half of an edge's variance is shared with all others, since blur moves them the same way.
        """
        errors, shown = anchors.on(np.column_stack([self.errors, self.shown])).T
        own, shared = (random.standard_normal((len(shifts), count)) for count in (len(anchors), 1))
        outward = (errors * (own + shared) / np.sqrt(2))[..., None] * unit(anchors.on(self.normals))
        return np.asarray(shifts * (1 - _EXCESS * shown[:, None]) + outward)
