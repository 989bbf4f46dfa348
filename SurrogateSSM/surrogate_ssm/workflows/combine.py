"""Joining the models of several organs."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from surrogate_ssm.io.models.ssm import load
from surrogate_ssm.multi_organ.combining import check_part_name, combined
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows.sources import AnyPath


def combine(models: Mapping[str, ShapeModel | AnyPath] | Iterable[AnyPath]) -> ShapeModel:
    """One model whose parts are these: by name, or files that the parts are named after."""
    if not isinstance(models, Mapping):
        paths = [models] if isinstance(models, str | PathLike) else models
        models = by_name((Path(path).stem, path) for path in paths)
    return combined(
        {name: x if isinstance(x, ShapeModel) else load(x) for name, x in models.items()}
    )


def by_name(files: Iterable[tuple[str, AnyPath]]) -> dict[str, AnyPath]:
    """No name may come twice."""
    named: dict[str, AnyPath] = {}
    for name, path in files:
        check_part_name(name, [*named])
        named[name] = path
    return named
