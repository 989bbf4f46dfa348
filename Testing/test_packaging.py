"""What Slicer and its build system need of the extension's files."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULE = ROOT / "SurrogateSSM"

# Like Slicer's macro, it takes SCRIPTS and RESOURCES to the same relative place in the package.
PROJECT = """
cmake_minimum_required(VERSION 3.16.3)
project(Packaging NONE)
macro(slicerMacroBuildScriptedModule)
  cmake_parse_arguments(MY "" "NAME" "SCRIPTS;RESOURCES" ${ARGN})
  file(WRITE "${CMAKE_BINARY_DIR}/listed" "${MY_NAME}\\n${MY_SCRIPTS}\\n${MY_RESOURCES}")
endmacro()
add_subdirectory(SurrogateSSM)
"""

START = """
import sys
from slicer_rig.application import start
from slicer_rig.scripted_module import ModuleEntry
start()
import SurrogateSSM
entry = SurrogateSSM.SurrogateSSM(ModuleEntry()).parent
print(entry.title, *entry.categories, hasattr(SurrogateSSM, "SurrogateSSMWidget"), sep=",")
print("scipy" in sys.modules)
SurrogateSSM.SurrogateSSMLogic()
print(*{name.partition(".")[0] for name in sys.modules})
"""


def test_cmake_lists_every_file_of_the_module(tmp_path):
    if not shutil.which("cmake"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("cmake is not installed")
    litter = shutil.ignore_patterns("__pycache__", "*.egg-info", ".*")
    copy = shutil.copytree(MODULE, tmp_path / "SurrogateSSM", ignore=litter)
    files = {path.relative_to(copy).as_posix() for path in copy.rglob("*") if path.is_file()}
    for name in ("surrogate_ssm/__pycache__/errors.pyc", "Resources/.DS_Store"):
        (copy / name).parent.mkdir(exist_ok=True)
        (copy / name).touch()
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    subprocess.run(["cmake", "-S", tmp_path, "-B", tmp_path / "build"], check=True)

    name, scripts, resources = (tmp_path / "build" / "listed").read_text().splitlines()
    assert name == "SurrogateSSM"
    assert {*scripts.split(";")} == {file for file in files if file.endswith(".py")}
    assert {*scripts.split(";"), *resources.split(";")} == files - {"CMakeLists.txt"}


def test_slicer_recognises_the_folder_as_one_module():
    """It loads each Python file there as a module, and finds a dropped one by its base class."""
    assert [path.name for path in MODULE.glob("*.py")] == ["SurrogateSSM.py"]
    statements = ast.parse((MODULE / "SurrogateSSM.py").read_text()).body
    bases = {s.name: [*map(ast.unparse, s.bases)] for s in statements if type(s) is ast.ClassDef}
    assert bases["SurrogateSSM"] == ["ScriptedLoadableModule"]


def test_the_module_starts_light_and_its_logic_needs_nothing_installed():
    path = os.pathsep.join([str(MODULE), str(ROOT / "Testing")])
    result = subprocess.run(
        [sys.executable, "-c", START],
        env=os.environ | {"PYTHONPATH": path},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    entry, scipy_at_start, imported = result.stdout.splitlines()
    assert entry == "SurrogateSSM,Shape Analysis,False"
    assert scipy_at_start == "False"
    assert not {"matplotlib", "openpyxl", "tqdm", "h5py", "sklearn"} & {*imported.split()}
