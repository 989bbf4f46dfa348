"""What was found of one patient, as plain data: all that a table or a report says."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Floats
from surrogate_ssm.fitting.result import FittedShape, Status
from surrogate_ssm.io.tables.files import write_table
from surrogate_ssm.model.values import Value
from surrogate_ssm.shape_model import ShapeDistribution
from surrogate_ssm.wording import counted, listed

UNCERTAINTY = "uncertainty_mm"

_SUMMARISED = ("side", "measurements", "units", "intervals95", "status", "reasons", "warnings")


class Row(NamedTuple):
    """A number with its interval, or a category's likeliest level with its probability."""

    measurement: str
    value: Value
    unit: str
    status: Status
    low95: float | None = None
    high95: float | None = None
    probability: float | None = None


@dataclass(frozen=True, kw_only=True)
class Findings:
    """Each of the ``measurements`` has a unit, an interval and a ``status``, as has each point.

    ``evidence`` names what was seen of the patient, and ``given`` holds what was known besides.
    ``warnings`` include the ``reasons`` for distrust. Categories have ``probabilities``.
    """

    side: Side | None = None
    measurements: Mapping[str, float] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    intervals95: Mapping[str, Sequence[float]] = field(default_factory=dict)
    status: Mapping[str, Status] = field(default_factory=dict)
    probabilities: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    reasons: Sequence[str] = ()
    warnings: Sequence[str] = ()
    given: Mapping[str, Value] = field(default_factory=dict)
    evidence: Sequence[str] = ()
    reconstruction: str = ""  # what it found, in sentences

    @classmethod
    def of(cls, summary: Mapping[str, Any], **more: Any) -> Self:
        """From what ``fit`` or ``measure`` prints of one shape."""
        return cls(**{name: summary[name] for name in _SUMMARISED} | more)

    @classmethod
    def predicted_by(cls, patient: ShapeDistribution, side: Side | None) -> Self:
        """Of a patient of whom nothing was seen: every surrogate, given or predicted."""
        entries = patient.summary()["surrogates"]

        def each(key: str) -> dict[str, Any]:
            return {name: entry[key] for name, entry in entries.items() if key in entry}

        return cls(
            side=side,
            measurements=each("mean"),
            units=each("unit"),
            intervals95=each("interval95"),
            status={name: "given" if flag else "predicted" for name, flag in each("given").items()},
            probabilities=each("probabilities"),
            warnings=patient.warnings,
            given=patient.used,
        )

    @property
    def trusted(self) -> bool:
        """False if the evidence does not support the shape, or it is implausible."""
        return not self.reasons

    @property
    def remarks(self) -> list[str]:
        """The warnings that are no reasons for distrust."""
        return [each for each in self.warnings if each not in self.reasons]

    @property
    def rows(self) -> list[Row]:
        """The numbers, then the categories."""
        rows = [
            Row(name, value, self.units[name], self.status[name], *self.intervals95[name])
            for name, value in self.measurements.items()
        ]
        for name, shares in self.probabilities.items():
            level = max(shares, key=shares.__getitem__)
            rows.append(Row(name, level, "", self.status[name], probability=shares[level]))
        return rows


def evidence_of(names: Iterable[str], points: Collection[str]) -> list[str]:
    """For `Findings`: the names of the images and surfaces, and then the points."""
    return [*names, f"{counted(len(points), 'point')} ({listed(points)})"] if points else [*names]


def scalars_of(fit: FittedShape) -> dict[str, Floats]:
    """What a fitted surface carries at each vertex."""
    return {UNCERTAINTY: fit.uncertainty(), "seen": fit.seen * 1.0}


def detail_columns(names: Iterable[str]) -> list[str]:
    """For a table with a row per shape: the headings of the measurements' status and intervals."""
    return [f"{name}_{part}" for name in names for part in ("status", "low95", "high95")]


def detail_cells(
    names: Iterable[str], status: Mapping[str, Status], intervals: Mapping[str, Sequence[float]]
) -> list[Any]:
    """One shape's cells under the `detail_columns`."""
    return [cell for name in names for cell in (status[name], *intervals[name])]


def write_findings(path: Path, findings: Findings, synthetic: bool) -> None:
    """A table in which every row says if it is not to be believed, since rows get copied."""
    remarks = [] if findings.trusted else ["not trusted"]
    if synthetic:
        remarks.append("synthetic")
    note = ", ".join(remarks)
    write_table(path, [*Row._fields, "note"], [(*row, note) for row in findings.rows])
