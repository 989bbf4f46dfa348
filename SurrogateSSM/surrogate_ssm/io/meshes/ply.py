"""PLY files. VTK's reader is not used: it crashes on a file that is cut short."""

import re
from contextlib import suppress
from textwrap import wrap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.polygons import triangulated

_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {
    **{"char": "i1", "short": "i2", "int": "i4", "float": "f4", "double": "f8"},
    **{"uchar": "u1", "ushort": "u2", "uint": "u4"},
    **{np.dtype(code).name: code for code in "bBhHiIqQfd"},
}
_CUT_SHORT = "it ends before all the vertices and faces that its header lists"

_Columns = dict[str, NDArray[Any]]


class _Field(NamedTuple):
    """A number in each row of an element; or a list of them, as long as the field before says."""

    name: str
    type: str
    is_list: bool = False


def parse_ply(content: bytes) -> tuple[Mesh, bytes]:
    """The mesh, with its coordinates as stored, and the header."""
    end = re.search(rb"^end_header[ \t]*\r?\n", content, re.MULTILINE)
    if content[:3].lower() != b"ply" or not end:
        raise InputError("it has no PLY header")
    header, body = content[: end.start()], content[end.end() :]
    try:
        is_text, layout = _layout(header.decode("latin-1"))
        if is_text:
            body = np.array(body.split(), float).tobytes()
        elements, position = {}, 0
        for name, count, fields in layout:
            elements[name], position = _element(body, position, count, fields)
        vertices = np.column_stack([elements["vertex"][axis] for axis in "xyz"])
    except InputError:
        raise
    except (ValueError, LookupError, OverflowError) as error:
        raise InputError("its header or its numbers are damaged") from error
    if body[position:].strip():
        raise InputError("it holds more than its header lists")
    faces = elements.get("face", {})
    key = next((name for name in ("vertex_indices", "vertex_index") if f"#{name}" in faces), None)
    if key:
        return triangulated(vertices, faces[f"#{key}"].astype(np.int64), faces[key]), header
    lists = (column for each in elements.values() for name, column in each.items() if "#v" in name)
    if faces or any((sizes > 2).any() for sizes in lists):  # strips, or faces under another name
        raise InputError("its faces are not stored as lists of vertices")
    return triangulated(vertices, np.empty(0, int), np.empty(0, int)), header


def format_ply(mesh: Mesh, comment: str) -> bytes:
    """Encode a mesh as a binary PLY file in single precision."""
    lines = [
        "ply",
        "format binary_little_endian 1.0",
        *(f"comment {line}" for line in wrap(comment, 80)),  # other readers limit a line's length
        f"element vertex {len(mesh.vertices)}",
        *(f"property float {axis}" for axis in "xyz"),
        f"element face {len(mesh.triangles)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    faces = np.empty(len(mesh.triangles), [("size", "u1"), ("corners", "<i4", 3)])
    faces["size"], faces["corners"] = 3, mesh.triangles
    return "\n".join(lines).encode() + mesh.vertices.astype("<f4").tobytes() + faces.tobytes()


def _layout(header: str) -> tuple[bool, list[tuple[str, int, list[_Field]]]]:
    """Whether the body is text, to be read as doubles, and each element's name, rows and fields."""
    lines = [line.split() for line in header.split("\n")]
    encoding = {words[0]: words[1:] for words in lines if words}["format"][0]
    order = _BYTE_ORDERS[encoding]
    types = {name: order + ("f8" if encoding == "ascii" else code) for name, code in _TYPES.items()}
    elements: list[tuple[str, int, list[_Field]]] = []
    for words in lines:
        match words:
            case ["element", name, count]:
                elements.append((name, int(count), []))
            case ["property", "list", size, item, name]:
                elements[-1][2].append(_Field(f"#{name}", types[size]))
                elements[-1][2].append(_Field(name, types[item], is_list=True))
            case ["property", item, name]:
                elements[-1][2].append(_Field(name, types[item]))
    return encoding == "ascii", elements


def _element(body: bytes, start: int, count: int, fields: list[_Field]) -> tuple[_Columns, int]:
    """An element's columns, with lists end to end, and where the next element starts."""
    if not 0 <= count <= len(body) - start:
        raise InputError(_CUT_SHORT)
    if not count:
        return {}, start
    # Rows are nearly always alike, and are then read at once.
    first, _ = _row(body, start, fields)
    row = np.dtype([(field.name, field.type, first[field.name].shape) for field in fields])
    with suppress(ValueError):
        table = np.frombuffer(body, row, count, start)
        if all((table[name] == first[name]).all() for name in first if name.startswith("#")):
            return {name: table[name].ravel() for name in first}, start + table.nbytes
    rows = []
    for _ in range(count):
        values, start = _row(body, start, fields)
        rows.append(values)
    return {name: np.concatenate([values[name] for values in rows]) for name in first}, start


def _row(body: bytes, position: int, fields: list[_Field]) -> tuple[_Columns, int]:
    values: _Columns = {}
    for name, code, is_list in fields:
        size = int(values[f"#{name}"][0]) if is_list else 1
        if not 0 <= size * np.dtype(code).itemsize <= len(body) - position:
            raise InputError(_CUT_SHORT)
        values[name] = np.frombuffer(body, code, size, position)
        position += values[name].nbytes
    return values, position
