"""A model of public femurs, in one step."""

import os
from dataclasses import replace
from pathlib import Path

from surrogate_ssm.anatomy.femur import femur_definitions
from surrogate_ssm.diagnostics import Option
from surrogate_ssm.errors import InputError
from surrogate_ssm.io.fetch import fetch, verify
from surrogate_ssm.progress import Memo, Progress
from surrogate_ssm.samples import vsd
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows.building.build import build_from


def notice() -> str:
    """What a user is told before anything is fetched."""
    megabytes = sum(each.size for each in vsd.published().values()) / 1e6
    return f"{vsd.CREDIT} The files are {megabytes:.0f} MB."


def download(
    source: str | None, cache: Path | None, vertices: int | None, progress: Progress, memo: Memo
) -> ShapeModel:
    """``source`` is another address, or a folder, which is read where it lies."""
    if source and "://" not in source:
        try:
            verify(folder := Path(source), vsd.published())
        except InputError as error:
            raise InputError(error.diagnostic, f" The published files are at {vsd.PAGE}") from error
    else:
        folder = (cache or usual_cache()) / vsd.NAME
        try:
            fetch(source or vsd.URL, folder, vsd.published(), progress)
        except InputError as error:
            raise InputError(
                error.diagnostic,
                " Try again, which carries on from there. Or fetch the folders Bones, "
                f"ManualLandmarks and MATLAB of {vsd.PAGE} by hand, and give the folder that holds "
                "them as ",
                Option("source"),
                ".",
            ) from error
    model = build_from(
        vsd.femurs(folder),
        table=vsd.subjects(folder),
        points=vsd.landmarks(folder),
        definitions=femur_definitions(),
        vertices=vertices,
        cut="keep",
        progress=progress,
        memo=memo,
    )
    return replace(model, credit=vsd.CREDIT)


def usual_cache() -> Path:
    """The user's own folder for files that can be fetched or made again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "surrogate-ssm"
