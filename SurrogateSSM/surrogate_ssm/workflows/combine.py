"""Joining the models of several organs."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from surrogate_ssm.multi_organ.combining import check_part_name, combined
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows.inputs import AnyPath, ModelLike, model_of, wrong_type


def combine(models: Mapping[str, ModelLike] | Iterable[AnyPath]) -> ShapeModel:
    """Join models as the parts of one: by name, or files that the parts are named after."""
    if not isinstance(models, Mapping):
        paths = (
            [*models] if isinstance(models, Iterable) and not isinstance(models, str) else [models]
        )
        named = [(Path(each).stem, each) for each in paths if isinstance(each, str | PathLike)]
        if len(named) < len(paths):
            raise wrong_type(models, "models", "a mapping of names to models, or their paths")
        models = by_name(named)
    return combined({name: model_of(each, f"models[{name!r}]") for name, each in models.items()})


def by_name(files: Iterable[tuple[str, AnyPath]]) -> dict[str, AnyPath]:
    """Gather the parts' files by name, and refuse a name that comes twice."""
    named: dict[str, AnyPath] = {}
    for name, path in files:
        check_part_name(name, [*named])
        named[name] = path
    return named
