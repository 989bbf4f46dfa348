"""Narrow a model by what is known about a patient."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from surrogate_ssm.cli import options
from surrogate_ssm.cli.layout import Result, cell, paragraphs, percent, table
from surrogate_ssm.errors import InputError
from surrogate_ssm.progress import Progress


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_surrogates(parser)
    add = parser.add_argument
    add("--samples", type=int, default=0, metavar="N", help="draw and measure so many shapes")
    add("--seed", type=int, default=0, metavar="N", help="of the samples (default: 0)")
    add("--exact", action="store_true", help="move each shape to meet the given measurements")
    add("--next", action="store_true", help="rank what to measure next")
    add("--sweep", metavar="NAME", help="write a Slicer sequence over this surrogate's range")
    add("--steps", type=int, default=20, metavar="N", help="of the sweep (default: 20)")
    add("--out", type=Path, metavar="DIR", help="write the mean, modes and samples here")
    options.add_side(parser, "of the shapes written (default: the model's)")


def run(given: Namespace, progress: Progress) -> Result:
    from surrogate_ssm.io.models.ssm import load

    values = options.given_values(given.set)
    patient = load(given.model).condition(
        values, given.method, bandwidth=given.bandwidth, exact=given.exact
    )
    result = patient.summary(given.samples, given.seed)
    if given.next:
        result["next"] = patient.next_measurements()
    if given.sweep and not given.out:
        raise InputError("A sweep is a file. Give --out, the folder to write it in.")
    if given.out:
        from surrogate_ssm.io.outputs import output_folder
        from surrogate_ssm.workflows.condition import outputs_of, write_distribution, write_sweep

        names = outputs_of(patient, given.samples, sweep=bool(given.sweep))
        with output_folder(given.out, "condition", names, overwrite=given.overwrite) as folder:
            swept = patient.sweep(given.sweep, given.steps) if given.sweep else {}
            write_distribution(
                patient,
                folder,
                samples=given.samples,
                seed=given.seed,
                side=given.side,
                progress=progress,
            )
            if swept:
                write_sweep(patient.model, given.sweep, swept, folder, given.side)
                result["sweep"] = [*swept]
        result["out"] = str(given.out)
    return result


def text(patient: Result) -> str:
    method = f"Method: {patient['method']}"
    if "bandwidth" in patient:
        method += (
            f", with bandwidth {patient['bandwidth']:.2g} and "
            f"{patient['effective_shapes']:.1f} effective shapes"
        )
    if own := patient.get("bandwidths"):
        method += f" (its own for {', '.join(f'{name}: {each:.2g}' for name, each in own.items())})"
    if (chosen := patient.get("chosen", {})).get("bandwidth"):
        method += f", which chose a kernel density of bandwidth {chosen['bandwidth']:g}"
    ranking = table(
        ["to measure next", "would remove"],
        ([name, percent(share)] for name, share in patient.get("next", {}).items()),
    )
    predictions = table(
        ["surrogate", "unit", "status", "mean", "sd", "95 % interval"],
        (_prediction(name, entry) for name, entry in patient["surrogates"].items()),
    )
    remaining = f"{method}.\nRemaining variability: {percent(patient['remaining_variability'], 1)}"
    swept = f", with {len(patient['sweep'])} steps in sweep.seq.mrb" if "sweep" in patient else ""
    wrote = f"Wrote {patient['out']}{swept}" if "out" in patient else ""
    return paragraphs(patient, predictions, remaining, ranking, *_samples(patient), wrote)


def _prediction(name: str, entry: Result) -> list[object]:
    status = "given" if entry["given"] else "predicted"
    if "probabilities" in entry:
        likeliest = max(entry["probabilities"], key=entry["probabilities"].get)
        return [
            name,
            "",
            status,
            likeliest,
            None,
            None if entry["given"] else entry["probabilities"],
        ]
    if error := entry.get("error"):
        status += f" ±{error:g}"
    spread = [None, None] if entry["given"] and not error else [entry["sd"], entry["interval95"]]
    return [name, entry["unit"], status, entry["mean"], *spread]


def _samples(patient: Result) -> list[str]:
    if "samples" not in patient:
        return []
    measured = table(
        ["on the samples", "mean", "sd", "bias", "variance left (%)"],
        (
            [
                name,
                x["mean"],
                x["sd"],
                f"{x['bias']:+.2g}" if "bias" in x else None,
                x["variance_percent"],
            ]
            for name, x in patient["samples"].items()
        ),
    )
    plausibility = patient["sample_plausibility"]
    why = " A kernel density is wider than its data, so it draws more unusual shapes."
    widened = "bandwidth" in patient and plausibility["share_implausible"] > 0
    return [
        measured,
        f"Plausibility of the samples: median {cell(plausibility['median'])}; "
        f"{percent(plausibility['share_implausible'], 1)} lie below 0.001.{why * widened}",
    ]
