"""OBJ files. VTK's reader is not used: it splits vertices by normals and texture coordinates."""

import re

import numpy as np

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.polygons import triangulated


def parse_obj(content: bytes) -> tuple[Mesh, bytes]:
    """The mesh, with its coordinates as stored, and the comments."""
    text = re.sub(rb"\\\r?\n", b" ", content.removeprefix(b"\xef\xbb\xbf"))
    vertices: list[tuple[float, float, float]] = []
    sizes, indices = [], []
    for line in text.splitlines():
        keyword, *words = line.partition(b"#")[0].split() or [b""]
        try:
            if keyword == b"v":
                x, y, z = map(float, words[:3])
                vertices.append((x, y, z))
            elif keyword == b"f":
                a, b, c, *more = (int(word.partition(b"/")[0]) for word in words)
                indices += [i + len(vertices) if i < 0 else i - 1 for i in (a, b, c, *more)]
                sizes.append(len(words))
        except ValueError as error:
            raise InputError(f"the line {line[:60].decode('latin-1')!r} is damaged") from error
    mesh = triangulated(np.reshape(vertices, (-1, 3)), np.array(sizes, int), np.array(indices))
    # The format states no counts, so this is the only sign of a cut.
    if not content.endswith((b"\n", b"\r")) and len(set(indices)) < len(vertices):
        raise InputError("it seems cut short, as it ends within a line and leaves vertices unused")
    return mesh, b"\n".join(re.findall(rb"#.*", content))


def format_obj(mesh: Mesh, comment: str) -> bytes:
    """Encode a mesh as an OBJ file with vertices and faces only."""
    vertices = (f"v {x:.9g} {y:.9g} {z:.9g}\n" for x, y, z in mesh.vertices.tolist())
    faces = (f"f {a} {b} {c}\n" for a, b, c in (mesh.triangles + 1).tolist())
    return "".join([f"# {comment}\n", *vertices, *faces]).encode()
