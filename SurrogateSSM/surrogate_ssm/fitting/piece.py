"""One of the surfaces that a patient's organ was given as."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.vectors import length, unit


@dataclass(frozen=True, eq=False)
class Piece:
    """A surface as it was ``given``, and the ``motion`` that puts it back.

    From there it may yet have to slide, since bone may be lost at its break, or less than it seems.
    ``slides``, (2, 3), are the ends of the 95 % interval of that: inward, then outward.
    """

    given: Mesh
    motion: Affine = field(default_factory=Affine)
    slides: Floats = field(default_factory=lambda: np.zeros((2, 3)))

    def summary(self) -> dict[str, Any]:
        """Give the piece's turn in degrees, its middle's shift in mm, and its matrix in LPS."""
        middle = self.given.vertices.mean(axis=0)
        turn = Rotation.from_matrix(self.motion.linear).as_rotvec(degrees=True)
        return {
            "rotation": float(length(turn)),
            "axis": unit(turn).tolist(),
            "displacement": float(length(self.motion(middle) - middle)),
            "matrix": self.motion.matrix.tolist(),
        }
