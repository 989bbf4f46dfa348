"""The shapes that remain possible for one patient."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.conditioning.diagnostics import diagnose
from surrogate_ssm.conditioning.posterior import JointPosterior, Observations
from surrogate_ssm.conditioning.ranges import check_possible, possible_range
from surrogate_ssm.conditioning.shape_vectors import ShapeVectors
from surrogate_ssm.conditioning.usefulness import variance_reduction
from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.model.description import describe_distribution
from surrogate_ssm.model.values import Value, error_of, with_error
from surrogate_ssm.stats.mixture import Mixture
from surrogate_ssm.stats.pca import with_fixed_signs
from surrogate_ssm.wording import listed

if TYPE_CHECKING:
    from surrogate_ssm.shape_model import ShapeModel

Method = Literal["auto", "gaussian", "kde"]
Bandwidth = float | Literal["each"] | None

DEVIATIONS = 2
"""How far along a mode, either way, the shapes lie that show it."""

STEPS = 20
_MOST_STEPS = 1000
_MOST_SAMPLES = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class ConditionalDistribution:
    """A model narrowed by the ``given`` surrogates. `ShapeModel.condition` makes one."""

    model: ShapeModel
    method: Method
    bandwidth: Bandwidth
    exact: bool = False
    given: Mapping[str, Value] = field(default_factory=dict)

    @classmethod
    def prior(cls, model: ShapeModel, method: Method, bandwidth: Bandwidth, exact: bool) -> Self:
        """With nothing given."""
        if method not in get_args(Method):
            raise InputError(f"There is no method '{method}', only {listed(get_args(Method))}.")
        if method != "kde":
            if bandwidth is not None:
                raise InputError("A bandwidth belongs to the method 'kde'. Choose that as well.")
            return cls(model, method, None, exact)
        model.training.require_rows("The method 'kde'")
        bandwidth = model.joint.bandwidth if bandwidth is None else bandwidth
        if bandwidth != "each" and not (isinstance(bandwidth, Real) and 1e-6 <= bandwidth <= 1e6):
            raise InputError(
                "The bandwidth must be a factor from 1e-6 to 1e6, like 0.6, or 'each'; "
                f"not {bandwidth}."
            )
        return cls(model, method, bandwidth, exact)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} given {dict(self.given)}, by {self.method}>"

    def condition(self, given: Mapping[str, Value]) -> Self:
        """Narrowed further. A surrogate that is given again takes its new value.

        Every value that a user gives passes through here, and an impossible one is refused.
        """
        surrogates, values = self.model.surrogates, dict(self.given)
        for typed, value in given.items():
            name = self.model.surrogate(typed).name
            values[name] = surrogates[name].parse(value)
            how = self.model.definitions.of("measurements").get(name)
            if how and how.type == "signed_angle":
                angle = float(self.model.gauge.unwrapped(how, float(values[name])))
                values[name] = with_error(angle, error_of(values[name]))
            if surrogates[name].is_plain:
                check_possible(self.model, name, float(values[name]))
        return replace(self, given={name: values[name] for name in surrogates if name in values})

    def mean_shape(self) -> Floats:
        """The expected shape, (vertices, 3)."""
        return self._along(np.zeros(len(self.coordinates.mean)))

    @property
    def covariance(self) -> Floats:
        """Of the weights on the model's modes, in mm². Similarity alignment adds size, last."""
        return self.coordinates.covariance

    @property
    def variances(self) -> Floats:
        """Along each mode that remains, largest first, in mm²."""
        return self.modes[0]

    def mode_shape(self, mode: int, deviations: float) -> Floats:
        """The mean moved by so many standard deviations along a remaining mode; 0 is the first."""
        variances, directions = self.modes
        if not 0 <= mode < len(variances):
            raise InputError(
                f"There is no mode {mode}, counting from 0, among the {len(variances)} left."
            )
        return self._along(deviations * np.sqrt(variances[mode]) * directions[mode])

    def uncertainty(self) -> Floats:
        """How far each vertex is expected to lie from its mean (RMS), (vertices,), in mm."""
        return length(self.deviations)

    @cached_property
    def deviations(self) -> Floats:
        """Each vertex's SD along x, y and z, (vertices, 3), in mm. 1.96 of them hold 95 %."""
        beyond_modes = self.model.residual_variances if self.method == "auto" else 0
        return np.asarray(np.sqrt(self.model.spread.variances(self.coordinates) + beyond_modes))

    @property
    def remaining_variability(self) -> float:
        """The shape variance that is left, as a share of the same method's with nothing given.

        Between clusters, or far from the data, it can grow. That counts as 1: nothing was removed.
        """
        before = self.unconditional.coordinates.variances.sum()
        return min(float(self.coordinates.variances.sum() / before), 1.0)

    def next_measurements(self) -> dict[str, float]:
        """The share of what remains that each unknown surrogate would remove, the best first."""
        return variance_reduction(self)

    def sweep(self, name: str, steps: int = STEPS) -> dict[Value, Self]:
        """Narrowed by each of so many values over a surrogate's range or period, or each level."""
        surrogate = self.model.surrogate(name)
        if not 2 <= steps <= _MOST_STEPS:
            raise InputError(f"A sweep takes from 2 to {_MOST_STEPS} steps, not {steps}.")
        ends = np.clip(surrogate.range, *possible_range(self.model, surrogate.name))
        numbers = np.linspace(ends[0], ends[1], steps, endpoint=not surrogate.period).tolist()
        return {x: self.condition({surrogate.name: x}) for x in surrogate.levels or numbers}

    def sample_shapes(self, count: int, seed: int = 0) -> Floats:
        """Random shapes, (count, vertices, 3). One seed always gives the same ones."""
        return self.vectors.shapes(self.sample_vectors(count, seed))

    def sample_plausibility(self, count: int, seed: int = 0) -> Floats:
        """`ShapeModel.plausibility` of each of those shapes, (count,)."""
        coordinates = self.sample_vectors(count, seed)[:, : len(self.model.space.basis)]
        return self.model.plausibility_test.along_modes(coordinates)

    def sample_measurements(self, count: int, seed: int = 0) -> dict[str, Floats]:
        """The measurements of those shapes, each (count,), from only the points that they use."""
        return self.vectors.measured(self.sample_vectors(count, seed))

    def sample_vectors(self, count: int, seed: int) -> Floats:
        """Those shapes as `vectors`."""
        for what, number in (("number of samples", count), ("seed", seed)):
            if not isinstance(number, int | np.integer) or number < 0:
                raise InputError(f"The {what} must be a whole, non-negative number, not {number}.")
        if count > _MOST_SAMPLES:
            raise InputError(f"Draw at most {_MOST_SAMPLES:,} samples at a time, not {count:,}.")
        if (count, seed) not in self._drawn:
            self._drawn.clear()
            self._drawn[count, seed] = self._draw(count, seed)
        return self._drawn[count, seed]

    @cached_property
    def warnings(self) -> list[Diagnostic]:
        """Reasons to doubt the result."""
        return diagnose(self)

    def summary(self, samples: int = 0, seed: int = 0) -> dict[str, Any]:
        """What ``surrogate-ssm condition`` prints as JSON."""
        return describe_distribution(self, samples, seed)

    @cached_property
    def posterior(self) -> JointPosterior:
        """What the method makes of the given values."""
        model, joint = self.model, self.model.joint
        if self.method == "auto":
            return model.calibration.posterior(self.given)
        if self.bandwidth == "each":
            prior = joint.kernel_density_of_each
        else:
            prior = joint.kernel_density(self.bandwidth) if self.bandwidth else joint.gaussian
        encoded = {name: model.surrogates[name].encode(x) for name, x in self.given.items()}
        return JointPosterior(joint, prior, Observations.of(joint, encoded))

    @cached_property
    def unconditional(self) -> Self:
        """With nothing given."""
        return replace(self, given={})

    @cached_property
    def used(self) -> dict[str, Value]:
        """The given values, less those that add nothing and are ignored."""
        columns, observed = self.model.joint.columns, {*self.posterior.observed.columns}
        return {name: x for name, x in self.given.items() if observed.intersection(columns[name])}

    @property
    def coordinates(self) -> Mixture:
        """Over the shape coordinates."""
        return self.posterior.shape

    @cached_property
    def vectors(self) -> ShapeVectors:
        """The shapes that it can take. Those of ``auto`` go beyond the modes."""
        model = self.model
        none = np.empty((0, *model.space.mean.shape))
        return ShapeVectors(
            model.space, model.gauge, model.residual_modes if self.method == "auto" else none
        )

    @cached_property
    def modes(self) -> tuple[Floats, Floats]:
        """The remaining modes' variances, (m,), and their directions in the coordinates, (m, d)."""
        variances, directions = np.linalg.eigh(self.covariance)
        real = np.flatnonzero(variances > 1e-12 * self.model.variances[0])[::-1]
        return variances[real], with_fixed_signs(directions.T[real])

    @cached_property
    def _drawn(self) -> dict[tuple[int, int], Floats]:
        """The last samples, which are asked for as shapes, measurements and plausibility."""
        return {}

    @cached_property
    def _targets(self) -> dict[str, float]:
        """The measurements that were given with no error."""
        names = self.model.definitions.of("measurements")
        return {n: float(x) for n, x in self.given.items() if n in names and not error_of(x)}

    def _along(self, step: Floats) -> Floats:
        coordinates: Floats = self.coordinates.mean + step
        if self.exact and self._targets:
            coordinates = self._exact(self.vectors.padded(coordinates[None]))[0, : len(step)]
        return self.model.space.shapes(coordinates)

    def _draw(self, count: int, seed: int) -> Floats:
        """``auto`` observes each sample's miss of the given measurements once more, by regression.

        Lengths and angles are not linear in a shape, so the paper's samples miss them a little.
        """
        vectors, names = self.vectors, [name for name in self._targets if name in self.used]
        beyond = np.random.default_rng([seed, 1]).standard_normal(
            (count, len(vectors.residual_modes))
        )
        drawn = np.hstack([self.coordinates.sample(count, seed), beyond])
        if self.exact and self._targets and count:
            return self._exact(drawn)
        if self.method != "auto" or not (names and count):
            return drawn
        measured, joint = vectors.measured(drawn), self.model.joint
        misses = np.column_stack([self._targets[name] - measured[name] for name in names])
        slopes = joint.factor[joint.shape] @ np.linalg.pinv(joint.factor[joint.columns_of(names)])
        return np.asarray(drawn + vectors.padded(misses @ slopes.T))

    def _exact(self, vectors: Floats) -> Floats:
        joint = self.model.joint
        metric = np.linalg.qr(joint.factor[joint.shape].T).R.T
        return self.vectors.meeting(vectors, self._targets, metric)
