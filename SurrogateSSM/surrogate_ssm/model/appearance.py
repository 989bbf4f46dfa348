"""What a model has learned from images."""

from dataclasses import dataclass

from surrogate_ssm.arrays import Floats, Ints

FEATURES = 90
"""Per filter, before its constant: two channels on five lines of nine samples."""


@dataclass(frozen=True, eq=False)
class Appearance:
    """How the organ looks around each vertex, and where in an image it usually lies.

    Neighbouring vertices share a site. A site's row of ``filters`` turns the intensities around a
    point into a guess of how far outside the organ that point is. ``unit`` is the spacing, in mm,
    at which intensities are read.

    ``centre`` is the organ's middle, in LPS, less the image's; ``centre_spread`` is its standard
    deviation. ``extent`` is the images' diagonal, and ``rotation`` turns the model as they have it.
    """

    site_of_vertex: Ints
    filters: Floats
    unit: float
    rotation: Floats
    centre: Floats
    centre_spread: float
    extent: float
