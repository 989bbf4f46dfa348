import numpy as np
import pytest
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonTransforms import vtkThinPlateSplineTransform
from vtkmodules.vtkFiltersCore import vtkDelaunay3D

from slicer_rig.nodes import (
    add,
    flip,
    model_node,
    point_list,
    put_under,
    segmentation_node,
    table_node,
    volume_node,
)
from surrogate_ssm import InputError
from surrogate_ssm.geometry.affine import MIRROR, Affine
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.volume import Volume
from SurrogateSSMLib.scene.nodes.markups import read_points
from SurrogateSSMLib.scene.nodes.shapes import shape_sources
from SurrogateSSMLib.scene.nodes.surfaces import read_surface
from SurrogateSSMLib.scene.nodes.tables import read_table
from SurrogateSSMLib.scene.nodes.volumes import read_volume

CORNERS = np.vstack([np.zeros(3), 10 * np.eye(3)]) + np.array([20, 30, 40])
TETRAHEDRON = Mesh(CORNERS, np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]))
OBLIQUE = Affine(np.array([[0.8, -1.2, 0], [0.6, 1.6, 0], [0, 0, 1.5]]), np.array([10.0, 20, 30]))


def warp(function):
    """A thin-plate spline that agrees with a function of RAS points around the tetrahedron."""
    source = flip(np.vstack([CORNERS, [50, 60, 70]]))
    before, after, spline = vtkPoints(), vtkPoints(), vtkThinPlateSplineTransform()
    before.SetData(numpy_to_vtk(source, deep=True))
    after.SetData(numpy_to_vtk(function(source), deep=True))
    spline.SetSourceLandmarks(before)
    spline.SetTargetLandmarks(after)
    spline.SetBasisToR()
    return spline


def two_boxes(name="scan", names=("femur_left", "femur_right")):
    labels = np.zeros((20, 24, 40), np.uint8)
    labels[4:14, 6:16, 5:15], labels[6:18, 4:20, 22:34] = 1, 2
    return segmentation_node(Volume(labels, OBLIQUE), name, names)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("linear", [True, False])
def test_a_surface_follows_its_parent_and_stays_outward(sign, linear):
    def move(points):
        return points * [sign, 1, 1] + (0 if linear else 0.002 * points**2)

    node = model_node(TETRAHEDRON, "shape")
    put_under(node, np.diag([sign, 1.0, 1, 1]) if linear else warp(move))
    mesh = read_surface(node)
    assert np.allclose(mesh.vertices, flip(move(flip(CORNERS))), atol=1e-3)
    assert mesh.volume > 0


def test_a_volumetric_mesh_gives_its_boundary():
    node, solid = model_node(TETRAHEDRON, "solid"), vtkDelaunay3D()
    solid.SetInputData(node.GetMesh())
    solid.Update()
    node.SetAndObserveMesh(solid.GetOutput())
    assert read_surface(node).volume == pytest.approx(TETRAHEDRON.volume)


def test_a_segment_is_read_from_its_shared_labelmap_without_converting_it():
    node = two_boxes()
    put_under(node, MIRROR.matrix)
    (source,) = shape_sources(node, "femur_right")
    mesh = source.read()
    assert mesh.centre == pytest.approx(MIRROR(OBLIQUE(np.array([27.5, 11.5, 11.5]))), abs=0.1)
    assert mesh.volume == pytest.approx(12 * 16 * 12 * 3, rel=0.02)
    assert not node.GetSegmentation().ContainsRepresentation("Closed surface")


def test_a_segment_whose_source_is_a_surface_is_read_as_it_is():
    node = add("Segmentation", "scan")
    node.SetSourceRepresentationToClosedSurface()
    node.AddSegmentFromClosedSurfaceRepresentation(model_node(TETRAHEDRON, "t").GetMesh(), "t")
    assert np.array_equal(shape_sources(node)[0].read().vertices, CORNERS)


def test_an_empty_segment_is_named():
    node = two_boxes()
    node.GetSegmentation().AddEmptySegment("", "patella")
    with pytest.raises(InputError, match=r"'patella' of 'scan'.*empty"):
        shape_sources(node, "patella")[0].read()


def test_shapes_are_named_by_node_or_segment_or_both():
    def ids(*arguments):
        return [source.id for source in shape_sources(*arguments)]

    scans = [two_boxes("a.seg.nrrd"), two_boxes("b")]
    assert ids(scans, ["femur_left"]) == ["a", "b"]
    assert ids(two_boxes("all", ["p1", "p2"])) == ["p1", "p2"]
    assert ids(scans) == ["a_femur_left", "a_femur_right", "b_femur_left", "b_femur_right"]


def test_a_table_keeps_its_units_and_blanks():
    node = table_node({"id": ["a", "b", "c", ""], "sex": ["F", "", "M", ""]})
    for name, values, null in (
        ("height", np.array([170.1, np.nan, 180, np.nan], np.float32), ""),
        ("age", np.array([-1, 0, 61, -1], np.int32), "-1"),
    ):
        array = numpy_to_vtk(values, deep=True)
        array.SetName(name)
        node.GetTable().AddColumn(array)
        node.SetColumnNullValue(name, null)
    node.SetColumnUnitLabel("height", "cm")
    table, warnings = read_table(node)
    assert table.header == ("id", "sex", "height (cm)", "age")
    assert table.rows == (("a", "F", "170.1", ""), ("b", "", "", "0"), ("c", "M", "180", "61"))
    assert warnings == []


def test_a_csv_loaded_by_slicer_keeps_its_blanks(tmp_path):
    (tmp_path / "t.csv").write_text("id,height\n007,170\n008,\n009,180\n")
    node = slicer.modules.tables.logic().AddTable(str(tmp_path / "t.csv"), "t")
    assert read_table(node)[0].rows == (("007", "170"), ("008", ""), ("009", "180"))

    node.SetColumnType("height", numpy_to_vtk(np.zeros(1)).GetDataType())
    assert "zeros in the column 'height'" in read_table(node)[1][0]
    node.SetColumnNullValue("height", "0")
    assert read_table(node)[0].column(1) == ["170", "", "180"]


def test_points_follow_a_warp_and_must_have_distinct_names():
    node = point_list({"a": CORNERS[1]})
    put_under(node, warp(lambda points: points + 0.002 * points**2))
    ras = flip(CORNERS[1])
    assert read_points(node)["a"] == pytest.approx(flip(ras + 0.002 * ras**2), abs=1e-3)
    node.AddControlPoint([0, 0, 0], "a")
    with pytest.raises(InputError, match="two points named 'a'"):
        read_points(node)


def test_a_volume_is_a_read_only_view_in_world_lps():
    node = volume_node(Volume(np.arange(24, dtype=np.int16).reshape(2, 3, 4), OBLIQUE))
    put_under(node, Affine(translation=np.array([1.0, 2, 3])).matrix)
    volume = read_volume(node)
    assert volume.sample(OBLIQUE(np.array([[3.0, 2, 1]])) + np.array([-1, -2, 3])) == [23]
    assert np.shares_memory(volume.voxels, slicer.util.arrayFromVolume(node))
    assert not volume.voxels.flags.writeable


def test_unusable_volumes_are_refused():
    with pytest.raises(InputError, match="empty"):
        read_volume(add("ScalarVolume"))
    colours = add("VectorVolume")
    slicer.util.updateVolumeFromArray(colours, np.zeros((2, 2, 2, 3)))
    with pytest.raises(InputError, match="several values"):
        read_volume(colours)
    warped = volume_node(Volume(np.zeros((2, 2, 2)), OBLIQUE))
    put_under(warped, warp(np.square))
    with pytest.raises(InputError, match="non-linear"):
        read_volume(warped)
