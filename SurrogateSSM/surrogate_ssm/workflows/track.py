"""Fitting a series of files, and writing the result."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.correspondence.shape_set import ShapeSet
from surrogate_ssm.diagnostics import Diagnostic, reported
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.result import FittedShape
from surrogate_ssm.fitting.series import Timing, fit_frame, fit_series
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.files import read_volume
from surrogate_ssm.io.meshes.files import write_mesh
from surrogate_ssm.io.meshes.sequence import write_sequence
from surrogate_ssm.io.outputs import output_folder, present
from surrogate_ssm.io.shapes import find_shapes, shape_ids
from surrogate_ssm.io.stamps import Stamp
from surrogate_ssm.io.tables.files import write_table
from surrogate_ssm.progress import Progress, silent
from surrogate_ssm.reports.findings import detail_cells, detail_columns, scalars_of
from surrogate_ssm.shape_model import ShapeDistribution
from surrogate_ssm.workflows.fit_input import held_against_names, read_clicks
from surrogate_ssm.workflows.inputs import (
    IMAGE,
    POINTS,
    SHAPE,
    AnyPath,
    Input,
    ModelLike,
    PointsLike,
    Shapes,
    distribution_of,
    inputs_of,
    paths_among,
)
from surrogate_ssm.workflows.provenance import (
    lost_stamp,
    provenance,
    require_evidence,
    stamp_of_fit,
)
from surrogate_ssm.workflows.results import Fit
from surrogate_ssm.workflows.sources import files_of, sources_of, stamp_of

SEQUENCE, TABLE = "frames.seq.mrb", "frames.csv"
_FRAME_FILES = r"fitted_\d{3,}\.vtp"


class _Frame(NamedTuple):
    read: Callable[[], Mesh | Volume]
    stamp: Callable[[], Stamp | None] = lambda: None


@dataclass(frozen=True, eq=False)
class Series:
    """The ``fits`` of the frames with these ``ids``, and if compared, their fits ``alone``."""

    ids: Sequence[str]
    timing: Timing
    fits: Sequence[Fit]
    alone: Sequence[Fit] = ()

    def summary(self) -> dict[str, Any]:
        """Give the results of all the frames as plain data."""
        frames: list[dict[str, Any]] = [
            {"id": name, "phase": value} | fit.summary()
            for name, value, fit in zip(self.ids, self.timing.values, self.fits, strict=True)
        ]
        steps, alone = (sum(x.posterior.steps for x in each) for each in (self.fits, self.alone))
        return {
            "synthetic": self.fits[0].patient.model.synthetic,
            "trusted": all(fit.trusted for fit in self.fits),
            "reasons": [text.about(x["id"]) for x in frames for text in x["reasons"]],
            "phase": self.timing.surrogate,
            "frames": frames,
            "iterations": steps,
            "iterations_alone": alone or None,
            "iterations_saved": alone - steps if alone else None,
            **reported(text.about(x["id"]) for x in frames for text in x["warnings"]),
        }


def track(
    model: ModelLike | ShapeDistribution,
    frames: Shapes,
    *,
    images: bool = False,
    phase: str | None = None,
    first: float = 0.0,
    step: float | None = None,
    points: PointsLike | None = None,
    side: Side | None = None,
    labels: Sequence[int] = (),
    segments: Sequence[str] = (),
    compare: bool = False,
    out: AnyPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Series:
    """Fit frames, each from the last: in the order of their names, or objects in the order given.

    They are surfaces or label images, or with ``images`` grey-level images.
    """
    patient, target = distribution_of(model), Path(out) if out else None
    given = inputs_of(frames, "frames", (IMAGE if images else SHAPE)._replace(noun="frame"))
    if not given:
        raise InputError("There are no frames. Give at least one.")
    marked = [] if points is None else [Input.of(points, "points", POINTS)]
    names = [SEQUENCE, TABLE, *present(target, _FRAME_FILES)]
    inputs = [*files_of(paths_among(given)), *paths_among(marked)]
    with output_folder(target, "track", names, inputs=inputs, overwrite=overwrite) as folder:
        found = _images(given) if images else _shapes(given, labels, segments, progress)
        ids = sorted(found, key=_natural)
        timing = Timing.of(patient.model, len(ids), phase, first, step)
        clicks, warnings = None, list[Diagnostic]()
        if marked:
            clicks, side, warnings = read_clicks(marked[0], [ids[0]], side)
        read = (found[name].read() for name in progress(ids, "Fitting frames"))
        fits = [*fit_series(patient, read, timing, clicks, side)]
        fits[0] = replace(fits[0], remarks=(*warnings, *fits[0].remarks))
        fits = [
            _held_against_stamp(fit, name, found[name]) for fit, name in zip(fits, ids, strict=True)
        ]
        if not side:
            fits = [held_against_names(fit, [name]) for fit, name in zip(fits, ids, strict=True)]
        others = progress(ids, "Fitting each alone") if compare else ()
        alone = [fit_frame(patient, found[name].read(), clicks, side) for name in others]
        series = Series(ids, timing, [*map(Fit.of, fits)], [*map(Fit.of, alone)])
        if folder:
            _write(series, folder)
    return series


def frame_file(number: int) -> str:
    """Name the file of a frame's fit. Frames are counted from 1."""
    return f"fitted_{number:03}.vtp"


def _images(given: Sequence[Input]) -> dict[str, _Frame]:
    files = find_shapes(paths_among(each for each in given if not each.name))
    return {
        name: _Frame(partial(read_volume, file))
        for name, file in zip(shape_ids(files), files, strict=True)
    } | {each.id: _Frame(each.image) for each in given if each.name or not each.path}


def _shapes(
    given: Sequence[Input], labels: Sequence[int], segments: Sequence[str], progress: Progress
) -> dict[str, _Frame]:
    files = inputs_of(files_of(paths_among(given)), "frames", SHAPE)
    for each in (*files, *(each for each in given if not each.path)):
        require_evidence(each)
    shapes = ShapeSet(sources_of(given, labels, segments), progress)
    return {
        source.id: _Frame(partial(shapes.as_given, index), partial(stamp_of, source))
        for index, source in enumerate(shapes.sources)
    }


def _held_against_stamp(fit: FittedShape, name: str, frame: _Frame) -> FittedShape:
    lost = (x for each in fit.pieces for x in lost_stamp(fit.model, each.given, name, frame.stamp))
    return replace(fit, reasons=(*fit.reasons, *lost))


def _natural(name: str) -> list[str | int]:
    """So that frame2 comes before frame10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name))]


def _write(series: Series, folder: Path) -> None:
    model, timing, fits = series.fits[0].patient.model, series.timing, series.fits
    rows: Iterable[list[Any]] = (
        [
            *(name, value, str(fit.trusted).lower(), fit.posterior.steps),
            *fit.measurements.values(),
            *detail_cells(fit.measurements, fit.status, fit.intervals95),
        ]
        for name, value, fit in zip(series.ids, timing.values, fits, strict=True)
    )
    index = timing.surrogate or "frame"
    names = fits[0].measurements
    header = ["id", index, "trusted", "iterations", *names, *detail_columns(names)]
    write_table(folder / TABLE, header, rows)
    frames = [(x, fit.mesh, scalars_of(fit)) for x, fit in zip(timing.values, fits, strict=True)]
    for number, ((_, mesh, scalars), fit) in enumerate(zip(frames, fits, strict=True), 1):
        comment = stamp_of_fit(fit).comment
        write_mesh(folder / frame_file(number), mesh, scalars=scalars, comment=comment)
    unit = model.surrogates[index].unit if timing.surrogate else ""
    comment = provenance(model, all(fit.trusted for fit in fits))
    write_sequence(folder / SEQUENCE, frames, index, unit, comment)
