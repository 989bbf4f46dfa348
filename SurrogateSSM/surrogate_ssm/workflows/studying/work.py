"""The work on one case. It reads and writes by itself, so that any process can do it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.errors import InputError, lacks_memory
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.disk import unreadable
from surrogate_ssm.io.ids import identify
from surrogate_ssm.io.images.dicom_scans import read_scan
from surrogate_ssm.io.images.files import read_volume
from surrogate_ssm.io.meshes.files import read_mesh
from surrogate_ssm.io.models.ssm import load
from surrogate_ssm.io.outputs import output_folder
from surrogate_ssm.io.structures import Structure, scan_or_structures, structure_in
from surrogate_ssm.io.suffixes import MESH_SUFFIXES, suffix_of
from surrogate_ssm.reports.thumbnails import write_projections
from surrogate_ssm.shape_model import ShapeDistribution, ShapeModel
from surrogate_ssm.workflows.fit import FITTED, fit
from surrogate_ssm.workflows.fit_input import held_against_names
from surrogate_ssm.workflows.inputs import Input
from surrogate_ssm.workflows.measure import measure_one
from surrogate_ssm.workflows.provenance import require_evidence
from surrogate_ssm.workflows.sources import one_source
from surrogate_ssm.workflows.studying import shapes
from surrogate_ssm.workflows.studying.bones import Bone, clear
from surrogate_ssm.workflows.studying.case import (
    COMMAND,
    PROJECTIONS,
    RECORD,
    SIDELESS,
    Case,
    Record,
)
from surrogate_ssm.workflows.studying.corrections import Correction
from surrogate_ssm.workflows.studying.folder import Entry
from surrogate_ssm.workflows.studying.survey import Source

_MOST_TRIED = 6  # structures that are measured in search of the bone
_SIDES: tuple[Side, Side] = ("left", "right")


@dataclass(frozen=True)
class Protocol:
    """What all cases of a study share: the ``model``'s file, its ``digest``, and the options."""

    model: Path
    digest: str
    labels: Sequence[int]
    segments: Sequence[str]
    overwrite: bool


@dataclass(frozen=True)
class Task:
    """One case to do, whose results go to its ``home``."""

    protocol: Protocol
    source: Source
    home: Path
    entry: Entry
    listing: str
    corrections: Sequence[Correction]

    def record(self, rows: Sequence[Case], content: str = "") -> Record:
        """Make the case's record. Without the digest of its ``content`` it is not finished."""
        return Record(
            rows=tuple(sorted(rows, key=lambda row: row.side or "")),
            place=self.source.place,
            setup=self.entry.setup,
            listing=self.listing,
            content=content,
            points=tuple(each.digest for each in self.corrections),
            finished=bool(content),
        )

    def is_done(self, record: Record | None) -> bool:
        """Tell, without reading the input, that this record is the one that the work would give."""
        return bool(
            record
            and self.listing
            and record == self.record(record.rows, record.content)
            and _stands(record)
        )

    def fail(self, error: BaseException) -> None:
        """Record that the case came to no end, so that the next run tries it again."""
        self.record([self.lacking(error)]).write(self.home)

    def lacking(self, error: BaseException, side: Side | None = None) -> Case:
        """Make the row for an error. Like a report, it names no folder above the case's own."""
        reason, above = _reason(error), f"{self.source.home.parent}{os.sep}"
        parts = (x.replace(above, "") if isinstance(x, str) else x for x in reason.parts)
        reasons = (Diagnostic(reason.code, *parts),)
        return Case(
            id=self.home.name,
            home=self.home,
            side=side,
            verdict="not found" if reason.code in ("not_found", "no_ct") else "failed",
            reasons=reasons,
            warnings=reasons,
            given=self.entry.of(side).given,
        )


def carry_out(task: Task) -> None:
    """Do what is still to do of a case, and write its record. Any fault becomes its row."""
    try:
        if task.source.fault:
            raise InputError(task.source.fault)
        _Work(task, loaded(task.protocol.model, task.protocol.digest)).run()
    except Exception as error:  # whatever it is, the other cases go on
        task.fail(error)


@lru_cache(maxsize=1)
def loaded(path: Path, _digest: str) -> ShapeModel:
    """Load a model once in each process."""
    return load(path)


def _of_side(candidates: list[shapes.Candidate], named: Side | None) -> list[shapes.Candidate]:
    """A case whose ID names a side is that side's bone, even if its file holds both."""
    return [each for each in candidates if named and each.side == named] or candidates


def _stands(record: Record) -> bool:
    return record.finished and all((x.folder / FITTED).is_file() for x in record.rows if x.found)


def _reason(error: BaseException) -> Diagnostic:
    if lacks_memory(error):
        return Diagnostic("no_memory", "Memory ran out. Crop the image, or run fewer jobs.")
    if isinstance(error, InputError):
        return error.diagnostic
    if isinstance(error, OSError) and error.filename:
        return unreadable(error.filename, error).diagnostic
    return Diagnostic("case_failed", f"The work on it broke off: {type(error).__name__}: {error}")


def _is_passing(error: BaseException | None) -> bool:
    """Whether the fault lay with the system, and not with the input."""
    of_system = isinstance(error, OSError) and error.strerror
    return bool(error and (of_system or lacks_memory(error) or _is_passing(error.__cause__)))


@dataclass(frozen=True)
class _Evidence:
    """What a case's files hold. ``files`` and ``series`` are those of the ``images``."""

    images: Sequence[Volume] = ()
    files: tuple[Path, ...] = ()
    series: tuple[str, ...] = ()
    structures: Sequence[Structure] = ()
    surface: Path | None = None


class _Work:
    """Each bone of a case is made only if no earlier row stands for it."""

    def __init__(self, task: Task, model: ShapeModel) -> None:
        self.task, self.model, self.home, self.id = task, model, task.home, task.home.name

    def run(self) -> None:
        task, content, old = self.task, self.task.source.content(), Record.read(self.home)
        same = old and _stands(old) and (old.setup, old.content) == (task.entry.setup, content)
        earlier = old.rows if old and same else ()
        if not same:  # so that it vouches for no mixture of old and new files
            (self.home / RECORD).unlink(missing_ok=True)
        rows: dict[Side | None, Case] = {}
        for correction in reversed(task.corrections):
            kept = [row for row in earlier if row.points == correction.digest]
            for row in kept or self._rows(partial(self._corrected, correction), rows, correction):
                rows.setdefault(row.side, row)
        if earlier and all(row.side in rows for row in earlier if row.points):
            rest = [x for x in earlier if not x.points and (x.side or x.found or not rows)]
        else:
            rest = [x for x in self._rows(self._found, rows) if x.side or x.found or not rows]
        rows = {row.side: row for row in rest} | rows
        self._tidy([*rows.values()])
        task.record([*rows.values()], content).write(self.home)

    def _rows(
        self,
        work: Callable[[], Iterator[tuple[Bone | Case, tuple[Path, ...]]]],
        done: dict[Side | None, Case],
        correction: Correction | None = None,
    ) -> list[Case]:
        """Write each bone that the work gives, unless its side is ``done``."""
        side, points = (correction.side, correction.digest) if correction else (None, "")
        try:
            results = [*work()]
        except InputError as error:
            results = [(self._lacking(error, side), ())]
        seen, rows = vars(self).get("_evidence", _Evidence()), []
        for result, files in results:
            if isinstance(result, Bone):
                if result.side in done:
                    continue
                names = [*dict.fromkeys(each.name for each in files or seen.files)]
                result = result.write(self.home, names, self.task.protocol.overwrite)
            more = {"images": seen.files, "series": seen.series, "shapes": files, "points": points}
            rows.append(replace(result, **more))
        return rows

    def _lacking(self, error: InputError, side: Side | None) -> Case:
        if _is_passing(error):
            raise error
        return self.task.lacking(error, side)

    def _tidy(self, rows: Sequence[Case]) -> None:
        """Remove outdated results, and draw a scan in which a bone is lacking."""
        for folder in {self.home / x for x in (*_SIDES, SIDELESS)} - {x.folder for x in rows}:
            clear(folder)
        if all(row.found for row in rows):
            clear(self.home)
        elif (seen := vars(self).get("_evidence")) and seen.images:
            overwrite = self.task.protocol.overwrite
            with output_folder(self.home, COMMAND, [PROJECTIONS], overwrite=overwrite) as folder:
                write_projections(folder / PROJECTIONS, seen.images[0])

    @cached_property
    def _evidence(self) -> _Evidence:
        source = self.task.source
        if source.kind == "dicom":
            scan = read_scan(source.files(), source.home, self.model.appearance is not None)
            volumes, places, names = zip(*scan, strict=True)
            return _Evidence(volumes, places, names)
        if source.kind == "masks":
            structures = [*map(structure_in, source.members)]
            with suppress(InputError):  # the scan is only what the outlines are drawn on
                if source.scan:
                    return _Evidence([read_volume(source.scan)], (source.scan,), (), structures)
            return _Evidence(structures=structures)
        if suffix_of(source.home) in MESH_SUFFIXES:
            return _Evidence(surface=source.home)
        if isinstance(content := scan_or_structures(source.home), Volume):
            return _Evidence([content], (source.home,))
        return _Evidence(structures=content)

    @cached_property
    def _candidates(self) -> tuple[list[shapes.Candidate], bool]:
        """The surfaces that are or may be the bone, and whether only their form says so."""
        seen, protocol, named = self._evidence, self.task.protocol, identify(self.id).side
        if seen.surface:
            return _of_side(shapes.of_surface(read_mesh(seen.surface), seen.surface), named), False
        chosen = shapes.chosen(seen.structures, self.model, protocol.labels, protocol.segments)
        if not (found := shapes.alike(seen.structures, self.model) if chosen is None else chosen):
            raise shapes.none_found(self.task.source.home.name, seen.structures, chosen is None)
        return _of_side(found, named), chosen is None

    def _patient(self, side: Side | None) -> ShapeDistribution:
        return self.model.condition(self.task.entry.of(side).given)

    def _knowing(self, side: Side | None, work: Callable[[ShapeDistribution], Bone]) -> Bone:
        """Do the work, and again if the side that it finds has known values of its own."""
        bone, of = work(self._patient(side)), self.task.entry.of
        return (
            bone
            if side or of(bone.side).given == of(None).given
            else work(self._patient(bone.side))
        )

    def _found(self) -> Iterator[tuple[Bone | Case, tuple[Path, ...]]]:
        if self._evidence.structures or self._evidence.surface:
            yield from self._measured()
        else:
            yield from ((each, ()) for each in self._searched())

    def _searched(self) -> list[Bone]:
        images, of = self._evidence.images, self.task.entry.of
        fits = [fit(self._patient(None), image=images)]
        for number, each in enumerate(fits):
            if of(each.side).given != of(None).given:
                fits[number] = fit(self._patient(each.side), image=images, side=each.side)
        names = [self.id] if len(fits) == 1 else []
        return [Bone.fitted(held_against_names(each, names), images) for each in fits]

    def _measured(self) -> Iterator[tuple[Bone | Case, tuple[Path, ...]]]:
        """Of several that may be one side's bone, the first that is trusted counts."""
        (candidates, by_form), best = self._candidates, dict[Side | None, tuple[Bone, Path]]()
        for candidate in candidates[:_MOST_TRIED]:
            settled = {side for side, (bone, _) in best.items() if bone.trusted}
            if candidate.side in settled or settled >= {*_SIDES}:
                continue
            try:
                bone = self._knowing(candidate.side, partial(self._measure, candidate))
            except InputError as error:
                if len(candidates) == 1:
                    raise
                if not by_form:
                    yield self._lacking(error, candidate.side), (candidate.file,)
                continue
            if by_form and (structure := candidate.structure):
                name, count = (
                    structure.name or f"Label {structure.label}",
                    len(self._evidence.structures),
                )
                text = f"{name} was taken for the bone by its form, among {count} structures."
                bone = bone.remarking(Diagnostic("chosen_by_form", text))
            if bone.side not in best or (bone.trusted and bone.side not in settled):
                best[bone.side] = bone, candidate.file
        if by_form and not best:
            raise shapes.none_found(self.task.source.home.name, self._evidence.structures, True)
        yield from ((bone, (file,)) for bone, file in best.values())

    def _measure(self, candidate: shapes.Candidate, patient: ShapeDistribution) -> Bone:
        if candidate.fault:
            raise candidate.fault
        is_named = identify(self.id).side or not candidate.side
        name = self.id if is_named else f"{self.id}_{str(candidate.side)[0].upper()}"
        source = one_source(Input(candidate.mesh, str(candidate.file), name), (), (), self.model)
        bone = Bone.measured(self.model, *measure_one(patient, source), self._backdrop(candidate))
        side = bone.side and (candidate.side or bone.side)
        return replace(bone, side=side, surface=candidate.mesh, name=candidate.organ)

    def _backdrop(self, candidate: shapes.Candidate) -> Sequence[Volume]:
        if self._evidence.images or not candidate.structure:
            return self._evidence.images
        mask = candidate.structure.read()
        return [Volume(mask.voxels.view(np.uint8), mask.index_to_lps)]

    def _corrected(self, correction: Correction) -> Iterator[tuple[Bone, tuple[Path, ...]]]:
        """Fit to the points and the scan. With no scan, the surface nearest to them stands in."""
        (side, points), images, nearest = correction, self._evidence.images, None
        if not images:
            middle = np.mean([*points.values()], axis=0)
            nearest = min(
                self._candidates[0],
                key=lambda x: length(x.mesh.vertices - middle).min() if x.mesh else np.inf,
            )
            if nearest.fault:
                raise nearest.fault
            require_evidence(Input(nearest.file, str(nearest.file), self.id))

        def work(patient: ShapeDistribution) -> Bone:
            surface = nearest.mesh if nearest else None
            result = fit(patient, points=points, image=images, surface=surface, side=side)
            bone = Bone.fitted(result, self._backdrop(nearest) if nearest else images)
            return replace(bone, surface=surface, name=nearest.organ if nearest else "")

        yield self._knowing(side, work), (nearest.file,) if nearest else ()
