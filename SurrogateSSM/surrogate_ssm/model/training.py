"""The shapes that a model was learned from, or the summary statistics kept in their place."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Floats, Immutable, Ints
from surrogate_ssm.diagnostics import NO_NOTE, Diagnostic
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.model.surrogate import SurrogateStatistics
from surrogate_ssm.wording import listed

_PSEUDO_SAMPLE_PAIRS = 500
FEWEST_SHAPES = 3


@dataclass(frozen=True)
class Residuals:
    """How far a new person's shape lies from all that the modes express, as a norm in mm."""

    rms: float
    median: float
    log_spread: float


@dataclass(frozen=True, eq=False)
class SummaryStatistics:
    """The ``mean`` and ``covariance`` of the shape coordinates, then of the surrogates' columns.

    ``surrogates`` lists those surrogates in order. A measurement's entries hold only while it still
    gives the value in ``on_mean`` on the mean shape; else it was redefined, and is taken anew.
    Another tool's model does not say how many ``shapes`` made it, and its ``people`` are a guess.
    """

    mean: Floats
    covariance: Floats
    residuals: Residuals
    people: int
    shapes: int | None = None
    surrogates: Mapping[str, SurrogateStatistics] = field(default_factory=dict)
    on_mean: Mapping[str, float] = field(default_factory=dict)
    paired: bool = False
    usual_error: float = 0.0
    noise_variance: float = 0.0
    personal: bool = False  # it rests on fewer than three people
    predictive: bool = False  # the covariance allows for the small sample already

    @cached_property
    def pseudo_samples(self) -> tuple[Floats, dict[str, Floats]]:
        """Made-up rows with exactly these moments: their coordinates, and each surrogate's columns.

        They come in opposite pairs, so that the curvature of a measurement taken on them does not
        pass for a slope.
        """
        size, scale = len(self.mean), np.sqrt(self.covariance.diagonal())
        unit = np.where(scale > 0, scale, 1)
        values, vectors = np.linalg.eigh(self.covariance / np.outer(unit, unit))
        root = (vectors * np.sqrt(np.where(values > 1e-12, values, 0))) @ vectors.T * scale
        pairs = max(_PSEUDO_SAMPLE_PAIRS, 2 * size)
        half = np.linalg.qr(np.random.default_rng(0).standard_normal((pairs, size))).Q
        rows = self.mean + np.vstack([half, -half]) @ root * np.sqrt(pairs - 0.5)
        widths = [statistics.width for statistics in self.surrogates.values()]
        starts = size - sum(widths) + np.cumsum([0, *widths])
        coordinates, *blocks, _ = np.hsplit(rows, starts)
        return coordinates, dict(zip(self.surrogates, blocks, strict=True))


@dataclass(frozen=True)
class ShapeRecord:
    """Whose shape it is, and how well the template fitted it. ``surface_error`` is in mm.

    ``stated_side`` is what its name or row claims, and ``note`` a warning about it as it was given.
    """

    id: str
    person: str
    mirrored: bool = False
    surface_error: float = 0.0
    folded_triangles: int = 0
    stated_side: Side | None = None
    note: Diagnostic = NO_NOTE


@dataclass(frozen=True, eq=False)
class TrainingSet(Immutable):
    """A record for each of the ``shapes``, (n, v, 3): aligned, on one side and of true size.

    ``poses``, (n, 4, 4), take each back to where it was given, mirroring it if need be.
    ``variance`` is the share that the modes are to keep; ``notes`` are warnings about the input.
    A set that has a ``summary`` has no records or shapes.
    """

    records: tuple[ShapeRecord, ...]
    shapes: Floats
    poses: Floats | None = None
    variance: float = 0.999
    notes: tuple[Diagnostic, ...] = ()
    summary: SummaryStatistics | None = None

    @classmethod
    def of_summary(cls, summary: SummaryStatistics, vertices: int) -> TrainingSet:
        """Make a training set that holds summary statistics, and no shape or record."""
        return cls((), np.empty((0, vertices, 3), np.float32), variance=1.0, summary=summary)

    def require_rows(self, purpose: str) -> None:
        """Refuse work that summary statistics are not enough for."""
        if self.summary:
            raise InputError(
                f"{purpose} needs the training shapes, which an imported, shared or conditional "
                "model does not hold. Use the model as it was built."
            )

    def index(self, shape_id: str) -> int:
        """Return the index of the shape with this ID."""
        self.require_rows("Showing or revising a shape")
        ids = [record.id for record in self.records]
        if shape_id not in ids:
            raise InputError(f"The model has no shape '{shape_id}'. Give one of {listed(ids)}.")
        return ids.index(shape_id)

    def moved(self, motions: Sequence[Affine]) -> TrainingSet:
        """Move each shape, so that its pose still leads back to where it was given."""
        shapes = np.empty_like(self.shapes)
        for index, motion in enumerate(motions):
            shapes[index] = motion(self.shapes[index])
        back = np.array([motion.inverse().matrix for motion in motions])
        return replace(self, shapes=shapes, poses=None if self.poses is None else self.poses @ back)

    @cached_property
    def people(self) -> Ints:
        """A number from 0 for each shape's person, (n,). Whatever is left out, is by person."""
        return np.unique([record.person for record in self.records], return_inverse=True)[1]

    @property
    def count(self) -> int | None:
        """How many shapes the model was learned from, if that is known."""
        return self.summary.shapes if self.summary else len(self.records)

    @property
    def people_count(self) -> int:
        """How many people the shapes come from; a guess where their `count` is unknown."""
        return self.summary.people if self.summary else int(self.people.max()) + 1

    @property
    def paired(self) -> bool:
        """Whether some shapes were mirror images of the others."""
        return self.summary.paired if self.summary else any(each.mirrored for each in self.records)

    @cached_property
    def sizes(self) -> Floats:
        """Each shape's RMS distance from its centre, (n,), in mm."""
        return np.array([np.linalg.norm(each.std(axis=0)) for each in self.shapes])

    @cached_property
    def usual_error(self) -> float:
        """The median surface error, in mm."""
        if self.summary:
            return self.summary.usual_error
        return float(np.median([record.surface_error for record in self.records]))
