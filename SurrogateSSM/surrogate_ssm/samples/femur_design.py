"""The numbers that make one synthetic femur, and the frames in which its two ends are drawn.

The bone is a right one in the *shaft frame*: x medial, y posterior, z up the shaft's chord, with
the origin level with the distal condyles. Each end is drawn once, at a typical size, in a frame of
its own that carries the bone's size and angles.
"""

from dataclasses import dataclass

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.samples.solids import placed

HEAD_RADIUS = 23.0
"""In the hip and neck frames."""

KNEE_WIDTH = 80.0
"""In the knee frame."""

_NECK_FORWARD = 3.0  # the neck's axis passes so far in front of the shaft's, in the hip frame


@dataclass(frozen=True)
class FemurDesign:
    """Lengths in mm and angles in degrees; the defaults make a typical adult's bone."""

    length: float = 455.0
    """Along the shaft, from the top of the head to midway between the distal condyles."""
    head_diameter: float = 46.0
    neck_length: float = 53.0
    """From the head's centre to the shaft's axis, along the neck."""
    neck_shaft_angle: float = 128.0
    anteversion: float = 12.0
    """About the shaft; positive when the neck points forward of the posterior condylar line."""
    trochanter_rise: float = 0.0
    """How much higher than usual the greater trochanter reaches."""
    shaft_diameter: float = 27.0
    bow: float = 11.0
    """How far the middle of the shaft lies in front of its chord."""
    knee_width: float = 80.0
    """Between the epicondyles."""
    knee_depth: float = 61.5
    """From the front of the trochlea to the back of the condyles."""
    valgus: float = 8.0
    """Between the shaft and the perpendicular to the distal condyles."""

    @property
    def hip_frame(self) -> Affine:
        """From where the neck meets the shaft, with z up the shaft and the head towards x."""
        scale = self.head_diameter / (2 * HEAD_RADIUS)
        rise = -self.neck_length * np.cos(np.radians(self.neck_shaft_angle))
        height = self.length - self.head_diameter / 2 - rise
        return placed((0, 0, height), (0, 0, -self.anteversion), scale)

    @property
    def neck_frame(self) -> Affine:
        """From the head's centre, with z out along the neck, y posterior and x inferior."""
        hip = self.hip_frame
        root = placed((0, -_NECK_FORWARD, 0), (0, 180 - self.neck_shaft_angle, 0))
        return hip @ root @ placed((0, 0, self.neck_length / hip.scale))

    @property
    def knee_frame(self) -> Affine:
        """From between the distal condyles, with x along both condylar lines."""
        width, depth = self.knee_width / KNEE_WIDTH, self.knee_depth / FemurDesign.knee_depth
        return placed((-4 * width, 7 * depth, 0), (0, self.valgus, 0), (width, depth, depth))

    @property
    def head_centre(self) -> Floats:
        """(3,), in the shaft frame."""
        return self.neck_frame.translation
