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


@pytest.mark.parametrize("compressor", COMPRESSORS)
def test_a_damaged_length_gives_our_error_or_a_surface(tmp_path, compressor, capfd):
    options = MODES["raw"] | {"compressor_type": COMPRESSORS[compressor]}
    content = written(tmp_path / "a.vtp", vtkSphereSource(), **options).read_bytes()
    start, refused = content.index(b"<AppendedData"), 0
    for at in np.random.default_rng(0).integers(start, len(content), 60):
        (tmp_path / "a.vtp").write_bytes(content[:at] + b"\x7f" * 12 + content[at + 12 :])
        try:
            mesh = read_mesh(tmp_path / "a.vtp")
        except InputError:
            refused += 1
        else:
            assert mesh.is_surface
    assert refused
    assert capfd.readouterr() == ("", "")


def test_the_surface_of_a_label_map_keeps_its_voxel(tmp_path):
    mesh = replace(box(2, 3, 5), voxel=motion(0).linear * [1, 1, 4])
    write_mesh(tmp_path / "mask.vtp", mesh)
    assert (read_mesh(tmp_path / "mask.vtp").voxel == mesh.voxel).all()
