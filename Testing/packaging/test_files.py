"""What Slicer, its build system and its index need of the extension's files."""

import ast
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest
from PIL import Image

import surrogate_ssm

ROOT = Path(__file__).parents[2]
TOP = f"SurrogateSSM-{surrogate_ssm.__version__}"

# Slicer's macro copies each entry to the same relative place. So only the plain relative path
# of a file arrives: a folder, an absolute path or one with ".." builds cleanly and is lost.
SLICER_CONFIG = """
set(Slicer_USE_FILE CMakeParseArguments)
set(Slicer_EXTENSION_GENERATE_CONFIG CMakeParseArguments)
set(Slicer_EXTENSION_CPACK CMakeParseArguments)
macro(slicerMacroBuildScriptedModule)
  cmake_parse_arguments(MY "" "NAME" "SCRIPTS;RESOURCES" ${ARGN})
  foreach(key NAME SCRIPTS RESOURCES)
    file(WRITE "${CMAKE_BINARY_DIR}/${key}" "${MY_${key}}")
  endforeach()
endmacro()
macro(slicer_add_python_unittest)
  file(WRITE "${CMAKE_BINARY_DIR}/TEST" "${ARGN}")
endmacro()
"""


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def add_litter(module):
    for name in ("surrogate_ssm/__pycache__/errors.pyc", "Resources/.DS_Store", "a.egg-info/PKG"):
        (module / name).parent.mkdir(exist_ok=True)
        (module / name).touch()


@pytest.fixture
def module_files(checkout):
    """Every file of the module, whose folder then gets the litter of daily work."""
    files = files_in(checkout / "SurrogateSSM")
    del files["CMakeLists.txt"]
    add_litter(checkout / "SurrogateSSM")
    return files


def test_cmake_lists_every_file_of_the_module_and_its_self_test(checkout, module_files, tmp_path):
    if not shutil.which("cmake"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("cmake is not installed")
    (tmp_path / "SlicerConfig.cmake").write_text(SLICER_CONFIG)
    build = tmp_path / "build"
    options = [f"-DSlicer_DIR={tmp_path}", "-DBUILD_TESTING=ON"]
    subprocess.run(["cmake", "-S", checkout, "-B", build, *options], check=True)

    name, scripts, resources, test = (
        (build / key).read_text().split(";") for key in ("NAME", "SCRIPTS", "RESOURCES", "TEST")
    )
    assert name == ["SurrogateSSM"]
    assert sorted(scripts) == sorted(file for file in module_files if file.endswith(".py"))
    assert sorted(scripts + resources) == sorted(module_files)
    assert test == ["SCRIPT", "SurrogateSSM.py"]


@pytest.mark.parametrize(
    ("arguments", "top"),
    [
        ([], TOP),
        (
            ["--macos", "34627"],
            f"{TOP}-macos-34627/Slicer.app/Contents/Extensions-34627/SurrogateSSM",
        ),
    ],
)
def test_the_archive_has_those_files_where_each_slicer_looks(package, module_files, arguments, top):
    with ZipFile(package(*arguments)) as archive:
        found = {name: archive.read(name) for name in archive.namelist()}
    assert found.pop(f"{top}/LICENSE.txt") == (ROOT / "LICENSE.txt").read_bytes()
    for slicer in ("Slicer-5.10", "Slicer-5.12"):
        assert found.pop(f"{top}/share/{slicer}/SurrogateSSM.s4ext")
        for name, data in module_files.items():
            assert found.pop(f"{top}/lib/{slicer}/qt-scripted-modules/{name}") == data
    assert not found


def test_the_archive_depends_only_on_what_the_files_hold(checkout, package, tmp_path):
    first = package().read_bytes()
    for path in checkout.rglob("*.py"):
        os.utime(path, (1e9, 1e9))
        path.chmod(0o700)
    second = package("--out", tmp_path / "elsewhere")
    assert second == tmp_path / "elsewhere" / f"{TOP}.zip"
    assert second.read_bytes() == first
    with ZipFile(second) as archive:
        assert archive.namelist() == sorted(archive.namelist())
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}


@pytest.mark.parametrize("revision", ["5.12.3", "512", "r34627", "9034c71", "34627/..", ""])
def test_a_bad_revision_is_refused_with_where_to_find_it(checkout, package, revision):
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        package("--macos", revision)
    assert f"{revision!r} is not a Slicer revision" in refusal.value.stderr
    assert "slicer.app.revision" in refusal.value.stderr
    assert not (checkout / "dist").exists()


def test_what_a_publisher_fills_in_reaches_the_extensions_manager(checkout, package):
    cmake, entry = checkout / "CMakeLists.txt", checkout / "SurrogateSSM.json"
    address = r'(set\(EXTENSION_(HOMEPAGE|ICONURL|SCREENSHOTURLS)) "[^"]*"\)'
    cmake.write_text(re.sub(address, r'\1 "https://example.org/\2")', cmake.read_text()))
    entry.write_text(json.dumps(json.loads(entry.read_text()) | {"scm_url": "https://example.org"}))
    with ZipFile(package()) as archive:
        text = archive.read(f"{TOP}/share/Slicer-5.12/SurrogateSSM.s4ext").decode()

    fields = dict(line.split(" ", 1) for line in text.splitlines())
    for key in ("homepage", "iconurl", "screenshoturls"):
        assert fields[key] == f"https://example.org/{key.upper()}"
    assert fields["scmurl"] == "https://example.org"
    assert fields["scmrevision"] == surrogate_ssm.__version__
    assert (fields["category"], fields["depends"]) == ("Shape Analysis", "NA")
    assert {"contributors", "description"} <= fields.keys()


def test_the_listing_has_what_the_index_asks_for():
    [name] = re.findall(r"project\s*\(\s*(\w+)", (ROOT / "CMakeLists.txt").read_text())
    entry = json.loads((ROOT / f"{name}.json").read_text())
    assert {"$schema", "category", "scm_url"} <= entry.keys()
    with Image.open(ROOT / f"{name}.png") as icon:
        assert (icon.format, icon.size) == ("PNG", (128, 128))


def test_slicer_recognises_the_folder_as_one_module():
    """It loads each Python file there as a module, and finds a dropped one by its base class."""
    [path] = (ROOT / "SurrogateSSM").glob("*.py")
    statements = ast.parse(path.read_bytes()).body
    bases = {s.name: [*map(ast.unparse, s.bases)] for s in statements if type(s) is ast.ClassDef}
    assert bases[path.stem] == ["ScriptedLoadableModule"]
