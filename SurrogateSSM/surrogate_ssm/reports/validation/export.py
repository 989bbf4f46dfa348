"""The files for a paper: tables, meshes and figures."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.io.disk import replacing
from surrogate_ssm.io.tables.files import write_table
from surrogate_ssm.reports.findings import shape_writer
from surrogate_ssm.reports.validation.figures import FIGURES
from surrogate_ssm.reports.validation.pictures import movement
from surrogate_ssm.reports.validation.wording import with_unit
from surrogate_ssm.validation.plan import row
from surrogate_ssm.validation.result import Validation

_QUALITY = ("id", "person", "surface_error", "folded_triangles", "distortion", "residual")
_SCORES = ("error", "worst_error", "coverage95", "half_width", "surrogate_coverage95")
_OF_SURROGATES = ("count", "error", "accuracy", "coverage95")
_OF_SAMPLES = ("mean", "sd", "bias", "bias_percent", "variance_percent")

Rows = Iterator[list[Any]]
"""A table's header, then its rows."""


def exported(kind: str) -> str:
    """Give a pattern for the names of the files that `write_export` may write."""
    return (
        r"(shapes|correspondence|model_quality|predictions|free_surrogates|correlations|conditions)"
        rf"\.csv|({'|'.join(FIGURES)})\.{re.escape(kind)}|mean\.ply|group_[12]\.ply"
        r"|(mode|condition)_\d+_(minus|mean|plus)\.ply|group_difference\.vtp|effect_\d\d+_\w*\.vtp"
    )


def write_export(folder: Path, found: Validation, figures: Mapping[str, bytes], kind: str) -> None:
    """Write the tables, the meshes and the ``figures``, whose extension is ``kind``."""
    summary = found.summary
    tables = {
        "shapes.csv": _shapes(found),
        "correspondence.csv": _correspondence(summary),
        "model_quality.csv": _curves(summary),
        "predictions.csv": _predictions(summary),
        "free_surrogates.csv": _free_surrogates(summary),
        "correlations.csv": _correlations(summary),
        "conditions.csv": _conditions(summary),
    }
    for name, (header, *rows) in tables.items():
        write_table(folder / name, header, rows)
    _write_meshes(folder, found)
    for name, content in figures.items():
        with replacing(folder / f"{name}.{kind}") as temporary:
            temporary.write_bytes(content)


def _write_meshes(folder: Path, found: Validation) -> None:
    write, mean = shape_writer(found.model.condition(), None, folder), found.model.mean_mesh
    write("mean.ply", mean.vertices)
    for number, (low, high) in enumerate(found.modes, 1):
        write(f"mode_{number}_minus.ply", low)
        write(f"mode_{number}_plus.ply", high)
    for number, shapes in found.remaining_modes.items():
        for end, shape in zip(("minus", "mean", "plus"), shapes, strict=True):
            write(f"condition_{number}_{end}.ply", shape)
    for number, (name, effect) in enumerate(found.effects.items(), 1):
        file = f"effect_{number:02}_{re.sub('[^A-Za-z0-9]+', '_', name)[:40]}.vtp"
        moved = movement(mean, effect.shift)
        write(file, mean.vertices, explained=effect.explained, movement_mm=moved)
    if found.comparison:
        first, second = found.comparison.difference.means
        write("group_1.ply", first)
        write("group_2.ply", second)
        between = mean.with_vertices((first + second) / 2)
        write(
            "group_difference.vtp",
            between.vertices,
            movement_mm=movement(between, second - first),
            distance_mm=length(second - first),
            p_corrected=found.comparison.difference.vertex_p,
        )


def _shapes(found: Validation) -> Rows:
    model = found.model
    names = map(with_unit, model.surrogates.values())
    modes = [f"mode_{n + 1} (SD)" for n in range(len(model.variances))]
    centroid_sizes = model.training.sizes * len(model.space.mean) ** 0.5  # a sum, not a mean
    yield ["id", "person", *names, "centroid_size (mm)", *modes]
    for index, record in enumerate(model.training.records):
        values = map(row(model, index).get, model.surrogates)
        yield [record.id, record.person, *values, centroid_sizes[index], *found.scores[index]]


def _correspondence(summary: Mapping[str, Any]) -> Rows:
    yield [*_QUALITY]
    for shape in summary["correspondence"]:
        yield [shape[key] for key in _QUALITY]


def _curves(summary: Mapping[str, Any]) -> Rows:
    keys = [(curve, key) for curve in ("generalisation", "specificity") for key in ("mean", "sd")]
    columns = [dict(enumerate(summary[curve][key])) for curve, key in keys]
    yield ["modes", "compactness", *map("_".join, keys)]
    for index, share in enumerate(summary["compactness"]):
        yield [index + 1, share, *(column.get(index) for column in columns)]


def _predictions(summary: Mapping[str, Any]) -> Rows:
    yield ["inputs", "method", "shapes", "mean_shape_error", *_SCORES]
    for label, each in summary["sets"].items():
        for method, scores in each["methods"].items():
            figures = map(scores.get, _SCORES)
            yield [label, method, each["shapes"], each["mean_shape_error"], *figures]


def _free_surrogates(summary: Mapping[str, Any]) -> Rows:
    yield ["inputs", "method", "surrogate", *_OF_SURROGATES]
    for label, each in summary["sets"].items():
        for method, scores in each["methods"].items():
            for name, entry in scores["surrogates"].items():
                yield [label, method, name, *map(entry.get, _OF_SURROGATES)]


def _correlations(summary: Mapping[str, Any]) -> Rows:
    names = summary["correlations"]["names"]
    yield ["surrogate", *names]
    for name, values in zip(names, summary["correlations"]["r"], strict=True):
        yield [name, *values]


def _conditions(summary: Mapping[str, Any]) -> Rows:
    yield ["condition", "method", "remaining_variability", "surrogate", "given", *_OF_SAMPLES]
    for number, condition in enumerate(summary["conditions"], 1):
        given = condition["given"]
        for method, each in condition["methods"].items():
            remaining = each["remaining_variability"]
            for name in each["samples"] | given:
                measured = map(each["samples"].get(name, {}).get, _OF_SAMPLES)
                yield [number, method, remaining, name, given.get(name), *measured]
