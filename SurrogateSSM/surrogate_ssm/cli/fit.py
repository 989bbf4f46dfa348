"""Fit a model to a patient's points, partial surface and images."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from surrogate_ssm.cli import options
from surrogate_ssm.cli.layout import Result, measurement_table, paragraphs, percent
from surrogate_ssm.errors import InputError
from surrogate_ssm.progress import Progress


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    options.add_model(parser)
    add(
        "--out",
        required=True,
        type=Path,
        metavar="DIR",
        help="gets shape.ply, uncertainty.vtp, landmarks.mrk.json, measurements.csv, report.html, "
        "model_mean.ply with transform.h5 from it, and labels.nii.gz on an image's grid",
    )
    options.add_surrogates(parser)
    add(
        "--points",
        action="append",
        type=Path,
        metavar="FILE",
        help="points named as the model's landmarks; one named 'surface' lies anywhere on it",
    )
    add(
        "--surface",
        action="append",
        type=Path,
        metavar="FILE",
        help="a part of the surface, or a cut label map",
    )
    options.add_labels(parser)
    add(
        "--image",
        action="append",
        default=[],
        type=Path,
        metavar="FILE|DIR",
        help="an image or DICOM folder; repeat it for series in one frame, such as hip and knee",
    )
    options.add_side(parser, "the patient's, where the points do not tell it")
    add("--click-error", type=float, default=2.0, metavar="MM", help="along each axis (default: 2)")
    add("--no-free-form", action="store_true", help="stay within what the model can express")


def run(given: Namespace, progress: Progress) -> Result:
    from surrogate_ssm.io.model_file import load
    from surrogate_ssm.workflows.fit import fit

    surface, *more = given.surface or [None]
    if more:
        raise InputError("Give --surface once. Pieces that share a pose can share a file.")
    points, *more = given.points or [None]
    if more:
        raise InputError("Give --points once, with all the points in one file.")
    values = options.given_values(given.set)
    result = fit(
        load(given.model).condition(values, given.method, bandwidth=given.bandwidth),
        points=points,
        surface=surface,
        image=given.image,
        side=given.side,
        free_form=not given.no_free_form,
        click_error=given.click_error,
        labels=given.label,
        segments=given.segment,
        out=given.out,
        progress=progress,
    )
    return result.summary() | {"out": str(given.out)}


def text(fit: Result) -> str:
    verdict = "Trusted." if fit["trusted"] else "\n  ".join(["NOT TRUSTED:", *fit["reasons"]])
    overview = f"{verdict}\nSide: {fit['side'] or 'unknown'}. {_coverage(fit['share_seen'])}"
    return paragraphs(
        fit,
        overview,
        measurement_table(fit, fit["units"]),
        f"The most useful point to place next: {fit['next_point']}" * bool(fit["next_point"]),
        f"Wrote {fit['out']}",
    )


def _coverage(share: float) -> str:
    if share == 0:
        return "None of the surface was seen; it is predicted from the points."
    if round(100 * share) == 100:
        return "All of the surface was seen."
    return f"{percent(share)} of the surface was seen; the rest is predicted."
