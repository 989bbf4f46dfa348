"""A study of 200 small synthetic cases against one of 20, and two jobs against one.

One case in four is a label map and the rest are surfaces, each with a row of known values. They
are small so that the study's own bookkeeping, which is what could grow, weighs the most.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import surrogate_ssm
from studies import labelled, pebble_model
from surrogate_ssm.io.images.files import write_volume
from surrogate_ssm.io.meshes.files import write_mesh
from surrogate_ssm.io.tables.files import write_table
from toy_shapes import pebbles

from .results import at_least, at_most, figure, holds

# A child's peak memory starts at its parent's, so a small process stands between.
_BETWEEN = "import subprocess, sys; subprocess.run(sys.argv[1:], check=True)"
_COMMAND = """
import contextlib, resource, sys
from surrogate_ssm.cli.main import main
with contextlib.redirect_stdout(None):
    assert main(sys.argv[1:]) in (0, 3)
both = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
print(sum(resource.getrusage(each).ru_maxrss for each in both))
"""


def run(femurs):
    few, many = (4, 12) if femurs.few else (20, 200)
    with TemporaryDirectory() as name:
        folder = Path(name)
        files = _written(folder, many)
        _study(folder, files[:1], "warming up")
        (start, _), (short, small), (long, large) = (
            _study(folder, files[:count], f"{count}") for count in (1, few, many)
        )
        each = [(seconds - start) / (n - 1) for seconds, n in ((short, few), (long, many))]
        yield figure(f"{few} cases: time for each, less the start", each[0], "s")
        yield at_most(f"{many} cases: that time grows by", each[1] / each[0], 1.1, "times")
        yield figure(f"{few} cases: memory of the command and its worker", small / 1e6, "MB", 0)
        yield at_most(f"{many} cases: that memory grows by", large / small, 1.2, "times")
        yield figure("  running it again, with nothing to do", _study(folder, files, many)[0], "s")
        both = _study(folder, files, "two jobs", jobs=2)[0]
        yield at_least(f"Two jobs against one, on {many} cases", long / both, 1.7, "times")
        one, two = (surrogate_ssm.read_study(folder / f"{x}").cases for x in (many, "two jobs"))
        yield holds("Every case was found", len(one) == many and all(x.found for x in one))
        yield holds("Two jobs give the same numbers", _numbers(one) == _numbers(two))


def _written(folder, count):
    surrogate_ssm.save(pebble_model(), folder / "model.ssm")
    files, rows = [], []
    for index, mesh in enumerate(pebbles(count, seed=1)):
        if index % 4 == 1:
            write_volume(file := folder / "in" / f"p{index:03}.nii.gz", labelled({1: mesh}))
        else:
            write_mesh(file := folder / "in" / f"p{index:03}.ply", mesh)
        files.append(file)
        rows.append((f"p{index:03}", 120 + mesh.vertices[:, 2].max(), "FM"[index % 2]))
    write_table(folder / "table.csv", ["id", "height (cm)", "sex"], rows)
    return files


def _study(folder, files, out, jobs=1):
    """The seconds, and with one job the sum of both processes' most bytes."""
    options = ["--table", folder / "table.csv", "--out", folder / f"{out}", "--jobs", f"{jobs}"]
    arguments = ["study", folder / "model.ssm", *files, *options, "--progress", "none"]
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _BETWEEN, sys.executable, "-c", _COMMAND, *arguments],
        capture_output=True,
        check=True,
    )
    return time.perf_counter() - start, int(done.stdout) * (1 if sys.platform == "darwin" else 1024)


def _numbers(cases):
    return [(x.id, x.verdict, x.measurements, x.intervals95, x.landmarks) for x in cases]
