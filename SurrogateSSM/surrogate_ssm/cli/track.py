"""Fit a series of frames of a moving organ, each from its phase and the frame before."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from surrogate_ssm.cli import options
from surrogate_ssm.cli.layout import Result, distrust, paragraphs, percent, table
from surrogate_ssm.progress import Progress


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    options.add_model(parser)
    add("frames", nargs="+", type=Path, metavar="FRAMES", help="files or folders, in name order")
    add("--out", required=True, type=Path, metavar="DIR", help="gets meshes and a Slicer sequence")
    add("--images", action="store_true", help="the frames are scans, not surfaces or label maps")
    options.add_labels(parser)
    add("--points", type=Path, metavar="FILE", help="the model's landmarks in the first frame")
    add("--phase", metavar="NAME", help="what changes with the frame (default: the periodic one)")
    add("--first", type=float, default=0.0, metavar="VALUE", help="its first value (default: 0)")
    add("--step", type=float, metavar="VALUE", help="per frame (default: the frames span a period)")
    add("--compare", action="store_true", help="also fit each alone, and count the steps saved")
    options.add_surrogates(parser)
    options.add_side(parser, "the patient's, where the data do not tell it")


def run(given: Namespace, progress: Progress) -> Result:
    from surrogate_ssm.io.models.ssm import load
    from surrogate_ssm.workflows.track import track

    values = options.given_values(given.set)
    series = track(
        load(given.model).condition(values, given.method, bandwidth=given.bandwidth),
        given.frames,
        images=given.images,
        phase=given.phase,
        first=given.first,
        step=given.step,
        points=given.points,
        side=given.side,
        labels=given.label,
        segments=given.segment,
        compare=given.compare,
        out=given.out,
        overwrite=given.overwrite,
        progress=progress,
    )
    return series.summary() | {"out": str(given.out)}


def text(series: Result) -> str:
    keys, names = ("id", "phase", "trusted", "iterations"), series["frames"][0]["measurements"]
    rows = ([*map(x.get, keys), *x["measurements"].values()] for x in series["frames"])
    total = f"{series['iterations']} iterations in all."
    if alone := series["iterations_alone"]:
        total += (
            f" Alone the frames took {alone}: {percent(series['iterations_saved'] / alone)} saved."
        )
    frames, wrote = table([*keys, *names], rows), f"Wrote {series['out']}"
    return paragraphs(series, distrust(series["reasons"]), frames, total, wrote)
