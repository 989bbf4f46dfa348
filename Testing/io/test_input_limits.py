"""The files here hold next to nothing, so only their headers and sizes can be beyond a limit."""

import os
import struct
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest
import SimpleITK as sitk

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.io import text
from surrogate_ssm.io.images.files import read_volume
from surrogate_ssm.io.meshes import files as mesh_files
from surrogate_ssm.io.meshes.files import read_mesh, write_mesh
from surrogate_ssm.io.suffixes import MESH_SUFFIXES
from surrogate_ssm.io.tables import workbooks
from surrogate_ssm.io.tables.files import read_table
from surrogate_ssm.limits import MOST_VERTICES, MOST_VOXELS

MANY = MOST_VERTICES + 1
MESH_HEADERS = {
    "a.ply": f"ply\nformat ascii 1.0\nelement vertex {MANY}\nproperty float x\nend_header\n",
    "a.vtk": f"# vtk DataFile Version 3.0\n\nASCII\nDATASET POLYDATA\npoints {MANY} float\n",
    "a.vtp": f"<VTKFile><PolyData><Piece NumberOfPoints='{MANY}'/></PolyData></VTKFile>",
}
NRRD = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: {0} {0} {0}\nencoding: raw\n\n1234"
META = "NDims = 3\nDimSize = {0} {0} {0}\nElementType = MET_UCHAR\nElementDataFile = LOCAL\n1234"


@pytest.mark.parametrize("name", MESH_HEADERS)
def test_too_many_vertices_are_refused_from_the_header(tmp_path, name):
    (tmp_path / name).write_text(MESH_HEADERS[name])
    with pytest.raises(InputError, match=f"{name}.*{MOST_VERTICES:,} vertices. Decimate"):
        read_mesh(tmp_path / name)


@pytest.mark.parametrize("name", ["a.obj", "a.stl"])
def test_vertices_are_counted_before_they_are_parsed(tmp_path, monkeypatch, name):
    monkeypatch.setattr(mesh_files, "MOST_VERTICES", 10)
    stl = bytes(80) + struct.pack("<I", 22) + b"\xff" * 22 * 50
    (tmp_path / name).write_bytes(stl if name == "a.stl" else b"v damaged\n" * 12)
    with pytest.raises(InputError, match="more than 10 vertices"):
        read_mesh(tmp_path / name)


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
def test_a_surface_at_the_limits_is_read_and_a_longer_file_is_not(tmp_path, monkeypatch, suffix):
    path = tmp_path / f"a{suffix}"
    write_mesh(path, Mesh(np.eye(3), np.array([[0, 1, 2]])))
    monkeypatch.setattr(mesh_files, "MOST_VERTICES", 3)
    monkeypatch.setattr(mesh_files, "MOST_MESH_BYTES", path.stat().st_size)
    assert read_mesh(path).is_surface
    os.truncate(path, path.stat().st_size + 1)
    with pytest.raises(InputError, match=r"larger than.*Decimate"):
        read_mesh(path)


@pytest.mark.parametrize("name", ["a.nii", "a.nrrd", "a.mha"])
def test_too_many_voxels_are_refused_from_the_header(tmp_path, name):
    path = tmp_path / name
    if name == "a.nii":
        sitk.WriteImage(sitk.Image([2, 2, 2], sitk.sitkUInt8), path)
        content = bytearray(path.read_bytes())
        struct.pack_into("<3h", content, 42, 5000, 5000, 5000)
        path.write_bytes(content)
    else:
        path.write_text((NRRD if name == "a.nrrd" else META).format(5000))
    with pytest.raises(InputError, match=f"{name}.*{MOST_VOXELS:,} voxels"):
        read_volume(path)


def test_a_nrrd_that_cannot_hold_its_voxels_is_refused_from_the_header(tmp_path):
    (tmp_path / "a.nrrd").write_text(NRRD.format(200))
    with pytest.raises(InputError, match="far too short"):
        read_volume(tmp_path / "a.nrrd")
    sitk.WriteImage(sitk.Image([200] * 3, sitk.sitkUInt8), tmp_path / "a.nrrd", True, 9)
    assert read_volume(tmp_path / "a.nrrd").size == (200, 200, 200)


def workbook_with(folder, old, new):
    workbook = openpyxl.Workbook()
    for row in (["id", "age"], ["a", 1]):
        workbook.active.append(row)
    workbook.save(folder / "plain.xlsx")
    with ZipFile(folder / "plain.xlsx") as plain, ZipFile(folder / "t.xlsx", "w") as changed:
        assert old in plain.read("xl/worksheets/sheet1.xml").decode()
        for name in plain.namelist():
            changed.writestr(name, plain.read(name).decode().replace(old, new))
    return folder / "t.xlsx"


def test_the_dimensions_that_a_workbook_states_do_not_count(tmp_path):
    assert read_table(workbook_with(tmp_path, "A1:B2", "A1:XFD1048576")).rows == (("a", "1"),)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (f'<row r="{10**11}"><c><v>1</v></c></row>', "1,048,576 rows"),
        ("<row><c><v>1</v></c></row>" * 1300 + '<row><c r="XFD1303"/></row>', "spans more"),
    ],
    ids=["rows", "cells"],
)
def test_an_endless_sheet_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=rf"t\.xlsx.*{message}"):
        read_table(workbook_with(tmp_path, "</sheetData>", f"{rows}</sheetData>"))


def test_a_table_of_too_many_bytes_is_refused(tmp_path, monkeypatch):
    for module in (text, workbooks):
        monkeypatch.setattr(module, "MOST_TABLE_BYTES", 100_000)
    (tmp_path / "t.csv").write_text("id,age\n" * 20_000)
    with pytest.raises(InputError, match=r"t\.csv is larger than"):
        read_table(tmp_path / "t.csv")
    with pytest.raises(InputError, match=r"t\.xlsx: it unpacks to more than"):
        read_table(workbook_with(tmp_path, "<sheetData>", " " * 100_000))
