import re
import subprocess
import sys
from base64 import b64decode, b64encode
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from vtkmodules.vtkFiltersCore import vtkStripper
from vtkmodules.vtkFiltersSources import vtkSphereSource
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader, vtkXMLPolyDataWriter

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.polydata import from_polydata
from surrogate_ssm.io.meshes.files import read_mesh, write_mesh
from toy_shapes import box, motion

MODES = {
    "text": {"data_mode": 0},
    "inline": {"data_mode": 1},
    "appended": {"data_mode": 2},
    "raw": {"data_mode": 2, "encode_appended_data": False},
}
COMPRESSORS = {"none": 0, "zlib": 1, "lz4": 2, "lzma": 3}


def written(path, source, **options):
    writer = vtkXMLPolyDataWriter(file_name=str(path), block_size=512, **options)
    writer.SetInputConnection(source.GetOutputPort())
    writer.Write()
    return path


def assert_read_as_by_vtk(path):
    reader = vtkXMLPolyDataReader(file_name=str(path))
    reader.Update()
    ours, theirs = read_mesh(path), from_polydata(reader.GetOutput())
    assert len(ours.triangles) == 96
    assert np.array_equal(ours.vertices, theirs.vertices)
    assert np.array_equal(ours.triangles, theirs.triangles)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("compressor", COMPRESSORS)
def test_every_encoding_reads_as_in_vtk(tmp_path, mode, compressor):
    options = MODES[mode] | {"compressor_type": COMPRESSORS[compressor]}
    for order, bits in product((0, 1), (32, 64)):
        options |= {"byte_order": order, "header_type": bits, "id_type": bits}
        assert_read_as_by_vtk(written(tmp_path / "a.vtp", vtkSphereSource(), **options))


def test_pieces_and_strips_read_as_in_vtk(tmp_path):
    assert_read_as_by_vtk(written(tmp_path / "a.vtp", vtkSphereSource(), number_of_pieces=2))
    ball, strips = vtkSphereSource(), vtkStripper()
    strips.SetInputConnection(ball.GetOutputPort())
    assert_read_as_by_vtk(written(tmp_path / "b.vtp", strips))


def with_a_damaged_size(path, mode, word):
    """The top byte is set in one of the 64-bit sizes before the first compressed array."""
    content = written(path, vtkSphereSource(), header_type=64, **MODES[mode]).read_bytes()
    at = re.search(rb'format="binary"[^>]*>\s*|<AppendedData[^>]*>\s*_', content).end()
    end = at + (33 if mode == "raw" else 44)
    sizes = bytearray(content[at:end] if mode == "raw" else b64decode(content[at:end]))
    sizes[8 * word + 7] = 0x0F
    path.write_bytes(content[:at] + (sizes if mode == "raw" else b64encode(sizes)) + content[end:])
    return path


@pytest.mark.parametrize("mode", ["inline", "appended", "raw"])
@pytest.mark.parametrize("word", range(4))
def test_a_damaged_size_is_refused(tmp_path, mode, word):
    with pytest.raises(InputError, match=r"a\.vtp: it is damaged"):
        read_mesh(with_a_damaged_size(tmp_path / "a.vtp", mode, word))


def test_a_damaged_size_ends_a_process_that_leaves_it_to_vtk(tmp_path):
    code = (
        "import sys; from vtkmodules.vtkIOXML import vtkXMLPolyDataReader as Reader;"
        "reader = Reader(file_name=sys.argv[1]); print('reading', flush=True); reader.Update()"
    )
    path = with_a_damaged_size(tmp_path / "a.vtp", "appended", 0)
    ended = subprocess.run([sys.executable, "-c", code, path], capture_output=True, cwd=tmp_path)
    assert b"reading" in ended.stdout
    assert ended.returncode


def test_faces_whose_count_is_lost_are_not_taken_for_none(tmp_path):
    path = written(tmp_path / "a.vtp", vtkSphereSource())
    path.write_bytes(path.read_bytes().replace(b"NumberOfPolys", b"NumberOfPoly9"))
    reader = vtkXMLPolyDataReader(file_name=str(path))
    reader.Update()
    assert not from_polydata(reader.GetOutput()).is_surface
    with pytest.raises(InputError, match="damaged"):
        read_mesh(path)


def test_the_surface_of_a_label_map_keeps_its_voxel(tmp_path):
    mesh = replace(box(2, 3, 5), voxel=motion(0).linear * [1, 1, 4])
    write_mesh(tmp_path / "mask.vtp", mesh)
    assert (read_mesh(tmp_path / "mask.vtp").voxel == mesh.voxel).all()
