"""The ``.ssm`` file: a zip of ``.npy`` arrays and a JSON manifest. Reading it runs no code."""

import json
import zipfile
import zlib
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, get_args

import numpy as np
from numpy.typing import NDArray

from surrogate_ssm.anatomy.document import from_document, to_document
from surrogate_ssm.anatomy.landmarks import Landmarks
from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.anchors import Anchors
from surrogate_ssm.geometry.procrustes import Alignment
from surrogate_ssm.io.atomic import replacing
from surrogate_ssm.model.appearance import FEATURES, Appearance
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.model.space import ShapeSpace
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.model.training import ShapeRecord, TrainingSet
from surrogate_ssm.stats.pca import Pca

FORMAT = "surrogate-ssm model"
FORMAT_VERSION = 1

_MANIFEST = "manifest.json"
_APPEARANCE_NUMBERS = ("unit", "centre_spread", "extent")
_MOST_BYTES = 16 * 2**30
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TokenError, SyntaxError),
    *(ValueError, LookupError, TypeError, AttributeError, MemoryError, OverflowError),
)


def save(model: ShapeModel, path: str | PathLike[str]) -> None:
    """Write a model to one file. If that fails, an existing file stays as it was."""
    with replacing(Path(path)) as temporary, temporary.open("wb") as file:
        write_model(model, file)


def load(path: str | PathLike[str]) -> ShapeModel:
    """Read a model that `save` or ``surrogate-ssm build`` wrote."""
    try:
        with Path(path).open("rb") as file:
            return read_model(file, str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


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
        "shapes": [asdict(record) for record in model.training.records],
        "landmarks": model.landmarks.names,
        "definitions": to_document(model.definitions),
        "variables": [
            {"name": v.name, "unit": v.unit, "levels": v.levels} for v in model.variables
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
    if model.appearance:
        learned = vars(model.appearance)
        manifest["appearance"] = {key: learned[key] for key in _APPEARANCE_NUMBERS}
        arrays |= {f"appearance_{k}": v for k, v in learned.items() if k not in _APPEARANCE_NUMBERS}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, np.ascontiguousarray(array), allow_pickle=False)


def read_model(file: IO[bytes], source: str) -> ShapeModel:
    """``source`` names the file in messages."""
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError(f"it unpacks to more than {_MOST_BYTES >> 30} GB")
            manifest = json.loads(archive.read(_MANIFEST))
            version = manifest["format_version"]
            if version <= FORMAT_VERSION:
                return _model(manifest, archive)
    except _DAMAGE as error:
        raise InputError(
            f"{source} is damaged, or is no SurrogateSSM model ({error}). Copy or build it again."
        ) from error
    raise InputError(
        f"{source} was written by a newer SurrogateSSM, in format version {version}; "
        f"this one reads up to {FORMAT_VERSION}. Upgrade SurrogateSSM."
    )


def _model(manifest: dict[str, Any], archive: zipfile.ZipFile) -> ShapeModel:
    def array(name: str, *shape: int | None, below: int | None = None) -> NDArray[Any]:
        """Finite numbers of this shape; with ``below``, indices."""
        with archive.open(f"{name}.npy") as member:
            values = np.lib.format.read_array(member, allow_pickle=False)
            _require(not member.read(1), name)  # reaching the end also checks the checksum
        _require(values.dtype.kind == ("f" if below is None else "i"), name)
        _require(all(n in (None, m) for n, m in zip(shape, values.shape, strict=True)), name)
        if below is not None:
            _require(bool(((values >= 0) & (values < below)).all()), name)
        _require(name == "variables" or bool(np.isfinite(values).all()), name)
        return values

    _require(manifest["format"] == FORMAT, "format")
    _require(manifest["side"] in (None, *get_args(Side)), "side")
    _require(manifest["alignment"] in get_args(Alignment), "alignment")
    records = tuple(
        ShapeRecord(
            str(each["id"]),
            str(each["person"]),
            bool(each["mirrored"]),
            float(each["surface_error"]),
            int(each["folded_triangles"]),
            each.get("stated_side"),
            str(each.get("note", "")),
        )
        for each in manifest["shapes"]
    )
    mean, variances = array("mean", None, 3), array("variances", None)
    _require(len(records) > len(variances) > 0 and variances.min() > 0, "variances")
    modes = array("modes", len(variances), len(mean), 3).reshape(len(variances), -1)
    names = tuple(map(str, manifest["landmarks"]))
    anchors = Anchors(
        array("landmark_vertices", len(names), 3, below=len(mean)),
        array("landmark_weights", len(names), 3),
    )
    rows = array("variables", len(manifest["variables"]), len(records))
    variables = [
        Surrogate(str(each["name"]), row, str(each["unit"]), tuple(map(str, each["levels"])))
        for each, row in zip(manifest["variables"], rows, strict=True)
    ]
    _require(all(map(_is_usable, variables)), "variables")
    _require(all(0 <= each.surface_error < np.inf for each in records), "shapes")
    _require(all(each.stated_side in (None, *get_args(Side)) for each in records), "shapes")
    appearance = None
    if "appearance" in manifest:
        numbers = {key: float(manifest["appearance"][key]) for key in _APPEARANCE_NUMBERS}
        _require(numbers["unit"] > 0 and bool(np.isfinite([*numbers.values()]).all()), "appearance")
        filters = array("appearance_filters", None, FEATURES + 1)
        appearance = Appearance(
            site_of_vertex=array("appearance_site_of_vertex", len(mean), below=len(filters)),
            filters=filters,
            rotation=array("appearance_rotation", 3, 3),
            centre=array("appearance_centre", 3),
            **numbers,
        )
    pca = Pca(mean.ravel(), modes, variances, float(manifest["total_variance"]))
    _require(0.999 * variances.sum() <= pca.total_variance < np.inf, "total variance")
    training = TrainingSet(
        records,
        array("shapes", len(records), len(mean), 3),
        array("poses", len(records), 4, 4) if "poses.npy" in archive.namelist() else None,
        float(manifest.get("variance", min(variances.sum() / pca.total_variance, 1))),
        tuple(map(str, manifest.get("notes", ()))),
    )
    _require(0 < training.variance <= 1, "variance")
    return ShapeModel(
        array("triangles", None, 3, below=len(mean)),
        ShapeSpace(pca, manifest["alignment"]),
        training,
        manifest["side"],
        Landmarks(names, anchors),
        from_document(manifest["definitions"]),
        synthetic=bool(manifest["synthetic"]),
        warnings=tuple(map(str, manifest["warnings"])),
        appearance=appearance,
        credit=str(manifest.get("credit", "")),
    ).with_variables(variables)


def _is_usable(variable: Surrogate) -> bool:
    """Whether it has values, and all are finite or, for a category, indices of its levels."""
    known, levels = variable.known, range(len(variable.levels))
    return len(known) > 0 and bool(np.all(np.isin(known, levels) if levels else np.isfinite(known)))


def _require(condition: bool, part: str) -> None:
    if not condition:
        raise ValueError(f"invalid {part}")
