"""The 22 femur landmarks on a synthetic bone. See `femur_design` for the frames."""

import numpy as np
from numpy.typing import ArrayLike

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.locator import Locator
from surrogate_ssm.geometry.vectors import length, unit
from surrogate_ssm.samples.femur_design import HEAD_RADIUS, FemurDesign

# Directions from the head's centre, in the neck frame. The neck hides the truly lateral point.
_HEAD = {
    "SFH": (-0.8, 0, 0.6),
    "AFH": (0, -1, 0),
    "LFH": (-1, 0, -0.2),
    "PFH": (0, 1, 0),
    "MFH": (0.6, -0.3, 0.75),
    "IFH": (1, 0, -0.2),
}
# Points just off the narrowest part of the neck, in the neck frame.
_ISTHMUS = {"SNI": (-16, 0, -25), "ANI": (0, -13, -25), "INI": (16, 0, -25), "PNI": (0, 13, -25)}
# Roughly where each prominence is, and the direction in which it stands out.
_HIP_SUMMITS = {
    "SGT": ((-5, 14, 40), (0, 0, 1)),
    "LT": ((22, 20, -24), (1, 1, 0)),
    "PITC": ((-2, 25, 8), (0, 1, -0.1)),
}
_KNEE_SUMMITS = {
    "PLC": ((-23, 34, 23), (0, 1, 0)),
    "PMC": ((25, 34, 23), (0, 1, 0)),
    "LEC": ((-40, 5, 26), (-1, 0, 0)),
    "MEC": ((40, 5, 29), (1, 0, 0)),
    "DLC": ((-23, 2, 0), (0, 0, -1)),
    "DMC": ((23, 4, 0), (0, 0, -1)),
}
# The upper ends of the posterior condyles, and the front of the notch, in the knee frame.
_KNEE_BORDERS = {"PPLC": (-23, 24, 41), "PPMC": (25, 24, 41), "ICN": (0.5, 1, 4)}

_SUMMIT_REACH = 12.0  # mm from its rough place within which a summit is sought
_SUMMIT_SOFTNESS = 0.15  # mm below the highest vertex at which one counts 1/e as much


def femur_landmarks(design: FemurDesign, surface: Mesh) -> dict[str, Floats]:
    """Each landmark, (3,), on the design's surface in the shaft frame."""
    hip, neck, knee = design.hip_frame, design.neck_frame, design.knee_frame
    near = {
        **{name: neck(HEAD_RADIUS * unit(np.array(way, float))) for name, way in _HEAD.items()},
        **{name: neck(np.array(point)) for name, point in _ISTHMUS.items()},
        **{name: _summit(surface, hip, *summit) for name, summit in _HIP_SUMMITS.items()},
        **{name: _summit(surface, knee, *summit) for name, summit in _KNEE_SUMMITS.items()},
        **{name: knee(np.array(point)) for name, point in _KNEE_BORDERS.items()},
    }
    on_surface = Locator(surface).closest(np.array(list(near.values()))).points
    return dict(zip(near, on_surface, strict=True))


def _summit(surface: Mesh, frame: Affine, place: ArrayLike, direction: ArrayLike) -> Floats:
    """The point near ``place`` that lies furthest in ``direction``, both given in ``frame``.

    It is a mean of the highest vertices, so that it does not jump about on a flat top.
    """
    nearby = surface.vertices[length(surface.vertices - frame(np.array(place))) < _SUMMIT_REACH]
    heights = nearby @ unit(frame.linear @ np.array(direction))
    weights = np.exp((heights - heights.max()) / _SUMMIT_SOFTNESS)
    return np.asarray(np.average(nearby, axis=0, weights=weights))
