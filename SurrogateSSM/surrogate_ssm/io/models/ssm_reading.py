"""A model from the manifest and arrays of its file, none of which is taken on trust.

Whatever does not fit raises one of Python's own errors, which `model_file` words for the user.
"""

from dataclasses import replace
from typing import Any, get_args
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from surrogate_ssm.anatomy.document import from_document
from surrogate_ssm.anatomy.landmarks import Landmarks
from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.geometry.procrustes import Alignment
from surrogate_ssm.geometry.surfaces.anchors import BarycentricPoints
from surrogate_ssm.model.appearance import FEATURES, Appearance
from surrogate_ssm.model.digest import Digest, Residuals
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.model.space import Basis, Reduction, ShapeSpace
from surrogate_ssm.model.surrogate import Surrogate, Tally
from surrogate_ssm.model.training import ShapeRecord, TrainingSet
from surrogate_ssm.stats.pca import Pca

APPEARANCE_NUMBERS = ("unit", "centre_spread", "extent")


class ModelReading:
    """Of one file."""

    def __init__(self, manifest: dict[str, Any], archive: ZipFile) -> None:
        self._manifest, self._archive = manifest, archive

    def model(self) -> ShapeModel:
        """All of it."""
        manifest, space = self._manifest, self._space()
        require(manifest["side"] in (None, *get_args(Side)), "side")
        vertices, names = len(space.mean), tuple(map(str, manifest["landmarks"]))
        anchors = BarycentricPoints(
            self._array("landmark_vertices", len(names), 3, below=vertices),
            self._array("landmark_weights", len(names), 3),
        )
        parts = {str(name): int(count) for name, count in manifest.get("parts", {}).items()}
        require(not parts or (min(parts.values()) > 0 and sum(parts.values()) == vertices), "parts")
        training = self._digested(space) if "digest" in manifest else self._training(space)
        return ShapeModel(
            self._array("triangles", None, 3, below=vertices),
            space,
            replace(training, notes=tuple(map(str, manifest.get("notes", ())))),
            manifest["side"],
            Landmarks(names, anchors),
            from_document(manifest["definitions"]),
            synthetic=bool(manifest["synthetic"]),
            warnings=tuple(map(str, manifest["warnings"])),
            appearance=self._appearance(vertices) if "appearance" in manifest else None,
            credit=str(manifest.get("credit", "")),
            is_part=bool(manifest.get("is_part")),
            parts=parts,
        ).with_variables(self._variables(training))

    def _array(self, name: str, *shape: int | None, below: int | None = None) -> NDArray[Any]:
        """Finite numbers of this shape; with ``below``, indices."""
        with self._archive.open(f"{name}.npy") as member:
            values = np.lib.format.read_array(member, allow_pickle=False)
            require(not member.read(1), name)  # reaching the end also checks the checksum
        require(values.dtype.kind == ("f" if below is None else "i"), name)
        require(all(n in (None, m) for n, m in zip(shape, values.shape, strict=True)), name)
        if below is not None:
            require(bool(((values >= 0) & (values < below)).all()), name)
        require(name == "variables" or bool(np.isfinite(values).all()), name)
        return values

    def _space(self) -> ShapeSpace:
        require(self._manifest["alignment"] in get_args(Alignment), "alignment")
        mean, variances = self._array("mean", None, 3), self._array("variances", None)
        require(len(variances) > 0 and variances.min() > 0, "variances")
        modes = self._array("modes", len(variances), len(mean), 3).reshape(len(variances), -1)
        pca = Pca(mean.ravel(), modes, variances, float(self._manifest["total_variance"]))
        require(0.999 * variances.sum() <= pca.total_variance < np.inf, "total variance")
        reduction = self._reduction(len(variances)) if "reduction" in self._manifest else None
        return ShapeSpace(pca, self._manifest["alignment"], reduction)

    def _reduction(self, modes: int) -> Reduction:
        entry = self._manifest["reduction"]
        require(entry["basis"] in get_args(Basis) and entry["modes"] == modes, "reduction")
        weights = {name: _size(weight) for name, weight in entry["weights"].items()}
        return Reduction(entry["basis"], modes, weights)

    def _training(self, space: ShapeSpace) -> TrainingSet:
        records = tuple(
            ShapeRecord(
                str(each["id"]),
                str(each["person"]),
                bool(each["mirrored"]),
                _size(each["surface_error"]),
                int(each["folded_triangles"]),
                each.get("stated_side"),
                str(each.get("note", "")),
            )
            for each in self._manifest["shapes"]
        )
        count, pca = len(records), space.pca
        require(count > len(pca.variances), "variances")
        require(all(each.stated_side in (None, *get_args(Side)) for each in records), "shapes")
        variance = self._manifest.get("variance", min(pca.variances.sum() / pca.total_variance, 1))
        require(0 < variance <= 1, "variance")
        return TrainingSet(
            records,
            self._array("shapes", count, len(space.mean), 3),
            self._array("poses", count, 4, 4) if "poses.npy" in self._archive.namelist() else None,
            float(variance),
        )

    def _digested(self, space: ShapeSpace) -> TrainingSet:
        entry = self._manifest["digest"]
        tallies = {
            str(name): Tally(
                _count(each["count"]),
                float(each["mean"]),
                _size(each["sd"]),
                frequencies=tuple(map(_size, each["frequencies"])),
                harmonics=_count(each.get("harmonics")) or 0,
                never_negative=bool(each.get("never_negative")),
            )
            for name, each in entry["tallies"].items()
        }
        require(all(np.isfinite(each.mean) for each in tallies.values()), "digest")
        size = len(space.basis) + sum(each.width for each in tallies.values())
        digest = Digest(
            self._array("digest_mean", size),
            self._array("digest_covariance", size, size),
            Residuals(**{key: _size(value) for key, value in entry["residuals"].items()}),
            _count(entry["people"]) or 1,
            _count(entry["shapes"]),
            tallies,
            {name: float(entry["on_mean"][name]) for name in entry["on_mean"].keys() & tallies},
            bool(entry["paired"]),
            _size(entry["usual_error"]),
            _size(entry["noise_variance"]),
            bool(entry.get("personal")),
            bool(entry.get("predictive")),
        )
        variances = digest.covariance.diagonal()
        require(variances.min() >= 0 and variances[0] > 0, "digest")
        return TrainingSet.digested(digest, len(space.mean))

    def _variables(self, training: TrainingSet) -> list[Surrogate]:
        entries, digest = self._manifest["variables"], training.digest
        rows = self._array("variables", len(entries), len(training.records))
        variables = [
            Surrogate(
                str(each["name"]),
                row,
                str(each["unit"]),
                tuple(map(str, each["levels"])),
                digest.tallies[each["name"]] if digest else None,
                _size(each.get("period") or 0) or None,
            )
            for each, row in zip(entries, rows, strict=True)
        ]
        require(all(map(_is_usable, variables)), "variables")
        return variables

    def _appearance(self, vertices: int) -> Appearance:
        numbers = {key: _size(self._manifest["appearance"][key]) for key in APPEARANCE_NUMBERS}
        require(numbers["unit"] > 0, "appearance")
        filters = self._array("appearance_filters", None, FEATURES + 1)
        return Appearance(
            site_of_vertex=self._array("appearance_site_of_vertex", vertices, below=len(filters)),
            filters=filters,
            rotation=self._array("appearance_rotation", 3, 3),
            centre=self._array("appearance_centre", 3),
            **numbers,
        )


def require(condition: bool, part: str) -> None:
    """Or else that part is invalid."""
    if not condition:
        raise ValueError(f"invalid {part}")


def _size(value: Any) -> float:
    require(0 <= value < np.inf, f"size {value}")
    return float(value)


def _count(value: Any) -> int | None:
    return None if value is None else int(_size(value))


def _is_usable(variable: Surrogate) -> bool:
    """Whether it has values, and all are finite or, for a category, indices of its levels."""
    known, levels = variable.known, range(len(variable.levels))
    if variable.kept:
        return len(variable.kept.frequencies) == len(levels) and (
            bool(variable.kept.harmonics) == bool(variable.period)
        )
    return len(known) > 0 and bool(np.all(np.isin(known, levels) if levels else np.isfinite(known)))
