"""Values that follow a line or an angle which the user drew. Their nodes are only ever read."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import slicer

from surrogate_ssm.anatomy.formulas import Axis, angle
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.io.points.placed_point import MILLIMETRES
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.scene.nodes.kinds import require

_LINE, _ANGLE = "vtkMRMLMarkupsLineNode", "vtkMRMLMarkupsAngleNode"
_DEGREES = ("deg", "degree", "degrees", "°")
_ROLE = "Follows"


class Followed(NamedTuple):
    """A markup, and the sign that its value gets."""

    node: slicer.vtkMRMLMarkupsNode
    sign: int


@dataclass(frozen=True)
class Following:
    """The markups that values follow. A reference's role holds the sign and the surrogate's name.

    The name is in hexadecimal, since a saved scene gives colons and semicolons a meaning there.
    """

    parameters: slicer.vtkMRMLScriptedModuleNode

    def all(self) -> dict[str, Followed]:
        """List the followed markups by surrogate, without any that was deleted."""
        found = {}
        for index in range(self.parameters.GetNumberOfNodeReferenceRoles()):
            role = self.parameters.GetNthNodeReferenceRole(index)
            if role.startswith(f"{_ROLE}_") and (node := self.parameters.GetNodeReference(role)):
                _, sign, name = role.split("_")
                found[bytes.fromhex(name).decode()] = Followed(node, int(sign))
        return found

    def start(self, name: str, node: slicer.vtkMRMLMarkupsNode, sign: int) -> None:
        """Let a surrogate follow this markup, in place of any other."""
        self.end(name)
        self.parameters.SetNodeReferenceID(_role(name, sign), node.GetID())

    def end(self, name: str) -> None:
        """Let a surrogate follow no markup. Its value stays as it is."""
        if followed := self.all().get(name):
            self.parameters.SetNodeReferenceID(_role(name, followed.sign), None)

    def keep(self, names: Collection[str]) -> None:
        """Let only these surrogates go on following their markups."""
        for name in self.all().keys() - names:
            self.end(name)


def markups_class(surrogate: Surrogate) -> str | None:
    """The class of node that a surrogate can follow, as its unit tells."""
    unit = "" if surrogate.levels else surrogate.unit.casefold()
    return _LINE if unit in MILLIMETRES else _ANGLE if unit in _DEGREES else None


def check_followable(surrogate: Surrogate, node: slicer.vtkMRMLMarkupsNode) -> None:
    """Refuse all but a line for a length, and an angle for an angle."""
    if (kind := markups_class(surrogate)) is None:
        raise InputError(
            f"{surrogate.name} is not in mm, cm, m or degrees, so it cannot follow a markup. "
            "Enter its value, or name its unit in the table, as in 'height (cm)'."
        )
    wanted = "line" if kind == _LINE else "angle"
    require(node, kind, f"a Markups {wanted}, which {surrogate.name} needs")
    if node.GetScene() is None:
        raise InputError(f"That {wanted} is not in the scene. Draw one with Markups.")


def default_sign(model: ShapeModel, name: str) -> int | None:
    """The sign that most of the population has, if this is a signed angle."""
    definition = model.definitions.of("measurements").get(name)
    if definition is None or definition.type != "signed_angle":
        return None
    return -1 if np.median(np.sin(np.radians(model.surrogates[name].known))) < 0 else 1


def is_finished(node: slicer.vtkMRMLMarkupsNode) -> bool:
    """Whether all points of a line or an angle are placed."""
    return bool(node.GetNumberOfDefinedControlPoints() >= node.GetMaximumNumberOfControlPoints())


def read_value(surrogate: Surrogate, node: slicer.vtkMRMLMarkupsNode, sign: int) -> float | None:
    """Read a markup in the surrogate's unit. It is None until all points are placed, apart."""
    if not is_finished(node):
        return None
    count = node.GetMaximumNumberOfControlPoints()
    points = np.array([node.GetNthControlPointPositionWorld(index) for index in range(count)])
    arms = length(np.diff(points, axis=0))
    if not arms.all():
        return None
    if node.IsA(_LINE):
        return float(arms[0]) / MILLIMETRES[surrogate.unit.casefold()]
    return sign * float(angle(Axis(points[1], points[0]), Axis(points[1], points[2])))


def _role(name: str, sign: int) -> str:
    return f"{_ROLE}_{sign}_{name.encode().hex()}"
