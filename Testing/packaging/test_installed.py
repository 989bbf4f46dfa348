"""The unpacked archive runs on the rig with nothing but itself and what Slicer bundles."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

HERE = Path(__file__).parent

LOAD = """
from slicer_rig.application import start
from slicer_rig.scripted_module import ModuleEntry
start()
import SurrogateSSM
entry = SurrogateSSM.SurrogateSSM(ModuleEntry()).parent
"""

SELF_TEST = """
import unittest
assert unittest.TestLoader().loadTestsFromName("SurrogateSSM").countTestCases(), "none for ctest"
from slicer_rig import desktop
with desktop.running(SurrogateSSM):
    SurrogateSSM.slicer.selfTests["SurrogateSSM"]()
"""

JOB = """
from slicer_rig.application import start
start()
from functools import partial
from SurrogateSSMLib.jobs.job import Job
Job(partial(dict), print).run()
"""


@pytest.fixture
def installed(package, tmp_path):
    """The module's folder in the unpacked archive."""
    shutil.unpack_archive(package(), tmp_path / "installed")
    [folder] = tmp_path.glob("installed/*/lib/Slicer-5.12/qt-scripted-modules")
    return folder


@pytest.fixture
def run(installed, available, tmp_path):
    """Runs code under the guard. The folder is on the path of that process, not of its children."""
    logs = {name: tmp_path / f"{name}.log" for name in ("refused", "loaded")}
    settings = {"folder": installed, "available": [*available], **logs}
    environment = os.environ | {
        "PYTHONPATH": str(HERE / "guard"),
        "IMPORT_GUARD": json.dumps(settings, default=str),
    }

    def run(code):
        for log in logs.values():
            log.write_text("")
        path = f"import sys; sys.path[:0] = {[str(installed), str(HERE.parent)]}\n"
        ended = subprocess.run(
            [sys.executable, "-c", path + code],
            env=environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        print(ended.stderr, file=sys.stderr)
        refused, loaded = (log.read_text("utf-8").splitlines() for log in logs.values())
        # Qt and VTK only print what a slot or an observer raises.
        clean = not ended.returncode and "Traceback" not in ended.stderr
        return SimpleNamespace(clean=clean, output=ended.stdout, refused=refused, loaded=loaded)

    return run


def test_the_module_loads_without_slowing_slicers_start(run):
    ran = run(LOAD + "print(entry.title, entry.categories, 'scipy' in sys.modules)")
    assert (ran.refused, ran.clean) == ([], True)
    assert ran.output == "SurrogateSSM ['Shape Analysis'] False\n"


def test_the_self_test_passes(run):
    ran = run(LOAD + SELF_TEST)
    assert (ran.refused, ran.clean) == ([], True)
    processes = [line for line in ran.loaded if line.endswith(" surrogate_ssm")]
    assert len(processes) > 1, "the guard did not see the process that makes the example"


@pytest.mark.parametrize("statement", ["import pluggy", "importlib.import_module('pluggy')"])
def test_the_guard_sees_an_import_that_is_loaded_already_and_caught(installed, run, statement):
    source = f"import importlib, contextlib\nwith contextlib.suppress(ImportError): {statement}"
    (installed / "SurrogateSSM.py").write_text(source)
    ran = run("import pluggy, SurrogateSSM")
    assert ran.clean
    assert ran.refused == ["pluggy is not bundled with Slicer, but SurrogateSSM.py imports it"]


def test_the_guard_reaches_a_job(installed, run):
    child = installed / "SurrogateSSMLib" / "jobs" / "child.py"
    child.write_text(child.read_text() + "\ndef work(folder): import tqdm")
    assert run(JOB).refused == ["tqdm is not bundled with Slicer, but child.py imports it"]


def test_the_guard_lets_no_other_copy_fill_a_gap(installed, run):
    shutil.rmtree(installed / "surrogate_ssm")
    ran = run(f"sys.path.append({str(HERE.parents[1] / 'SurrogateSSM')!r}); import surrogate_ssm")
    assert ran.refused == ["surrogate_ssm is not found in the installed folder"]
