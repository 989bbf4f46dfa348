"""The patient's entries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from surrogate_ssm.conditioning.distribution import Bandwidth, Method
from surrogate_ssm.conditioning.ranges import possible_range
from surrogate_ssm.model.values import Value, error_of
from surrogate_ssm.shape_model import ShapeDistribution, ShapeModel
from SurrogateSSMLib.scene.placement import Placement
from SurrogateSSMLib.scene.stored import Stored


@dataclass(frozen=True)
class State(Stored):
    """All that, with the model, decides the shapes shown."""

    VERSION: ClassVar[int] = 2

    given: Mapping[str, Value] = field(default_factory=dict)
    method: Method = "auto"
    bandwidth: Bandwidth = None
    placement: Placement = field(default_factory=Placement)
    seed: int = 0
    mode: int = 0
    deviations: Sequence[float] = ()
    figures: Sequence[str] = ()
    errors: Mapping[str, float] = field(default_factory=dict)
    exact: bool = False

    @classmethod
    def _from_json(cls, fields: dict[str, Any]) -> Self:
        placement = Placement(**fields.pop("placement"))
        return cls(placement=placement, **fields)

    def within(self, model: ShapeModel) -> State:
        """Without the entries for what a changed model no longer has, or rules out."""
        state = replace(
            self,
            given={name: x for name, x in self.given.items() if name in model.surrogates},
            errors={name: x for name, x in self.errors.items() if name in model.surrogates},
            placement=self.placement.within(model),
            figures=[name for name in self.figures if name in model.definitions.named],
        )
        return state.possible_for(model)

    def impossible(self, model: ShapeModel) -> dict[str, Value]:
        """The numbers that no patient of this model can have."""
        return {
            name: value
            for name, value in self.given.items()
            if name in model.surrogates and not isinstance(value, str)
            for low, high in [possible_range(model, name)]
            if not low <= value <= high
        }

    def possible_for(self, model: ShapeModel) -> State:
        """With those unknown."""
        return self.with_values(dict.fromkeys(self.impossible(model)))

    def with_values(self, values: Mapping[str, Value | None]) -> State:
        """With further or other values. None makes one unknown."""
        merged = {**self.given, **values}
        given = {name: x for name, x in merged.items() if x is not None}
        return replace(
            self, given=given, errors={n: x for n, x in self.errors.items() if n in given}
        )

    def understood_as(self, patient: ShapeDistribution) -> State:
        """With the values and errors that the model made of those typed."""
        given = {name: x if isinstance(x, str) else float(x) for name, x in patient.given.items()}
        errors = {name: error_of(x) for name, x in patient.given.items() if error_of(x)}
        return replace(self, given=given, errors=errors)

    def distribution(self, model: ShapeModel) -> ShapeDistribution:
        """The model, given these values."""
        patient = model.condition(
            self.given, self.method, bandwidth=self.bandwidth, exact=self.exact
        )
        plain = (name for name, x in patient.given.items() if not error_of(x))
        return patient.condition(
            {n: f"{patient.given[n]}±{self.errors[n]}" for n in plain if self.errors.get(n)}
        )
