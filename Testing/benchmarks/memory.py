"""The command's peak memory on a 512 × 512 × 1,200 CT: a 0.8 mm phantom, padded out with air."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import surrogate_ssm
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.files import write_volume
from surrogate_ssm.io.points.files import write_points
from surrogate_ssm.io.shapes import read_shape
from surrogate_ssm.samples.phantom import AIR

from .child import cost_of
from .comparison import surface_distance
from .raters import ALONG_THE_BONE, clicks, median_points
from .results import at_most, figure

_SHAPE = (1200, 512, 512)
_IMAGE_MB = np.prod(_SHAPE) * np.dtype(np.int16).itemsize / 1e6


def run(femurs):
    bone = next(iter(median_points()))
    phantom = femurs.phantom(bone, spacing=(0.8, 0.8, 0.8))
    yield figure("The image's own size", _IMAGE_MB, "MB", 0)
    with TemporaryDirectory() as folder:
        model, points, out = (Path(folder) / name for name in ("m.ssm", "p.mrk.json", "fit"))
        surrogate_ssm.save(femurs.stranger_to(bone), model)
        write_points(points, clicks(bone, ALONG_THE_BONE))
        for suffix in femurs.some((".nii.gz", ".nrrd"), 1):
            image = Path(folder) / f"ct{suffix}"
            write_volume(image, _padded(phantom))
            seconds, peak = cost_of(
                "fit", model, "--points", points, "--image", image, "--out", out
            )
            error = surface_distance(read_shape(out / "shape.ply"), femurs.surface(bone))
            yield at_most(f"{suffix}: peak memory", peak / 1e6, int(_IMAGE_MB) + 1000, "MB", 0)
            yield figure("  time, with reading and writing", seconds, "s", 1)
            yield figure("  mean surface distance", error, "mm", 3)


def _padded(image):
    extra = np.subtract(_SHAPE, image.voxels.shape)
    before = extra // 2
    voxels = np.pad(image.voxels, np.column_stack([before, extra - before]), constant_values=AIR)
    return Volume(voxels, image.index_to_lps @ Affine(translation=-1.0 * before[::-1]))
