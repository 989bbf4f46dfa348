"""A fit as users get it."""

from __future__ import annotations

from dataclasses import fields
from functools import cached_property
from typing import Any

from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.result import FittedShape
from surrogate_ssm.reconstruction.result import Reconstruction


class Fit(FittedShape):
    """A model fitted to one patient: the surface, its measurements, and how far to trust each."""

    @classmethod
    def of(cls, fitted: FittedShape) -> Fit:
        """Add the public methods to what the solver found."""
        return cls(**{each.name: getattr(fitted, each.name) for each in fields(fitted)})

    @property
    def is_of_damage(self) -> bool:
        """Whether a surface, an opposite side or an ignored region calls for a `reconstruction`."""
        return self.mesh.is_surface and bool(self.pieces or self.opposite or self.unaided)

    @cached_property
    def reconstruction(self) -> Reconstruction:
        """The patient's bone against this healthy shape, and the solids to print."""
        if not self.mesh.is_surface:
            raise InputError("The model is bare points, so there is no solid to reconstruct.")
        return Reconstruction(self)

    def summary(self) -> dict[str, Any]:
        """Give what ``surrogate-ssm fit`` prints as JSON."""
        damage = {"reconstruction": self.reconstruction.summary()} if self.is_of_damage else {}
        return super().summary() | damage
