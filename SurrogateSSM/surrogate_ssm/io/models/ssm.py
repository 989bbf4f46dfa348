"""The ``.ssm`` file: a zip of ``.npy`` arrays and a JSON manifest. Reading it runs no code."""

import json
import zipfile
import zlib
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from surrogate_ssm.anatomy.document import to_document
from surrogate_ssm.errors import InputError
from surrogate_ssm.io.atomic import replacing
from surrogate_ssm.io.models.ssm_reading import APPEARANCE_NUMBERS, ModelReading, require
from surrogate_ssm.io.suffixes import STATISMO_SUFFIXES
from surrogate_ssm.io.unreadable import unreadable
from surrogate_ssm.limits import MOST_MODEL_BYTES
from surrogate_ssm.model.shape_model import ShapeModel

FORMAT = "surrogate-ssm model"
FORMAT_VERSION = 1

_MANIFEST = "manifest.json"
_MOST_MANIFEST_BYTES = 2**28
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TokenError, SyntaxError),
    *(ValueError, LookupError, TypeError, AttributeError, MemoryError, OverflowError),
)


def save(model: ShapeModel, path: str | PathLike[str]) -> None:
    """Write a model to one file. If that fails, an existing file stays as it was."""
    with replacing(Path(path)) as temporary, temporary.open("wb") as file:
        write_model(model, file)


def load(path: str | PathLike[str]) -> ShapeModel:
    """Read a ``.ssm`` file, or import a Statismo or Scalismo model."""
    foreign = Path(path).name.lower().endswith((*STATISMO_SUFFIXES, ".json"))
    if foreign and not zipfile.is_zipfile(path):
        from surrogate_ssm.io.models.foreign import import_model

        return import_model(Path(path))
    try:
        with Path(path).open("rb") as file:
            return read_model(file, str(path))
    except OSError as error:
        raise unreadable(path, error) from error


def write_model(model: ShapeModel, file: IO[bytes]) -> None:
    """The same model always gives the same bytes."""
    pca = model.space.pca
    manifest: dict[str, Any] = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "side": model.side,
        "alignment": model.space.alignment,
        "total_variance": pca.total_variance,
        "variance": model.training.variance,
        "synthetic": model.synthetic,
        "credit": model.credit,
        "is_part": model.is_part,
        "parts": dict(model.parts),
        "shapes": [asdict(record) for record in model.training.records],
        "landmarks": model.landmarks.names,
        "definitions": to_document(model.definitions),
        "variables": [
            {"name": v.name, "unit": v.unit, "levels": v.levels, "period": v.period}
            for v in model.variables
        ],
        "warnings": model.warnings,
        "notes": model.training.notes,
    }
    values = np.array([each.values for each in model.variables], float)
    arrays: dict[str, NDArray[Any]] = {
        "triangles": model.triangles,
        "mean": model.space.mean,
        "modes": pca.modes.reshape(len(pca.modes), -1, 3),
        "variances": pca.variances,
        "shapes": model.training.shapes,
        "landmark_vertices": model.landmarks.anchors.vertices,
        "landmark_weights": model.landmarks.anchors.weights,
        "variables": values.reshape(len(values), len(model.training.records)),
    }
    if model.training.poses is not None:
        arrays["poses"] = model.training.poses
    if model.space.reduction:
        manifest["reduction"] = asdict(model.space.reduction)
    if model.training.digest:
        entry = manifest["digest"] = asdict(model.training.digest)
        arrays |= {f"digest_{key}": entry.pop(key) for key in ("mean", "covariance")}
    if model.appearance:
        learned = vars(model.appearance)
        manifest["appearance"] = {key: learned[key] for key in APPEARANCE_NUMBERS}
        arrays |= {f"appearance_{k}": v for k, v in learned.items() if k not in APPEARANCE_NUMBERS}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, np.ascontiguousarray(array), allow_pickle=False)


def read_model(file: IO[bytes], source: str) -> ShapeModel:
    """``source`` names the file in messages."""
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_MODEL_BYTES:
                raise ValueError(f"it unpacks to more than {MOST_MODEL_BYTES >> 30} GB")
            require(archive.getinfo(_MANIFEST).file_size <= _MOST_MANIFEST_BYTES, "manifest")
            manifest = json.loads(archive.read(_MANIFEST))
            version = manifest["format_version"]
            if version <= FORMAT_VERSION:
                require(manifest["format"] == FORMAT, "format")
                return ModelReading(manifest, archive).model()
    except _DAMAGE as error:
        raise InputError(
            f"{source} is damaged, or is no SurrogateSSM model ({error}). Copy or build it again."
        ) from error
    raise InputError(
        f"{source} was written by a newer SurrogateSSM, in format version {version}; "
        f"this one reads up to {FORMAT_VERSION}. Upgrade SurrogateSSM."
    )
