"""Where a Statismo or Scalismo file keeps its model, and what kind and version that is."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from surrogate_ssm.arrays import Floats, Ints
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.polygons import triangulated
from surrogate_ssm.io.meshes.files import read_mesh
from surrogate_ssm.io.models.hdf5 import Group

_UNSTATED = ""
_SHAPES = ("POLYGON_MESH", "POINT_SET", "LINE_MESH", _UNSTATED)
_OTHER_KINDS = {
    "VOLUME_MESH": "a volume mesh of tetrahedra",
    "IMAGE": "an image or a deformation field",
    "VECTOR": "plain vectors",
    "COLOUR": "the colours on a mesh",
}
_KINDS_BY_REPRESENTER = {  # the oldest files state no kind
    "vtkUnstructuredGridRepresenter": "VOLUME_MESH",
    "vtkStructuredPointsRepresenter": "IMAGE",
    "itkImageRepresenter": "IMAGE",
    "itkVectorImageRepresenter": "IMAGE",
    "TrivialVectorialRepresenter": "VECTOR",
}


def find_model(tree: Group) -> str:
    """The path of the group with the file's one model of a surface or of points."""
    roots = _model_groups(tree)
    if not roots:
        raise ValueError("it holds no shape model")
    kinds = {root: _kind(tree, root) for root in roots}
    shapes = [root for root in roots if kinds[root] in _SHAPES]
    if not shapes:
        raise _no_surface(kinds[roots[0]])
    if len(shapes) > 1 and "/shape" not in shapes:  # a face model also has /expression
        raise InputError(f"it holds several models ({', '.join(shapes)}). Export one of them alone")
    return "/shape" if "/shape" in shapes else shapes[0]


def reference_of(
    tree: Group, root: str, arrays: Mapping[str, Floats]
) -> tuple[tuple[int, ...], Ints]:
    """The number of points and of dimensions, and the triangles, (t, 3)."""
    if "representer/points" not in arrays:
        if "representer/reference" not in arrays:
            raise ValueError("it has no representer/points")
        return _embedded_reference(arrays["representer/reference"])
    points, cells = arrays["representer/points"].T, arrays.get("representer/cells")
    if points.shape[1:] not in ((2,), (3,)):
        raise ValueError("its points are neither 2D nor 3D")
    if cells is None or not cells.size:
        if _kind(tree, root) == "POLYGON_MESH":
            raise ValueError("its mesh has no cells")
        return points.shape, np.empty((0, 3), np.int64)
    if cells.ndim != 2 or (cells % 1 != 0).any():
        raise ValueError("its cells are not a table of indices")
    # Scalismo also calls tetrahedra a polygon mesh. VTK's polygonal data cannot hold any.
    representer = tree.group(f"{root}/representer").attributes.get("name")
    if len(cells) > 3 and representer != "vtkStandardMeshRepresenter":
        raise _no_surface("VOLUME_MESH")
    corners, count = cells.shape
    vertices = np.pad(points, [(0, 0), (0, 3 - points.shape[1])])
    indices = cells.T.ravel().clip(-1, len(points)).astype(np.int64)
    try:
        return points.shape, triangulated(vertices, np.full(count, corners), indices).triangles
    except InputError as error:
        raise ValueError(str(error)) from error


def basis_is_scaled(tree: Group, root: str, columns: Floats) -> bool:
    """Whether each column was multiplied by its standard deviation, as it was up to version 0.8."""
    group = next(
        (each for each in (f"{root}/version", "/version") if tree.group(each).members), None
    )
    if group is None:
        # That means 0.8, except that Statismo also omits the version when it saves into a group.
        return not np.allclose(np.linalg.norm(columns, axis=0), 1, atol=1e-3)
    major, minor = (tree.scalar(f"{group}/{each}Version", "?") for each in ("major", "minor"))
    if (major, minor) not in ((0, 8), (0, 9)) and major != 1:
        raise InputError(
            f"its format version, {major}.{minor}, is unknown. Export it as version 0.9"
        )
    return (major, minor) == (0, 8)


def _model_groups(tree: Group) -> list[str]:
    if tree.group("/model").members:
        return [""]
    listed = [
        str(tree.scalar(f"/catalog/{name}/modelPath", ""))
        for name in tree.group("/catalog").members
        if "_DATA_" not in str(tree.scalar(f"/catalog/{name}/modelType", ""))
    ]
    paths = {"/" + path.strip("/") for path in [*filter(None, listed)] or tree.members}
    return sorted(path for path in paths if tree.group(f"{path}/model").members)


def _kind(tree: Group, root: str) -> str:
    representer = tree.group(f"{root}/representer")
    if not (members := representer.members):
        raise ValueError("it has no representer")
    if "colorspace" in members:
        return "COLOUR"
    if "spacing" in members:
        return "IMAGE"
    implied = _KINDS_BY_REPRESENTER.get(representer.attributes.get("name", ""), _UNSTATED)
    return representer.attributes.get("datasetType") or implied


def _no_surface(kind: str) -> InputError:
    what = _OTHER_KINDS.get(kind, f"data of the unknown kind {kind!r}")
    return InputError(f"it models {what}, not a surface. Choose a model of a surface or of points")


def _embedded_reference(characters: Floats) -> tuple[tuple[int, ...], Ints]:
    """The oldest files hold their reference as the bytes of a VTK file, signed or not."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "reference.vtk")
        path.write_bytes(characters.astype(np.int16).astype(np.uint8).tobytes())
        try:
            mesh = read_mesh(path)
        except InputError as error:
            raise ValueError(f"its reference mesh: {error.__cause__}") from error
    return mesh.vertices.shape, mesh.triangles
