"""Fitting the frames of a moving organ, each from where the last one ended."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from numpy.typing import ArrayLike

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.diagnostics import Option
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.fitting.result import FittedShape
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.shape_model import ShapeDistribution, ShapeModel
from surrogate_ssm.wording import listed


@dataclass(frozen=True)
class Timing:
    """The ``values`` that a ``surrogate`` has in the frames. With none, they only count them."""

    surrogate: str | None
    values: list[float]

    @classmethod
    def of(
        cls, model: ShapeModel, frames: int, phase: str | None, first: float, step: float | None
    ) -> Timing:
        """Time the frames: by default, over one period of the model's periodic surrogate."""
        periodic = [each.name for each in model.variables if each.period]
        if phase is None and len(periodic) > 1:
            raise InputError(
                "Choose the frames' phase with ", Option("phase"), f": {listed(periodic)}."
            )
        if (name := phase or next(iter(periodic), None)) is None:
            return cls(None, [first + (step or 1) * number for number in range(frames)])
        surrogate = model.surrogate(name)
        if not (step := step or (surrogate.period or 0) / frames):
            raise InputError(
                f"{surrogate.name} has no period. Give ", Option("step"), ", its change per frame."
            )
        return cls(surrogate.name, [first + step * number for number in range(frames)])


def fit_series(
    patient: ShapeDistribution,
    frames: Iterable[Mesh | Volume],
    timing: Timing,
    points: Mapping[str, ArrayLike] | None = None,
    side: Side | None = None,
) -> Iterator[FittedShape]:
    """Fit each frame from the last trusted one. ``points`` are in the first frame.

    Until one is trusted, a surface is fitted alone, and an image from where the points lie. They
    are no evidence there, since the organ has moved.
    """
    last: FittedShape | None = None
    for number, (frame, value) in enumerate(zip(frames, timing.values, strict=True)):
        now = patient.condition({timing.surrogate: value}) if timing.surrogate else patient
        start = last
        if number and not last and points and isinstance(frame, Volume):
            start = fit_patient(now, PatientData(points, side=side))
        fit = fit_frame(now, frame, None if number else points, side, start)
        last = fit if fit.trusted else last
        yield fit


def fit_frame(
    patient: ShapeDistribution,
    frame: Mesh | Volume,
    points: Mapping[str, ArrayLike] | None,
    side: Side | None,
    after: FittedShape | None = None,
) -> FittedShape:
    """Fit one frame, which is a surface or an image."""
    surface, images = (frame, ()) if isinstance(frame, Mesh) else (None, (frame,))
    return fit_patient(patient, PatientData(points or {}, surface, images, side), after=after)
