"""Coarse to fine: the stages of a fit to a surface or an image, and what they ask of it."""

from dataclasses import dataclass
from typing import Protocol

from surrogate_ssm.arrays import Bools, Floats
from surrogate_ssm.fitting.estimate import Estimate, Evidence
from surrogate_ssm.fitting.latent import FIELDS
from surrogate_ssm.geometry.mesh import Mesh

INDEPENDENT_PATCHES = 400
"""What a whole surface is worth. Neighbours err together, so finer sampling adds no evidence."""


@dataclass(frozen=True)
class Level:
    """``coarseness`` multiplies a source's own error. A level ends once the surface settles.

    Unless the level is ``bold``, a vertex does not search while it is too uncertain to be sure.
    """

    points: int
    fields: int
    coarseness: float
    most_steps: int
    bold: bool = False


LEVELS = (Level(600, 12, 6.0, 25), Level(1200, 30, 2.5, 12), Level(2000, FIELDS, 1.0, 5))


class Source(Protocol):
    """Something dense that a surface can be drawn to."""

    error: float
    """In mm: how far one of its best matches may be from where the model could go."""

    def evidence(self, estimate: Estimate, level: Level) -> list[Evidence]:
        """Matches for the estimate as it stands."""

    def pull(self, mesh: Mesh, reach: float) -> tuple[Floats, Floats]:
        """For each vertex of a fitted mesh, the way along its normal to a match, and a weight to 1.

        ``reach`` falls from 1 as the free-form step converges.
        """

    def shows(self, mesh: Mesh) -> Bools:
        """Which vertices of a finished mesh were seen rather than guessed."""
