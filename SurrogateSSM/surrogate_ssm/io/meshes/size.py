"""Refusing a surface file that is too large, before it is parsed."""

import re
from pathlib import Path

from surrogate_ssm.errors import InputError
from surrogate_ssm.limits import MOST_MESH_BYTES, MOST_VERTICES

_HEADER_BYTES = 65_536
_COUNTS = {
    ".ply": rb"element\s+vertex\s+(\d+)",
    ".vtk": rb"\n[ \t]*(?i:POINTS)\s+(\d+)\s+[a-zA-Z]",
    ".vtp": rb"""NumberOfPoints\s*=\s*["']\s*(\d+)""",
}


class TooLargeError(InputError):
    """A file beyond a limit. The message continues a sentence that names the file."""


def read_within_limits(path: Path) -> bytes:
    """The content of a surface file. One whose size or header is beyond a limit is not read."""
    suffix, size = path.suffix.lower(), path.stat().st_size
    if size > MOST_MESH_BYTES:
        raise TooLargeError(f"it is larger than {MOST_MESH_BYTES >> 30} GB")
    with path.open("rb") as file:
        check_vertices(_stated_vertices(suffix, file.read(_HEADER_BYTES), size))
    content = path.read_bytes()
    if suffix == ".obj":
        check_vertices(content.count(b"\nv ") + content.count(b"\nv\t"))
    return content


def check_vertices(count: float) -> None:
    """Refuse more vertices than one file may have."""
    if count > MOST_VERTICES:
        raise TooLargeError(f"it lists more than {MOST_VERTICES:,} vertices")


def _stated_vertices(suffix: str, header: bytes, size: int) -> float:
    if suffix in _COUNTS:
        return sum(map(float, re.findall(_COUNTS[suffix], header)))
    # A closed surface has two triangles for each vertex. In a text file these bytes are no count.
    triangles = int.from_bytes(header[80:84], "little")
    return triangles / 2 if suffix == ".stl" and 50 * triangles < size else 0
