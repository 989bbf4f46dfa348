"""What the commands that write a model share."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from surrogate_ssm.cli import info
from surrogate_ssm.cli.layout import Result
from surrogate_ssm.progress import Memo

if TYPE_CHECKING:
    from surrogate_ssm.shape_model import ShapeModel


def make(given: Namespace, inputs: Iterable[Path | None], work: Callable[[], ShapeModel]) -> Result:
    """Claim ``--out``, do the work, save its model there and describe it."""
    from surrogate_ssm.io.models.ssm import save
    from surrogate_ssm.io.outputs import output_file

    files = filter(None, inputs)
    with output_file(given.out, given.command, inputs=files, overwrite=given.overwrite) as path:
        model = work()
        save(model, path)
        return model.summary() | {"model": str(given.out)}


def make_resumably(
    given: Namespace,
    inputs: Iterable[Path | None],
    work: Callable[[Memo], ShapeModel],
    folder: Path | None = None,
) -> Result:
    """Do as `make` does, but keep finished steps in a folder until the model is saved."""
    from surrogate_ssm.workflows.building.checkpoints import Checkpoints

    checkpoints = Checkpoints(folder or given.out.parent / f"{given.out.stem}-unfinished")
    result = make(given, inputs, lambda: work(checkpoints))
    checkpoints.clear()
    return result | {"resumed": checkpoints.reused}


def text(model: Result) -> str:
    """Describe the model, and say where it was written."""
    wrote = f"Wrote {model['model']}"
    if steps := model.get("resumed"):
        wrote += f", with {steps} steps of an interrupted build"
    return f"{info.text(model)}\n\n{wrote}"
