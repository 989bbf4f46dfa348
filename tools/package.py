"""Make the archive that "Install from file" takes in 3D Slicer's Extensions Manager."""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path
from stat import S_IFREG
from zipfile import ZipFile, ZipInfo

NAME = "SurrogateSSM"
ROOT = Path(__file__).resolve().parents[1]
MODULE = ROOT / NAME
FOLDERS = ("Resources", "SurrogateSSMLib", "surrogate_ssm")
"""Those that the module's CMakeLists.txt lists."""
SLICERS = ("5.10", "5.12")
"""Each looks only in the folders named for it, so one archive serves them all."""

_UNIX = 3


def module_files() -> dict[str, bytes]:
    """By their path in the module's folder."""
    paths = [MODULE / f"{NAME}.py", *(path for f in FOLDERS for path in (MODULE / f).rglob("*"))]
    files = {path.relative_to(MODULE).as_posix(): path for path in paths if path.is_file()}
    litter = re.compile(r"(^|/)(__pycache__/|\.)")
    return {name: path.read_bytes() for name, path in files.items() if not litter.search(name)}


def version() -> str:
    source = (MODULE / "surrogate_ssm" / "version.py").read_text("utf-8")
    [found] = re.findall(r'^__version__ = "(.+)"', source, re.MULTILINE)
    return str(found)


def description() -> str:
    """The ``.s4ext`` file, from the same two sources as in the index's own build."""
    entry = json.loads((ROOT / f"{NAME}.json").read_text("utf-8"))
    settings = re.findall(
        r'^set\(EXTENSION_(\w+) "([^"]*)"\)',
        (ROOT / "CMakeLists.txt").read_text("utf-8"),
        re.MULTILINE,
    )
    fields = {
        "scm": "git",
        "scmurl": entry["scm_url"],
        "scmrevision": version(),
        "category": entry["category"],
        **{key.lower(): value for key, value in settings},
    }
    return "".join(f"{key} {' '.join(value.split())}\n" for key, value in fields.items() if value)


def contents() -> Iterator[tuple[str, bytes]]:
    """The installed extension's files, by their path in its folder."""
    files = module_files()
    yield "LICENSE.txt", (ROOT / "LICENSE.txt").read_bytes()
    for slicer in SLICERS:
        yield f"share/Slicer-{slicer}/{NAME}.s4ext", description().encode()
        for name, data in files.items():
            yield f"lib/Slicer-{slicer}/qt-scripted-modules/{name}", data


def write_archive(folder: Path, macos: str | None) -> Path:
    """With no dates and no compression, so that the same files give the same bytes anywhere."""
    stem = f"{NAME}-{version()}" + (f"-macos-{macos}" if macos else "")
    top = f"{stem}/Slicer.app/Contents/Extensions-{macos}/{NAME}" if macos else stem
    files = sorted(contents())
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{stem}.zip"
    with ZipFile(path, "w") as archive:
        for name, data in files:
            entry = ZipInfo(f"{top}/{name}")
            entry.create_system, entry.external_attr = _UNIX, (S_IFREG | 0o644) << 16
            archive.writestr(entry, data)
    return path


def revision(text: str) -> str:
    if not re.fullmatch("[1-9][0-9]{4}", text):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a Slicer revision. Give the five digits that "
            "slicer.app.revision shows in Slicer's Python console."
        )
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--macos",
        type=revision,
        metavar="REVISION",
        help="for the Slicer of that slicer.app.revision on macOS (default: Linux and Windows)",
    )
    parser.add_argument(
        "--out", type=Path, default=ROOT / "dist", metavar="FOLDER", help="(default: dist)"
    )
    arguments = parser.parse_args()
    try:
        print(write_archive(arguments.out, arguments.macos))
    except OSError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
