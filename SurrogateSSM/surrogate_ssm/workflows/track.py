"""Fitting a series of files, and writing the result."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.correspondence.shape_set import ShapeSet
from surrogate_ssm.diagnostics import Diagnostic, reported
from surrogate_ssm.fitting.series import Timing, fit_frame, fit_series
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.files import read_volume
from surrogate_ssm.io.meshes.files import write_mesh
from surrogate_ssm.io.meshes.sequence import write_sequence
from surrogate_ssm.io.outputs import output_folder, present
from surrogate_ssm.io.shapes import find_shapes, shape_ids
from surrogate_ssm.io.tables.files import write_table
from surrogate_ssm.progress import Progress, silent
from surrogate_ssm.reports.findings import detail_cells, detail_columns, scalars_of
from surrogate_ssm.shape_model import ShapeDistribution, ShapeModel
from surrogate_ssm.workflows.fit_input import held_against_names, read_clicks
from surrogate_ssm.workflows.provenance import provenance, require_evidence, stamp_of_fit
from surrogate_ssm.workflows.results import Fit
from surrogate_ssm.workflows.sources import AnyPath, files_of, paths_of, shape_sources

SEQUENCE, TABLE = "frames.seq.mrb", "frames.csv"
_FRAME_FILES = r"fitted_\d{3,}\.vtp"


@dataclass(frozen=True, eq=False)
class _Frame:
    file: Path
    read: Callable[[], Mesh | Volume]


@dataclass(frozen=True, eq=False)
class Series:
    """The ``fits`` of the frames with these ``ids``, and if compared, their fits ``alone``."""

    ids: Sequence[str]
    timing: Timing
    fits: Sequence[Fit]
    alone: Sequence[Fit] = ()

    def summary(self) -> dict[str, Any]:
        """What ``surrogate-ssm track`` prints as JSON."""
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
    model: ShapeModel | ShapeDistribution,
    frames: AnyPath | Iterable[AnyPath],
    *,
    images: bool = False,
    phase: str | None = None,
    first: float = 0.0,
    step: float | None = None,
    points: AnyPath | None = None,
    side: Side | None = None,
    labels: Sequence[int] = (),
    segments: Sequence[str] = (),
    compare: bool = False,
    out: AnyPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Series:
    """Fit frames in the order of their names, with the arguments of ``surrogate-ssm track``."""
    patient = model.condition() if isinstance(model, ShapeModel) else model
    paths, target = paths_of(frames), Path(out) if out else None
    names = [SEQUENCE, TABLE, *present(target, _FRAME_FILES)]
    inputs = [*files_of(paths), *paths_of(points)]
    with output_folder(target, "track", names, inputs=inputs, overwrite=overwrite) as folder:
        found = _images(paths) if images else _shapes(paths, labels, segments, progress)
        ids = sorted(found, key=_natural)
        timing = Timing.of(patient.model, len(ids), phase, first, step)
        clicks, warnings = None, list[Diagnostic]()
        if points:
            clicks, side, warnings = read_clicks(Path(points), [found[ids[0]].file], side)
        read = (found[name].read() for name in progress(ids, "Fitting frames"))
        fits = [*fit_series(patient, read, timing, clicks, side)]
        fits[0] = replace(fits[0], remarks=(*warnings, *fits[0].remarks))
        if not side:
            fits = [held_against_names(fit, [name]) for fit, name in zip(fits, ids, strict=True)]
        others = progress(ids, "Fitting each alone") if compare else ()
        alone = [fit_frame(patient, found[name].read(), clicks, side) for name in others]
        series = Series(ids, timing, [*map(Fit.of, fits)], [*map(Fit.of, alone)])
        if folder:
            _write(series, folder)
    return series


def frame_file(number: int) -> str:
    """Counted from 1."""
    return f"fitted_{number:03}.vtp"


def _images(paths: Sequence[Path]) -> dict[str, _Frame]:
    files = find_shapes(paths)
    frames = (_Frame(file, partial(read_volume, file)) for file in files)
    return dict(zip(shape_ids(files), frames, strict=True))


def _shapes(
    paths: Sequence[Path], labels: Sequence[int], segments: Sequence[str], progress: Progress
) -> dict[str, _Frame]:
    for file in files_of(paths):
        require_evidence(file)
    shapes = ShapeSet(shape_sources(paths, labels, segments), progress)
    return {
        source.id: _Frame(Path(source.origin), partial(shapes.as_given, index))
        for index, source in enumerate(shapes.sources)
    }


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
