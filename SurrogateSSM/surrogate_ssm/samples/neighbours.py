"""Simple stand-ins for the bones that a synthetic femur meets."""

import numpy as np

from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.samples.femur_design import HEAD_RADIUS, FemurDesign
from surrogate_ssm.samples.femurs import SyntheticFemur
from surrogate_ssm.samples.solids import Clay, ellipsoid, loft, placed, rod

_JOINT_SPACE = 3.5  # mm
_SPACING = 1.5  # mm between the samples of the distance field


def synthetic_neighbours(femur: SyntheticFemur) -> list[Mesh]:
    """The hip socket and the top of the tibia, closed, in the femur's LPS frame."""
    return [make(femur.design).transformed(femur.pose) for make in (_socket, _tibia)]


def _socket(design: FemurDesign) -> Mesh:
    """A cup over the head that opens down, outward and forward, on the root of the ilium."""
    cavity = HEAD_RADIUS + _JOINT_SPACE / design.hip_frame.scale
    cup = ellipsoid((2, 0, 2), cavity + 8)
    ilium = loft([(6, 0, 12, 24, 26), (12, 2, 38, 15, 25), (10, 4, 60, 8, 32)])
    pubis = rod((22, -16, 4), (52, -30, -12), 10, 7)
    ischium = rod((20, 20, -2), (32, 26, -40), 11, 9)
    opening = loft([(0, 0, -60, 38, 38), (0, 0, 2, 38, 38)]).moved(placed(turn=(-15, 45, 0)))

    clay = Clay(np.vstack([cup.hull, ilium.hull, pubis.hull, ischium.hull]), _SPACING, margin=5)
    clay.add(cup)
    clay.add(ilium, blend=6)
    clay.carve(opening, blend=3)
    clay.add(pubis, blend=6)
    clay.add(ischium, blend=6)
    clay.carve(ellipsoid((0, 0, 0), cavity), blend=2)
    frame = placed(design.head_centre, (0, design.valgus, 0), design.hip_frame.scale)
    return clay.surface().transformed(frame)


def _tibia(design: FemurDesign) -> Mesh:
    """A plateau under the condyles, with an eminence that rises into the notch."""
    top = -_JOINT_SPACE
    plateau = loft(
        [(0, 3, -60, 18, 18), (0, 6, -35, 26, 22), (0, 8, -16, 37, 25), (0, 8, 5, 36, 24)]
    )
    clay = Clay(plateau.hull, _SPACING, margin=5)
    clay.add(plateau)
    clay.carve(loft([(0, 0, top, 80, 80), (0, 0, 20, 80, 80)]), blend=4)
    clay.add(ellipsoid((0, 11, top - 2), (6, 8, 7)), blend=4)
    return clay.surface().transformed(design.knee_frame)
