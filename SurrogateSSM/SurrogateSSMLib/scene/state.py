"""The patient's entries, kept as versioned JSON in the parameter node."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

import slicer

from surrogate_ssm.errors import InputError
from surrogate_ssm.model.distribution import Method, ShapeDistribution
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.model.surrogate import Value
from SurrogateSSMLib.scene.placement import Placement

VERSION = 1
"""Raise it with any change to the fields. A new field needs a default, for older scenes."""

_PARAMETER = "State"


@dataclass(frozen=True)
class State:
    """All that, with the model, decides the shapes shown."""

    given: Mapping[str, Value] = field(default_factory=dict)
    method: Method = "auto"
    bandwidth: float | None = None
    placement: Placement = field(default_factory=Placement)
    seed: int = 0
    mode: int = 0
    deviations: Sequence[float] = ()

    @classmethod
    def read(cls, parameters: slicer.vtkMRMLScriptedModuleNode) -> State:
        """The scene's; in a new or cleared one, the default."""
        if not (text := parameters.GetParameter(_PARAMETER)):
            return cls()
        try:
            stored = json.loads(text)
            if stored.pop("version") <= VERSION:
                return cls(**stored | {"placement": Placement(**stored["placement"])})
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                "The SurrogateSSM entries in this scene are damaged. Load the model again."
            ) from error
        raise InputError("This scene was saved by a newer SurrogateSSM. Upgrade the extension.")

    def write(self, parameters: slicer.vtkMRMLScriptedModuleNode) -> None:
        """Make it the scene's."""
        stored = {"version": VERSION, **asdict(self)}
        text = json.dumps(stored, default=lambda numpy_scalar: numpy_scalar.item())
        parameters.SetParameter(_PARAMETER, text)

    def distribution(self, model: ShapeModel) -> ShapeDistribution:
        """The model, given these values."""
        return model.condition(self.given, self.method, bandwidth=self.bandwidth)
