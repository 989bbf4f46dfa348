"""Shape models to and from the files of Statismo and Scalismo."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.repair import outward
from surrogate_ssm.io.models.statismo import StatismoModel, read_statismo, write_statismo
from surrogate_ssm.model.digesting import from_modes
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.wording import listed


def import_model(path: Path) -> ShapeModel:
    """With the file's mean and covariance, in orthonormal modes. Coordinates are taken as LPS."""
    stored = read_statismo(path)
    spread = np.sqrt(stored.variances)[:, None] * stored.basis
    model = from_modes(outward(Mesh(stored.mean, stored.triangles)), spread, stored.noise_variance)
    return replace(model, credit=stored.credit, synthetic=stored.synthetic)


def export_model(model: ShapeModel, path: Path) -> list[str]:
    """Write the mean and modes. Returns a warning on what the format has no place for."""
    pca, digest = model.space.pca, model.training.digest
    stored = StatismoModel(
        model.space.mean,
        model.triangles,
        pca.modes,
        pca.variances,
        digest.noise_variance if digest else 0.0,
        model.credit,
        model.synthetic,
    )
    write_statismo(path, stored)
    parts = {
        "training shapes": not digest,
        "variation in size": model.space.alignment == "similarity",
        "side": model.side,
        "names of the parts": model.parts,
        "landmarks": model.landmarks.names,
        "measurements": model.definitions.named,
        "patient variables": model.variables,
        "learned appearance": model.appearance,
    }
    lost = [name for name, present in parts.items() if present]
    return [f"{path.name} holds the mean and modes, but not the {listed(lost)}."] if lost else []
