"""Shapes that come in correspondence, against values computed without SurrogateSSM."""

import numpy as np

import surrogate_ssm
from real_data import DATA
from surrogate_ssm.correspondence.shape_set import ShapeSource
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.workflows.building.build import build_from

from .results import Result, equal


def run(_femurs):
    yield from _prostate_motion()
    yield from _grenoble_femur()


def _prostate_motion():
    data = dict(np.load(DATA / "prostate-motion" / "prostate_motion.npz"))
    sources = [
        ShapeSource(f"{i:03}", lambda shape=shape: Mesh(shape, data["triangles"]), f"shape {i}")
        for i, shape in enumerate(data["train"].astype(float))
    ]
    model = build_from(sources, align="none", variance=1)
    for mode, expected in enumerate((10716.20, 2083.59, 633.19)):
        yield equal(f"prostate-motion: mode {mode + 1}", model.variances[mode], expected, "mm2")
    modes = len(build_from(sources, align="none", variance=0.95).variances)
    yield equal("prostate-motion: modes that reach 95 %", modes, 3, decimals=0)
    for part, expected in (("train", 0.275781), ("test", 0.265452)):
        left = [shape - model.shape(model.project(shape)[:5]) for shape in data[part]]
        rms = np.sqrt(np.mean(np.square(left)))
        yield equal(f"prostate-motion: RMS left by five modes, {part}", rms, expected, "mm", 6)


def _grenoble_femur():
    summary = surrogate_ssm.build(DATA / "grenoble-femur").summary()
    yield equal("grenoble-femur: vertices kept", summary["vertices"], 18291, decimals=0)
    mirrored = sum(shape["mirrored"] for shape in summary["quality"])
    yield equal("grenoble-femur: shapes mirrored", mirrored, 0, decimals=0)
    for mode, expected in enumerate((87.5, 4.0, 2.2)):
        share = 100 * summary["variances"][mode] / summary["total_variance"]
        yield equal(f"grenoble-femur: mode {mode + 1}", share, expected, "%", 1)
    named = any("L_Femur_11 is an outlier" in warning for warning in summary["warnings"])
    yield Result("grenoble-femur: the deformed L_Femur_11 is called an outlier", str(named))
