"""From one case's files to its bones: found in a scan, measured on a shape, or fitted to points."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.ids import identify
from surrogate_ssm.io.images.dicom_scans import read_scan
from surrogate_ssm.io.images.files import read_volume
from surrogate_ssm.io.meshes.files import read_mesh
from surrogate_ssm.io.structures import Structure, scan_or_structures, structure_in
from surrogate_ssm.io.suffixes import MESH_SUFFIXES, suffix_of
from surrogate_ssm.shape_model import ShapeDistribution, ShapeModel
from surrogate_ssm.workflows.find import find
from surrogate_ssm.workflows.fit import fit
from surrogate_ssm.workflows.fit_input import held_against_names
from surrogate_ssm.workflows.inputs import Input
from surrogate_ssm.workflows.measure import measure_one
from surrogate_ssm.workflows.provenance import require_evidence
from surrogate_ssm.workflows.sources import one_source
from surrogate_ssm.workflows.studying import candidates
from surrogate_ssm.workflows.studying.bones import Bone, with_sides
from surrogate_ssm.workflows.studying.candidates import Candidate
from surrogate_ssm.workflows.studying.corrections import Correction
from surrogate_ssm.workflows.studying.folder import Entry
from surrogate_ssm.workflows.studying.survey import Source

_MOST_TRIED = 6  # structures that are measured in search of the bone


class Failure(NamedTuple):
    """Why a side, or a whole case, has no bone."""

    side: Side | None
    error: InputError


@dataclass(frozen=True)
class Contents:
    """What a case's files hold. ``files`` and ``series`` are those of the ``images``."""

    images: Sequence[Volume] = ()
    files: tuple[Path, ...] = ()
    series: tuple[str, ...] = ()
    structures: Sequence[Structure] = ()
    surface: Path | None = None


@dataclass
class Reader:
    """Reads a case's files once, and only if a bone is asked for."""

    model: ShapeModel
    id: str
    source: Source
    entry: Entry
    labels: Sequence[int]
    segments: Sequence[str]
    _read: Contents | None = None

    @property
    def read_so_far(self) -> Contents:
        """Nothing, if no bone was asked for or the files could not be read."""
        return self._read or Contents()

    def bones(self) -> Sequence[Bone | Failure]:
        """Find each side's bone."""
        if not (self._contents.structures or self._contents.surface):
            return self._in_scan()
        chosen = self._chosen()
        return self._by_form() if chosen is None else [*map(self._measured_or_not, chosen)]

    def corrected(self, correction: Correction) -> Bone:
        """Fit to the points and the scan. With no scan, the surface nearest to them stands in."""
        (side, points), images = correction, self._contents.images
        nearest = None if images else self._nearest(correction)

        def fitted(patient: ShapeDistribution) -> Bone:
            surface = nearest.mesh if nearest else None
            own = side if self.model.side else None
            result = fit(patient, points=points, image=images, surface=surface, side=own)
            bone = Bone.fitted(result, self._backdrop(nearest) if nearest else images)
            return replace(_from(nearest, bone) if nearest else bone, side=bone.side or side)

        return self._knowing(side, fitted)

    @property
    def _contents(self) -> Contents:
        self._read = self._read or _contents_of(self.source, self.model.appearance is not None)
        return self._read

    def _patient(self, side: Side | None) -> ShapeDistribution:
        return self.model.condition(self.entry.of(side).given)

    def _has_own_values(self, side: Side | None) -> bool:
        return self.entry.of(side).given != self.entry.of(None).given

    def _knowing(self, side: Side | None, work: Callable[[ShapeDistribution], Bone]) -> Bone:
        """Do the work, and again if the side that it finds has known values of its own."""
        bone = work(self._patient(side))
        is_news = not side and self._has_own_values(bone.side)
        return work(self._patient(bone.side)) if is_news else bone

    def _in_scan(self) -> list[Bone]:
        images = self._contents.images
        fits = find(self._patient(None), images)
        for number, each in enumerate(fits):
            if self._has_own_values(each.side):
                fits[number] = find(self._patient(each.side), images, side=each.side)[0]
        names = [self.id] if len(fits) == 1 else []
        return with_sides([Bone.fitted(held_against_names(x, names), images) for x in fits])

    def _chosen(self) -> list[Candidate] | None:
        """The surfaces that are the bone. None if only their form can tell."""
        surface, structures = self._contents.surface, self._contents.structures
        if surface:
            return self._of_named_side(candidates.of_surface(read_mesh(surface), surface))
        if (found := candidates.chosen(structures, self.model, self.labels, self.segments)) == []:
            text = f"{self.source.home.name} has no such bone, or its mask is empty."
            raise InputError(Diagnostic("not_found", text))
        return found and self._of_named_side(found)

    def _alike(self) -> list[Candidate]:
        if not (found := candidates.alike(self._contents.structures, self.model)):
            raise candidates.none_alike(self.source.home.name, self._contents.structures)
        return self._of_named_side(found)

    def _of_named_side(self, found: list[Candidate]) -> list[Candidate]:
        """A case whose ID names a side is that side's bone, even if its file holds both."""
        named = identify(self.id).side
        return [each for each in found if named and each.side == named] or found

    def _by_form(self) -> list[Bone]:
        """Of the structures that could be one side's bone, the first that is trusted counts."""
        structures, best = self._contents.structures, dict[object, Bone]()
        for candidate in self._alike()[:_MOST_TRIED]:
            settled = {hand for hand, bone in best.items() if bone.trusted}
            if len(settled) == 2 or candidate.side in settled:
                continue
            if isinstance(bone := self._measured_or_not(candidate), Failure):
                continue
            hand = bone.side or bone.mirrored
            if hand not in best or (bone.trusted and hand not in settled):
                text = f"{candidate.title} was taken for the bone by its form."
                best[hand] = bone.remarking(Diagnostic("chosen_by_form", text))
        if not (bones := sorted(best.values(), key=lambda each: not each.trusted)):
            raise candidates.none_alike(self.source.home.name, structures)
        first, *others = bones[:2]
        return with_sides(
            [first, *(x for x in others if x.side or candidates.side_by_side(first.mesh, x.mesh))]
        )

    def _measured_or_not(self, candidate: Candidate) -> Bone | Failure:
        try:
            return self._knowing(candidate.side, partial(self._measured, candidate))
        except InputError as error:
            return Failure(candidate.side, error)

    def _measured(self, candidate: Candidate, patient: ShapeDistribution) -> Bone:
        """Its ID names its side, so that it is distrusted if it has the form of the other."""
        is_named = identify(self.id).side or not candidate.side
        name = self.id if is_named else f"{self.id}_{str(candidate.side)[0].upper()}"
        source = one_source(Input(candidate.mesh, str(candidate.file), name), (), (), self.model)
        bone = Bone.measured(self.model, *measure_one(patient, source), self._backdrop(candidate))
        return replace(_from(candidate, bone), side=candidate.side or bone.side)

    def _nearest(self, correction: Correction) -> Candidate:
        middle, found = (
            np.mean([*correction.points.values()], axis=0),
            self._chosen() or self._alike(),
        )
        own = [each for each in found if correction.side and each.side == correction.side]
        nearest = min(own or found, key=lambda each: length(each.mesh.vertices - middle).min())
        require_evidence(Input(nearest.file, str(nearest.file), self.id))
        return nearest

    def _backdrop(self, candidate: Candidate) -> Sequence[Volume]:
        if self._contents.images or not candidate.structure:
            return self._contents.images
        mask = candidate.structure.read()
        return [Volume(mask.voxels.view(np.uint8), mask.index_to_lps)]


def _from(candidate: Candidate, bone: Bone) -> Bone:
    return replace(bone, surface=candidate.mesh, name=candidate.organ, file=candidate.file)


def _contents_of(source: Source, any_modality: bool) -> Contents:
    if source.kind == "dicom":
        scan = read_scan(source.files(), source.home, any_modality)
        volumes, places, names = zip(*scan, strict=True)
        return Contents(volumes, places, names)
    if source.kind == "masks":
        structures = [*map(structure_in, source.members)]
        with suppress(InputError):  # the scan is only what the outlines are drawn on
            if source.scan:
                return Contents([read_volume(source.scan)], (source.scan,), (), structures)
        return Contents(structures=structures)
    if suffix_of(source.home) in MESH_SUFFIXES:
        return Contents(surface=source.home)
    if isinstance(content := scan_or_structures(source.home), Volume):
        return Contents([content], (source.home,))
    return Contents(structures=content)
