"""The user's nodes that a fit or a measurement rests on, on their way to the library."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import slicer

from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.io.stamps import UNSEEN
from surrogate_ssm.wording import listed
from surrogate_ssm.workflows.fit_input import about_guesses
from SurrogateSSMLib.scene.markups import indices_with, read_points

CORRECTION = "surface"
"""The name of any point that lies somewhere on the surface."""


def several(nodes: slicer.vtkMRMLNode | Sequence[slicer.vtkMRMLNode] | None) -> list[Any]:
    """None, one or several, as a list."""
    if isinstance(nodes, str) or not isinstance(nodes, Sequence):
        return [] if nodes is None else [nodes]
    return [*nodes]


def read_lists(nodes: Sequence[slicer.vtkMRMLMarkupsNode]) -> dict[str, Floats]:
    """The placed points of all the lists, in world LPS, with the corrections numbered.

    Those that an earlier fit marked as predicted or untrusted are left out.
    """
    named: dict[str, Floats] = {}
    corrections = []
    for node in nodes:
        points, guesses = read_points(node), _guesses(node)
        for name, position in points.items():
            if name in guesses:
                continue
            if re.fullmatch(rf"({CORRECTION}[\W_]*\d*)?", name, re.IGNORECASE):
                corrections.append(position)
            elif name in named:
                raise InputError(f"'{node.GetName()}' has {name}, as another list does. Keep one.")
            else:
                named[name] = position
    return named | {f"{CORRECTION} {n}": at for n, at in enumerate(corrections, 1)}


def read_with_warnings(
    nodes: Sequence[slicer.vtkMRMLMarkupsNode],
) -> tuple[dict[str, Floats], list[str]]:
    """`read_lists`, and a warning of what it leaves out. If that is everything, it is an error."""
    points, guesses = read_lists(nodes), [name for node in nodes for name in _guesses(node)]
    origin = listed(f"'{node.GetName()}'" for node in nodes)
    return points, about_guesses(guesses, len(points), origin)


def warned(summary: Mapping[str, Any], warnings: Sequence[str]) -> dict[str, Any]:
    """A command's summary, with these before its own."""
    return {**summary, "warnings": [*dict.fromkeys([*warnings, *summary["warnings"]])]}


def _guesses(node: slicer.vtkMRMLMarkupsNode) -> list[str]:
    return [
        node.GetNthControlPointLabel(index).strip()
        for index in indices_with(node, node.PositionDefined)
        if node.GetNthControlPointDescription(index) in UNSEEN
    ]
