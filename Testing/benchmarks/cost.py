"""The whole build of the 35 femurs against rustcpd's registrations alone, each on one thread."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rustcpd

from surrogate_ssm.geometry.affine import MIRROR, superimpose
from surrogate_ssm.io.shapes import read_shape

from .femurs import LANDMARKS, SURFACES, TABLE
from .results import at_most, figure

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "VTK_SMP_MAX_THREADS",
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
)
_CPD = {"alpha": 2, "beta": 4, "k": 10, "sigma2": 0.1, "low_rank_method": "pivoted_cholesky"}
_CPD_LENGTH, _CPD_POINTS = 25, 5000

# A child's peak memory starts at its parent's, so a small process stands between.
_WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run(femurs):
    theirs = sum(_cpd_seconds(femurs, bone) for bone in femurs.files)
    ours, peak = _build()
    yield at_most("Build: peak memory", peak / 1e6, 1000, "MB", 0)
    yield figure("rustcpd: 35 registrations", theirs, "s", 1)
    yield at_most("Build: time, against 4 × rustcpd + 10 s", ours, round(4 * theirs + 10), "s", 1)
    yield figure("Build: time over rustcpd's", ours / theirs)


def _build():
    """The seconds and the most bytes that the command takes."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "surrogate_ssm", "build", SURFACES, "--table", TABLE]
        command += ["--landmarks", LANDMARKS, "--measurements", "femur", "--progress", "none"]
        command += ["--out", Path(folder) / "femur.ssm"]
        start = time.perf_counter()
        peak = subprocess.check_output(
            [sys.executable, "-c", _WATCHER, *command],
            env=os.environ | dict.fromkeys(_THREAD_LIMITS, "1"),
        )
        return time.perf_counter() - start, int(peak) * (1 if sys.platform == "darwin" else 1024)


def _cpd_seconds(femurs, bone):
    """For the template onto one bone, whose side, pose and scale are given."""
    template, fit = femurs.model.mean_shape(), femurs.fits[bone]
    vertices = read_shape(femurs.files[bone], (), ()).vertices
    target = np.random.default_rng(0).choice(vertices, _CPD_POINTS, replace=False)
    pose = superimpose(fit.on_template_side, template, scaling=True)
    target = pose(MIRROR(target) if fit.mirrored else target)
    scale = _CPD_LENGTH / np.ptp(template, axis=0).max()
    start = time.perf_counter()
    rustcpd.register_deformable(scale * target, scale * template, parallel=False, **_CPD)
    return time.perf_counter() - start
