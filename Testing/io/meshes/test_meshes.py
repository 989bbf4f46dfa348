import re
import struct

import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersSources import vtkCubeSource, vtkSphereSource
from vtkmodules.vtkIOGeometry import vtkSTLWriter
from vtkmodules.vtkIOLegacy import vtkPolyDataWriter
from vtkmodules.vtkIOPLY import vtkPLYWriter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import RAS_TO_LPS
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.polydata import from_polydata, to_polydata
from surrogate_ssm.geometry.surfaces.repair import repaired
from surrogate_ssm.io.meshes.files import read_mesh, read_mesh_header, write_mesh
from surrogate_ssm.io.suffixes import MESH_SUFFIXES

INDEXED = [suffix for suffix in MESH_SUFFIXES if suffix != ".stl"]
PYRAMID = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 3)]
FACES = [(0, 1, 4), (3, 2, 1, 0), (1, 2, 4), (2, 3, 4), (3, 0, 4)]
OTHER_WRITERS = {
    "text.ply": lambda: vtkPLYWriter(file_type=1),
    "text.stl": vtkSTLWriter,
    "text.vtk": vtkPolyDataWriter,
    "text-4.vtk": lambda: vtkPolyDataWriter(file_version=42),
    "binary-5.vtk": lambda: vtkPolyDataWriter(file_type=2),
    "text.vtp": lambda: vtkXMLPolyDataWriter(data_mode=0),
}
KINDS = [*(f"ours{suffix}" for suffix in MESH_SUFFIXES), *OTHER_WRITERS]


@pytest.fixture(autouse=True)
def _nothing_is_printed(capfd):
    yield
    assert capfd.readouterr() == ("", "")


@pytest.fixture
def ball():
    source = vtkSphereSource(radius=10, center=(30, -50, 70))
    source.Update()
    return from_polydata(source.GetOutput())


def written(path, mesh):
    if path.name in OTHER_WRITERS:
        writer = OTHER_WRITERS[path.name]()
        writer.SetInputData(to_polydata(mesh))
        writer.SetFileName(str(path))
        writer.Write()
    else:
        write_mesh(path, mesh)
    return path


@pytest.fixture
def in_slicer():
    slicer = pytest.importorskip("slicer")
    model, storage = slicer.vtkMRMLModelNode(), slicer.vtkMRMLModelStorageNode()
    scene = slicer.vtkMRMLScene()
    scene.AddNode(model)
    scene.AddNode(storage)
    storage.SetCoordinateSystem(storage.CoordinateSystemRAS)
    yield model, storage  # noqa: PT022 (the scene must outlive the test)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_file_is_read(tmp_path, ball, kind):
    assert np.allclose(read_mesh(written(tmp_path / kind, ball)).corners, ball.corners, atol=1e-3)


@pytest.mark.parametrize("suffix", INDEXED)
def test_order_unused_and_repeated_vertices_survive_any_name(tmp_path, ball, suffix):
    path = tmp_path / "Données brutes" / f"fémur 1{suffix.upper()}"
    vertices = np.vstack([ball.vertices, ball.vertices[:2]])
    for mesh in (Mesh(vertices, ball.triangles[::-1]), Mesh(vertices)):
        write_mesh(path, mesh, comment="synthétique\nend_header " * 30)
        assert np.allclose(read_mesh(path).vertices, vertices)
        assert np.array_equal(read_mesh(path).triangles, mesh.triangles)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
def test_slicer_places_our_files(tmp_path, ball, in_slicer, suffix):
    model, storage = in_slicer
    path = tmp_path / f"ball{suffix}"
    write_mesh(path, ball, scalars={"spread (mm)": ball.vertices[:, 0]}, comment="a ball")
    storage.SetFileName(str(path))
    assert storage.ReadData(model)
    assert np.allclose(from_polydata(model.GetPolyData()).corners, RAS_TO_LPS(ball.corners))
    if suffix in (".vtk", ".vtp"):
        kept = model.GetPolyData().GetPointData().GetArray("spread (mm)")
        assert np.allclose(vtk_to_numpy(kept), ball.vertices[:, 0])


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
def test_we_place_the_ras_files_of_slicer(tmp_path, ball, in_slicer, suffix, capfd):
    model, storage = in_slicer
    model.SetAndObservePolyData(to_polydata(ball))
    storage.SetFileName(str(tmp_path / f"ball{suffix}"))
    assert storage.WriteData(model)
    capfd.readouterr()  # Slicer's OBJ exporter may complain that there is no display
    assert np.allclose(read_mesh(tmp_path / f"ball{suffix}").corners, RAS_TO_LPS(ball.corners))


@pytest.mark.parametrize("kind", ["ours.ply", "ours.stl", "ours.obj", "ours.vtk", "text.vtp"])
def test_the_files_own_label_decides_and_none_means_lps(tmp_path, ball, kind):
    path = written(tmp_path / kind, ball)
    content = path.read_bytes()
    if kind == "text.vtp":
        field = '<FieldData><Array type="String" Name="SPACE" NumberOfTuples="1" format="ascii">'
        field += "{} {} {} 0</Array></FieldData><Piece"
        labelled = {
            space: content.replace(b"<Piece", field.format(*space).encode())
            for space in (b"LPS", b"RAS")
        }
    else:
        labelled = {b"LPS": content, b"RAS": content.replace(b"SPACE=LPS", b"SPACE=RAS")}
        content = content.replace(b"SPACE=LPS", b"some text")
    for space, text in (*labelled.items(), (None, content)):
        path.write_bytes(text)
        expected = RAS_TO_LPS(ball.corners) if space == b"RAS" else ball.corners
        assert np.allclose(read_mesh(path).corners, expected, atol=1e-3)


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
def test_our_files_are_labelled_lps_whatever_their_name_and_comment(tmp_path, ball, suffix):
    path = tmp_path / "Données brutes" / f"fémur 股骨{suffix.upper()}"
    write_mesh(path, ball, comment="made from a file in SPACE=RAS")
    assert re.findall(r"SPACE=(\w{3})", read_mesh_header(path)) == ["LPS"]
    assert np.allclose(read_mesh(path).corners, ball.corners)


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
@pytest.mark.parametrize("inward", [0.5, 1])
def test_a_file_with_every_fault_gives_the_outer_surface(tmp_path, ball, suffix, inward):
    cavity, island = (ball.corners + ball.centre) / 2, ball.corners / 20
    corners = np.vstack([cavity, island, ball.corners])
    turned = np.random.default_rng(0).random(len(corners)) < inward
    corners[turned] = corners[turned, ::-1]
    soup = Mesh(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))
    mesh = repaired(read_mesh(written(tmp_path / f"bone{suffix}", soup)))
    assert (len(mesh.vertices), len(mesh.triangles)) == (len(ball.vertices), len(ball.triangles))
    assert mesh.volume == pytest.approx(ball.volume, rel=1e-5)
    assert (np.sum(mesh.vertex_normals * (mesh.vertices - ball.centre), axis=1) > 0).all()


@pytest.mark.parametrize("kind", [kind for kind in OTHER_WRITERS if kind != "text.stl"])
def test_quads_become_triangles(tmp_path, kind):
    cube = vtkCubeSource(x_length=2, y_length=3, z_length=4)
    writer = OTHER_WRITERS[kind]()
    writer.SetInputConnection(cube.GetOutputPort())
    writer.SetFileName(str(tmp_path / kind))
    writer.Write()
    mesh = read_mesh(tmp_path / kind)
    assert (len(mesh.triangles), mesh.volume) == (12, pytest.approx(24))


@pytest.mark.parametrize("encoding", ["ascii", "binary_big_endian"])
def test_a_ply_with_mixed_faces_colours_and_texture_seams(tmp_path, encoding):
    header = (
        f"ply\nformat {encoding} 1.0\nelement vertex 5\nproperty uchar red\nproperty double x\n"
        "property float64 y\nproperty float z\nelement face 5\n"
        "property list uint8 uint vertex_index\nproperty list uchar float texcoord\nend_header\n"
    )
    rows = [("Bddf", (255, *vertex)) for vertex in PYRAMID]
    rows += [(f"B{len(f)}IB2f", (len(f), *f, 2, 0.1 * i, 0.5)) for i, f in enumerate(FACES)]
    text = "".join(" ".join(map(str, row)) + "\r\n" for _, row in rows).encode()
    binary = b"".join(struct.pack(f">{codes}", *row) for codes, row in rows)
    (tmp_path / "a.ply").write_bytes(header.encode() + (text if encoding == "ascii" else binary))
    mesh = read_mesh(tmp_path / "a.ply")
    assert np.array_equal(mesh.vertices, PYRAMID)
    assert mesh.volume == pytest.approx(1)


def test_an_obj_with_normals_textures_and_relative_indices(tmp_path):
    lines = ["mtllib absent.mtl", *(f"v {x} {y} {z} 1 0 0" for x, y, z in PYRAMID)]
    lines += ["vt 0 0", "vt 1 1", "vn 0 0 1", "", "f 1//1 2//1 \\", "5//1 # joined"]
    lines += ["f " + " ".join(f"{i - 5}/{len(f) - 2}/1" for i in f) for f in FACES[1:]]
    (tmp_path / "a.obj").write_text("\r\n".join(lines))
    mesh = read_mesh(tmp_path / "a.obj")
    assert np.array_equal(mesh.vertices, PYRAMID)
    assert mesh.volume == pytest.approx(1)


def test_a_vtk_grid_is_read_only_if_it_is_a_surface(tmp_path):
    path = tmp_path / "grid.vtk"
    start = "# vtk DataFile Version 3.0\n\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 4 float\n"
    start += "0 0 0 1 0 0 1 1 0 0 1 0\nCELLS 1 5\n4 0 1 2 3\nCELL_TYPES 1\n"
    path.write_text(start + "9\n")
    assert read_mesh(path).area == pytest.approx(1)
    path.write_text(start + "10\n")
    with pytest.raises(InputError, match="not a surface"):
        read_mesh(path)


@pytest.mark.parametrize("suffix", [*MESH_SUFFIXES, ".txt"])
@pytest.mark.parametrize("content", [None, b"", b"some notes\n" * 20])
def test_what_is_no_mesh_is_refused_by_name(tmp_path, suffix, content):
    path = tmp_path / f"bone{suffix}"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=path.name):
        read_mesh(path)


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
def test_nan_is_refused(tmp_path, ball, suffix):
    ball.vertices[3, 1] = np.nan
    with pytest.raises(InputError, match=r"bone.*NaN"):
        read_mesh(written(tmp_path / f"bone{suffix}", ball))


@pytest.mark.parametrize("suffix", INDEXED)
@pytest.mark.parametrize("index", [50, -1])
def test_a_missing_vertex_is_refused(tmp_path, ball, suffix, index):
    ball.triangles[3, 1] = index
    with pytest.raises(InputError, match=r"bone.*not among the 50"):
        read_mesh(written(tmp_path / f"bone{suffix}", ball))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "ours.obj"])
def test_a_file_cut_short_is_refused(tmp_path, ball, kind):
    path = written(tmp_path / kind, ball)
    content = path.read_bytes()
    end = content.rindex(b"\n  </") - 4 if kind == "ours.vtp" else len(content) - 20
    for size in np.linspace(1, end, 30).astype(int):
        path.write_bytes(content[:size])
        with pytest.raises(InputError, match=kind):
            read_mesh(path)


def test_a_negative_count_on_which_vtk_crashes_is_refused(tmp_path, ball):
    path = written(tmp_path / "binary-5.vtk", ball)
    path.write_bytes(path.read_bytes().replace(b"POLYGONS 97 288", b"POLYGONS 97 -88"))
    with pytest.raises(InputError, match="negative number of items"):
        read_mesh(path)


def test_an_obj_cut_short_is_refused(tmp_path, ball):
    path = written(tmp_path / "bone.obj", ball)
    content = path.read_bytes()
    for size in (content.index(b"\nf") - 1, len(content) - 4):
        path.write_bytes(content[:size])
        with pytest.raises(InputError, match=path.name):
            read_mesh(path)


@pytest.mark.parametrize("kind", KINDS)
def test_damage_gives_our_error_or_a_valid_mesh(tmp_path, ball, kind):
    path, rng = written(tmp_path / kind, ball), np.random.default_rng(0)
    content = np.fromfile(path, np.uint8)
    refused = 0
    for _ in range(100):
        damaged = content.copy()
        places = rng.integers(rng.choice([250, len(content)]), size=2)
        damaged[places] = rng.choice([rng.integers(256), *b"9- \xff"])
        damaged.tofile(path)
        try:
            mesh = read_mesh(path)
        except InputError:
            refused += 1
            continue
        assert mesh.is_surface
        assert np.isfinite(mesh.corners).all()
    assert 0 < refused < 100
    content.tofile(path)
    assert np.allclose(read_mesh(path).corners, ball.corners, atol=1e-3)


@pytest.mark.parametrize("name", ["a.txt", "a.stl", "file/a.ply", "file/a.vtp"])
def test_what_cannot_be_written_is_refused_by_name(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=name[-5:]):
        write_mesh(tmp_path / name, Mesh(np.eye(3)))
