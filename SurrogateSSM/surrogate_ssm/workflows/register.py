"""The transform between two images of a patient, from the folders of two fits."""

from pathlib import Path
from typing import Any

import numpy as np

from surrogate_ssm.diagnostics import Diagnostic, Option, reported
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.vectors import rms
from surrogate_ssm.geometry.warp import Warp
from surrogate_ssm.io.meshes.files import read_mesh
from surrogate_ssm.io.outputs import output_file
from surrogate_ssm.io.stamps import read_stamp
from surrogate_ssm.io.transforms import write_warp
from surrogate_ssm.workflows.fit import FITTED, MEAN, TRANSFORM


def register(moving: Path, fixed: Path, out: Path, *, overwrite: bool = False) -> dict[str, Any]:
    """Write the transform that takes one fit's patient frame onto another's, and describe it."""
    for folder in (moving, fixed):
        if not _holds_fit(folder):
            raise InputError(f"{folder} holds no fit. Give a folder that a fit wrote.")
    if not np.array_equal(read_mesh(moving / MEAN).vertices, read_mesh(fixed / MEAN).vertices):
        raise InputError(f"{moving} and {fixed} are fits of different models. Fit one to both.")
    if out.name.casefold() == TRANSFORM and _holds_fit(out.parent):
        raise InputError(f"{out} is a fit's own transform. Choose another ", Option("out"), ".")
    warp = Warp(read_mesh(moving / FITTED).vertices, read_mesh(fixed / FITTED).vertices)
    with output_file(out, "register", overwrite=overwrite) as path:
        write_warp(path, warp)

    stamps = {folder: read_stamp(folder / FITTED) for folder in (moving, fixed)}
    reasons = [
        Diagnostic(
            "untrusted_input",
            f"The fit in {folder} is not trusted, so neither is the transform. See its report.",
        )
        for folder, stamp in stamps.items()
        if stamp and not stamp.trusted
    ]
    warnings = [*reasons]
    if warp.similarity.mirrors:
        warnings.append(
            Diagnostic(
                "opposite_sides", "The fits are of opposite sides, so the transform mirrors."
            )
        )
    return {
        "transform": str(out),
        "deformation": float(rms(warp.similarity(warp.source) - warp.target)),
        "trusted": not reasons,
        "reasons": reasons,
        "synthetic": any(stamp and stamp.synthetic for stamp in stamps.values()),
        **reported(warnings),
    }


def _holds_fit(folder: Path) -> bool:
    return (folder / FITTED).is_file() and (folder / MEAN).is_file()
