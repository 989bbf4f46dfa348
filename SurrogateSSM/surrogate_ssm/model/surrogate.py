"""A quantity known for the training shapes, by which a model can be narrowed."""

from __future__ import annotations

from dataclasses import dataclass

from surrogate_ssm.arrays import Floats


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A measurement or patient variable, with one value per shape; NaN stands for a blank.

    For a category, ``levels`` names the choices and ``values`` holds indices into it.
    """

    name: str
    values: Floats
    unit: str = ""
    levels: tuple[str, ...] = ()
