"""A copy of the repository to spoil, the packaging command, and what Slicer brings with it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def checkout(tmp_path):
    """All that a package is made from, and nothing that Python or pip has left there."""
    copy = tmp_path / "a checkout"
    litter = shutil.ignore_patterns("__pycache__", "*.egg-info", ".*")
    for name in ("SurrogateSSM", "tools"):
        shutil.copytree(ROOT / name, copy / name, ignore=litter)
    for name in ("CMakeLists.txt", "LICENSE.txt", "SurrogateSSM.json"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture
def package(checkout):
    """Runs the command of that copy, with the standard library alone, and returns its archive."""

    def package(*arguments):
        command = [sys.executable, "-I", "-S", checkout / "tools" / "package.py", *arguments]
        ended = subprocess.run(command, capture_output=True, text=True, check=True)
        return Path(ended.stdout.strip())

    return package


@pytest.fixture(scope="session")
def available():
    """The names that the module may import in both Slicer 5.10 and 5.12."""
    return {
        *sys.stdlib_module_names - {"idlelib", "tkinter", "turtle"},
        *("slicer", "qt", "ctk", "vtk", "vtkmodules"),
        *("numpy", "scipy", "SimpleITK", "PIL", "pydicom", "certifi", "charset_normalizer"),
        *("SurrogateSSM", "SurrogateSSMLib", "surrogate_ssm"),
    }
