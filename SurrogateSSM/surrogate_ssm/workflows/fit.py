"""Fitting a model to a patient's files, and writing the result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.diagnostics import Diagnostic, Option
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.result import FittedShape
from surrogate_ssm.fitting.settings import CLICK_ERROR, FitSettings
from surrogate_ssm.geometry.masks.labelmap import rasterise
from surrogate_ssm.geometry.regions import nowhere
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.files import read_volumes, suits_nifti
from surrogate_ssm.io.meshes.files import write_mesh
from surrogate_ssm.io.outputs import output_folder, present
from surrogate_ssm.io.points.files import write_points
from surrogate_ssm.io.shapes import shape_id
from surrogate_ssm.io.stamps import write_labels
from surrogate_ssm.io.transforms import write_warp
from surrogate_ssm.progress import Progress, silent
from surrogate_ssm.reconstruction.fit import fit_damaged
from surrogate_ssm.reports.findings import Findings, evidence_of, scalars_of, write_findings
from surrogate_ssm.reports.patient import write_report
from surrogate_ssm.shape_model import ShapeDistribution, ShapeModel
from surrogate_ssm.wording import listed
from surrogate_ssm.workflows.damage import reconstruction_files, sentences_on, write_reconstruction
from surrogate_ssm.workflows.damage_input import read_ignored, read_opposite, read_pieces
from surrogate_ssm.workflows.fit_input import held_against_names, read_clicks
from surrogate_ssm.workflows.provenance import provenance, require_evidence, stamp_of_fit
from surrogate_ssm.workflows.results import Fit
from surrogate_ssm.workflows.sources import AnyPath, paths_of

SHAPE, MEAN, SURFACE, TRANSFORM = "shape.ply", "model_mean.ply", "uncertainty.vtp", "transform.h5"

_POINTS, _TABLE, _REPORT = "landmarks.mrk.json", "measurements.csv", "report.html"
_LABEL_FILES = r"labels(_\d+)?\.(nii\.gz|nrrd)"
_ALWAYS = (SHAPE, MEAN, SURFACE, TRANSFORM, _POINTS, _TABLE, _REPORT)


def fit(
    model: ShapeModel | ShapeDistribution,
    *,
    points: AnyPath | Mapping[str, ArrayLike] | None = None,
    surface: AnyPath | Sequence[AnyPath] | None = None,
    image: AnyPath | Sequence[AnyPath] = (),
    series: int | str | Sequence[int | str] = (),
    side: Side | None = None,
    free_form: bool = True,
    click_error: float = CLICK_ERROR,
    labels: Sequence[int] = (),
    segments: Sequence[str] = (),
    opposite: AnyPath | None = None,
    opposite_labels: Sequence[int] = (),
    opposite_segments: Sequence[str] = (),
    ignore: AnyPath | Sequence[AnyPath] = (),
    ignore_labels: Sequence[int] = (),
    ignore_segments: Sequence[str] = (),
    out: AnyPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Fit:
    """Fit a model, or one that is conditioned already, to points, surfaces and images.

    ``points`` is a file, or LPS positions by name. The rest is as for ``surrogate-ssm fit``.
    """
    if (labels or segments) and not (surface or opposite):
        raise InputError(
            Option("labels"),
            " and ",
            Option("segments"),
            " choose from a label map. Give it with ",
            Option("surface"),
            ".",
        )
    settings = FitSettings(click_error, free_form)
    images, surfaces, others, ignored = map(paths_of, (image, surface, opposite, ignore))
    files, warnings = [*images, *surfaces], list[Diagnostic]()
    clicks = paths_of(points) if isinstance(points, str | PathLike) else []
    for each in (*surfaces, *others):
        require_evidence(each, allow_fitted=each not in surfaces)
    if isinstance(points, str | PathLike):
        points, side, warnings = read_clicks(Path(points), files, side)
    volumes = read_volumes(images, series)
    patient = model.condition() if isinstance(model, ShapeModel) else model
    pieces = read_pieces(surfaces, labels, segments, side)
    if opposite_labels or opposite_segments:
        labels, segments = opposite_labels, opposite_segments
    other = read_opposite(others[0], labels, segments, side) if others else None
    region = read_ignored(ignored, ignore_labels, ignore_segments) if ignored else None
    warnings += [text for mesh in (*pieces, other) if mesh for text in mesh.warnings]
    names = [*_ALWAYS, *_label_files(volumes)]
    if surfaces or others or ignored:
        names += reconstruction_files(len(pieces))
    inputs = [*files, *others, *ignored, *clicks]
    with output_folder(
        Path(out) if out else None, "fit", names, inputs=inputs, overwrite=overwrite
    ) as folder:
        data = PatientData(points or {}, next(iter(pieces), None), volumes, side, region or nowhere)
        fitted = fit_damaged(
            patient, data, settings, fragments=pieces[1:], contralateral=other, progress=progress
        )
        fitted = replace(fitted, remarks=(*warnings, *fitted.remarks))
        if not side:
            own = map(shape_id, [*files, *clicks])
            fitted = held_against_names(fitted, own, map(shape_id, others))
        result = Fit.of(fitted)
        if folder:
            seen = [
                *(x.absolute().name for x in files),
                *(f"the opposite {x.name}" for x in others),
            ]
            findings = Findings.of(
                result.summary(),
                given=patient.used,
                evidence=evidence_of(seen, points or ()),
                reconstruction=" ".join(sentences_on(result)),
            )
            _write(result, findings, volumes, folder)
    if out and (others_labels := {*present(Path(out), _LABEL_FILES)} - {*names}):
        remark = Diagnostic(
            "stale_file",
            f"{listed(sorted(others_labels))} in {out} is not from this fit, and was left.",
        )
        return replace(result, remarks=(*result.remarks, remark))
    return result


def write_in_space(result: FittedShape, folder: Path) -> None:
    """The fitted surface with its uncertainty, and the transform onto it."""
    comment = stamp_of_fit(result).comment
    write_mesh(folder / SURFACE, result.mesh, scalars=scalars_of(result), comment=comment)
    write_warp(folder / TRANSFORM, result.transform_from())


def _write(result: Fit, findings: Findings, images: Sequence[Volume], folder: Path) -> None:
    model, stamp = result.model, stamp_of_fit(result)
    write_mesh(folder / SHAPE, result.mesh, comment=stamp.comment)
    write_mesh(folder / MEAN, model.mean_mesh, comment=provenance(model))
    write_in_space(result, folder)
    write_points(folder / _POINTS, result.landmarks, result.status)
    write_findings(folder / _TABLE, findings, model.synthetic)
    write_report(folder / _REPORT, model, result.mesh, result.seen, findings, images)
    if result.is_of_damage:
        write_reconstruction(result.reconstruction, folder)
    for name, image in _label_files(images).items():
        write_labels(folder / name, rasterise(result.mesh, image), stamp)


def _label_files(images: Sequence[Volume]) -> dict[str, Volume]:
    """Each image, under the name of its label map."""
    stems = (f"labels_{number}" if number > 1 else "labels" for number in count(1))
    return {next(stems) + (".nii.gz" if suits_nifti(x) else ".nrrd"): x for x in images}
