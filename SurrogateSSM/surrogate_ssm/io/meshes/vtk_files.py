"""STL, VTK and VTP files: through VTK, with checks where its readers crash or misread."""

import errno
import re
from base64 import b64decode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Lock

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import (
    vtkLogger,
    vtkOutputWindow,
    vtkStringArray,
    vtkStringOutputWindow,
)
from vtkmodules.vtkCommonDataModel import (
    VTK_POLYGON,
    VTK_QUAD,
    VTK_TRIANGLE,
    vtkPolyData,
    vtkUnstructuredGrid,
)
from vtkmodules.vtkCommonExecutionModel import vtkAlgorithm
from vtkmodules.vtkIOGeometry import vtkSTLReader, vtkSTLWriter
from vtkmodules.vtkIOLegacy import vtkPolyDataReader, vtkPolyDataWriter, vtkUnstructuredGridReader
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader, vtkXMLPolyDataWriter

from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.polydata import from_polydata, to_polydata
from surrogate_ssm.geometry.polygons import triangulated
from surrogate_ssm.geometry.surfaces.repair import welded
from surrogate_ssm.limits import MOST_MESH_BYTES, MOST_VERTICES

_DAMAGED = "it is damaged or cut short"
_MOST_ITEMS = 8 * MOST_VERTICES  # VTK allocates what a header claims, and aborts if it cannot
_ARRAY_TYPE = re.compile(rb"""\stype\s*=\s*["'](U?Int(8|16|32|64)|Float(32|64)|String|Bit)["']""")
_LEGACY_HEADER = re.compile(
    rb"# vtk DataFile Version (\d)\.\d\s*?\n(.*)\n\s*(ASCII|BINARY)\s+DATASET\s+(\w+)", re.I
)
_CELL_LIST = re.compile(
    rb"\b(?:VERTICES|LINES|POLYGONS|TRIANGLE_STRIPS|CELLS)\s+(-?\d+)\s+(-?\d+)[^\n]*\n", re.I
)
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_output_window = Lock()


def read_with_vtk(path: Path, content: bytes) -> tuple[Mesh, bytes]:
    """The mesh, with its coordinates as stored, and the text that may label them."""
    read = {".stl": _read_stl, ".vtk": _read_legacy, ".vtp": _read_vtp}[path.suffix.lower()]
    return read(path, content)


def labelled_polydata(mesh: Mesh, scalars: Mapping[str, Floats], comment: str) -> vtkPolyData:
    """Make VTK data with values at its points, and fields for its frame, comment and any voxel."""
    polydata = to_polydata(mesh)
    for name, values in scalars.items():
        array = numpy_to_vtk(np.ascontiguousarray(values, float), deep=True)
        array.SetName(name)
        polydata.GetPointData().AddArray(array)
    if scalars:
        polydata.GetPointData().SetActiveScalars(next(iter(scalars)))
    for name, text in {"SPACE": "LPS", "comment": comment}.items():
        field = vtkStringArray()
        field.SetName(name)
        field.InsertNextValue(text)
        polydata.GetFieldData().AddArray(field)
    if mesh.voxel.any():
        edges = numpy_to_vtk(np.ascontiguousarray(mesh.voxel, float), deep=True)
        edges.SetName("voxel_edges")
        polydata.GetFieldData().AddArray(edges)
    return polydata


def write_with_vtk(path: Path, mesh: Mesh, scalars: Mapping[str, Floats], header: str) -> None:
    """Write a binary file that Slicer knows to be LPS."""
    polydata = labelled_polydata(mesh, scalars, header)
    if path.suffix.lower() == ".vtp":
        writer = vtkXMLPolyDataWriter()
    elif path.suffix.lower() == ".vtk":
        polydata.GetFieldData().Initialize()  # few programs read these, and the header has them
        writer = vtkPolyDataWriter()
        writer.SetFileVersion(42)  # as Slicer does: many programs cannot read the later one
        writer.SetFileTypeToBinary()
        writer.SetHeader(header[:255])
    else:
        writer = vtkSTLWriter()
        writer.SetFileTypeToBinary()
        writer.SetHeader(header[:79])
    path.touch()  # unlike VTK, this says why a place cannot be written to
    writer.SetInputData(polydata)
    writer.SetFileName(str(path))
    with _caught_messages() as messages:
        writer.Write()
    if messages.GetOutput():
        raise OSError(errno.EIO, "the disk may be full")


def _read_stl(path: Path, content: bytes) -> tuple[Mesh, bytes]:
    if content.lstrip()[:5].lower() == b"solid" and b"endsolid" in content[-1024:].lower():
        reader = vtkSTLReader()
        reader.MergingOff()
        return welded(from_polydata(_output(reader, path))), content.lstrip().partition(b"\n")[0]
    # VTK refuses a binary file with a NaN normal, which programs write for a sliver.
    count = (len(content) - 84) // _FACET.itemsize
    if count < int.from_bytes(content[80:84], "little"):
        raise InputError(_DAMAGED)
    corners = np.frombuffer(content, _FACET, count, 84)["corners"].reshape(-1, 3)
    return welded(triangulated(corners, np.full(count, 3), np.arange(3 * count))), content[:80]


def _read_legacy(path: Path, content: bytes) -> tuple[Mesh, bytes]:
    start = _LEGACY_HEADER.match(content)
    if not start:
        raise InputError("it has no VTK header")
    version, title, encoding, kind = start.groups()
    readers = {b"POLYDATA": vtkPolyDataReader, b"UNSTRUCTURED_GRID": vtkUnstructuredGridReader}
    if kind.upper() not in readers:
        raise InputError(f"it holds {kind.decode()}, not a surface")
    is_text = encoding.upper() == b"ASCII"
    if int(version) < 5:
        _check_cell_lists(content, is_text=is_text)
    _check_counts(re.findall(rb"\n(?:[A-Z_]{5,15}) (-?\d+)(?: (-?\d+))?", content))
    output = _output(readers[kind.upper()](), path)
    if not output.GetNumberOfCells() and is_text and not content.endswith(b"\n"):
        raise InputError(_DAMAGED)  # cut at the end of the points, it would pass for a point set
    return from_polydata(output if output.IsA("vtkPolyData") else _polygons_of(output)), title


def _read_vtp(path: Path, content: bytes) -> tuple[Mesh, bytes]:
    arrays = re.findall(rb"<(?:Data)?Array\b[^>]*", content.partition(b"<AppendedData")[0])
    if not all(map(_ARRAY_TYPE.search, arrays)):
        raise InputError(_DAMAGED)  # VTK 9.5 crashes on a field of no known type
    _check_block_sizes(content)
    polydata = _output(vtkXMLPolyDataReader(), path)
    mesh, fields = from_polydata(polydata), polydata.GetFieldData()
    stated = re.search(rb"""NumberOfPolys\s*=\s*["']\s*0\s*["']""", content)
    if not (mesh.is_surface or stated) and b"<Polys>" in content:
        raise InputError(_DAMAGED)  # without their count, VTK passes over the faces
    if (edges := fields.GetArray("voxel_edges")) and edges.GetNumberOfValues() == 9:
        mesh = replace(mesh, voxel=np.array(vtk_to_numpy(edges), float).reshape(3, 3))
    space, comment = (
        str(field.GetValue(0)) if field and field.GetNumberOfValues() else ""
        for field in map(fields.GetAbstractArray, ("SPACE", "comment"))
    )
    # Slicer keeps a comment that it has read, so only the field tells the space.
    return mesh, f"{space and 'SPACE='}{space} {comment.replace('SPACE=', '')}".encode()


def _check_block_sizes(content: bytes) -> None:
    """VTK allocates the sizes that stand before a compressed array, and aborts if it cannot.

    They are the number of blocks, the full size of a usual and the last one, and each one's length.
    """
    markup, _, appendix = content.partition(b"<AppendedData")
    if b"compressor=" not in markup:
        return
    tag, _, appended = appendix.partition(b"_")
    order = ">" if b"BigEndian" in markup else "<"
    word = np.dtype(order + ("u8" if b'header_type="UInt64"' in markup else "u4"))

    def sizes(data: bytes, at: int, count: int) -> list[int]:
        stored = data[at : at + 4 * (count * word.itemsize // 3 + 1)]
        return [
            *np.frombuffer(stored if b'"raw"' in tag else b64decode(stored), word, count).tolist()
        ]

    arrays = [(appended, int(at)) for at in re.findall(rb'offset="\s*(\d+)', markup)]
    arrays += [(markup, x.end()) for x in re.finditer(rb'format="binary"[^>]*>\s*', markup)]
    try:
        for data, at in arrays:
            _, usual, last, *lengths = sizes(data, at, 3 + sizes(data, at, 1)[0])
            if max(usual, last) > MOST_MESH_BYTES // 4 or sum(lengths) > len(data):
                raise ValueError("no array is that large")
    except (ValueError, OverflowError) as error:
        raise InputError(_DAMAGED) from error


def _polygons_of(grid: vtkUnstructuredGrid) -> vtkPolyData:
    kinds = {grid.GetCellType(cell) for cell in range(grid.GetNumberOfCells())}
    if not kinds or kinds - {VTK_TRIANGLE, VTK_QUAD, VTK_POLYGON}:
        raise InputError("it holds a grid of cells that are not all polygons, not a surface")
    polydata = vtkPolyData()
    polydata.SetPoints(grid.GetPoints())
    polydata.SetPolys(grid.GetCells())
    return polydata


def _check_counts(counts: list[tuple[bytes, bytes]]) -> None:
    if any(not 0 <= float(count) <= _MOST_ITEMS for pair in counts for count in pair if count):
        raise InputError(f"it lists a negative number of items, or more than {_MOST_ITEMS:,}")


def _check_cell_lists(content: bytes, *, is_text: bool) -> None:
    """Before version 5 each cell starts with its size, which VTK follows even out of the file."""
    for found in _CELL_LIST.finditer(content):
        cells, total = map(int, found.groups())
        rest, position = content[found.end() :], 0
        try:
            numbers = (
                rest.split()[:total] if is_text else np.frombuffer(rest, ">i4", total).tolist()
            )
            for _ in range(cells):
                size = int(numbers[position])
                position += 1 + size if size >= 0 else len(content)
        except (ValueError, IndexError, OverflowError) as error:
            raise InputError(_DAMAGED) from error
        if position != total:
            raise InputError(_DAMAGED)


def _output(reader: vtkAlgorithm, path: Path) -> vtkPolyData:
    reader.SetFileName(str(path))
    with _caught_messages() as messages:
        reader.Update()
    if messages.GetOutput():
        raise InputError(_DAMAGED)
    return reader.GetOutput()


@contextmanager
def _caught_messages() -> Iterator[vtkStringOutputWindow]:
    """Collect what VTK prints, which is the only sign of some of its failures."""
    with _output_window:
        window, verbosity = vtkOutputWindow.GetInstance(), vtkLogger.GetCurrentVerbosityCutoff()
        messages = vtkStringOutputWindow()
        vtkOutputWindow.SetInstance(messages)
        vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
        try:
            yield messages
        finally:
            vtkLogger.SetStderrVerbosity(verbosity)
            vtkOutputWindow.SetInstance(window)
