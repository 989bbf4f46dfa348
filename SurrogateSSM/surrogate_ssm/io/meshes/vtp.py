"""Reading VTP files. VTK's reader is not used: one damaged length makes it end the process."""

from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtkIdTypeArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh, joined
from surrogate_ssm.geometry.polydata import from_polydata, to_polydata
from surrogate_ssm.io.meshes.xml_arrays import DAMAGE, XmlArrays


def parse_vtp(content: bytes) -> tuple[Mesh, bytes]:
    """The mesh, with its coordinates as stored, and its label and comment as in other formats."""
    try:
        file = XmlArrays(content)
        pieces = [_piece(file, piece) for piece in file.root.iterfind("PolyData/Piece")]
        space, comment = _text(file, "SPACE"), _text(file, "comment")
        # Slicer keeps a comment that it has read, so only the field tells the space.
        label = (space and b"SPACE=" + space) + b" " + comment.replace(b"SPACE=", b"")
        mesh = joined(pieces)
        if (edges := file.root.find("PolyData/FieldData/*[@Name='voxel_edges']")) is not None:
            mesh = replace(mesh, voxel=np.asarray_chkfinite(file.values(edges)).reshape(3, 3))
        return mesh, label
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError("it is damaged or cut short") from error


def _text(file: XmlArrays, name: str) -> bytes:
    field = file.root.find(f"PolyData/FieldData/*[@Name='{name}']")
    return b"" if field is None else file.values(field).tobytes().rstrip(b"\0")


def _piece(file: XmlArrays, piece: Element) -> Mesh:
    points = piece.find("Points/DataArray")
    numbers = np.empty(0) if points is None else file.values(points)
    vertices = numbers.reshape(int(piece.attrib["NumberOfPoints"]), 3)
    polydata = vtkPolyData()
    polydata.SetPoints(to_polydata(Mesh(vertices)).GetPoints())
    polydata.SetPolys(_cells(file, piece, "Polys"))
    polydata.SetStrips(_cells(file, piece, "Strips"))
    return from_polydata(polydata)


def _cells(file: XmlArrays, piece: Element, kind: str) -> vtkCellArray:
    arrays = (piece.find(f"{kind}/*[@Name='{name}']") for name in ("offsets", "connectivity"))
    ends, indices = (
        np.empty(0, np.int64) if each is None else file.values(each).astype(np.int64)
        for each in arrays
    )
    offsets = np.concatenate([[0], ends])
    stated = int(piece.get(f"NumberOf{kind}", 0))
    if len(ends) != stated or (ends < offsets[:-1]).any() or offsets[-1] != len(indices):
        raise InputError("its list of faces is damaged")
    cells = vtkCellArray()
    cells.SetData(*(numpy_to_vtkIdTypeArray(each, deep=True) for each in (offsets, indices)))
    return cells
