import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.points.files import read_points, write_points


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return read_points(tmp_path / name)


def markups(position, **fields):
    points = [{"label": "A", "position": position}, {"label": "B", "positionStatus": "undefined"}]
    return json.dumps({"markups": [{"controlPoints": points, **fields}]})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.mrk.json", markups([1, 2, 3])),
        ("P.MRK.JSON", markups([-1, -2, 3], coordinateSystem="RAS")),
        ("p.mrk.json", markups([1e3, 2e3, 3e3], coordinateUnits=["um", "UCUM", "micrometer"])),
        ("p.json", '[{"id": "A", "coordinates": [1, 2, 3]}]'),
        ("p.fcsv", "# CoordinateSystem = 0\n1,-1,-2,3,0,0,0,1,1,1,0,A,,\r,2,0\n"),
        ("p.fcsv", "# columns = label,x,y,z,sel,vis\nA,-1,-2,3,1,1\n"),
        ("p.csv", "# Scalismo\nA, 1, 2, 3\n"),
        ("p.csv", "Name;Z;Y;X\nA;3,0;2;1\nB;;;\n"),
        ("p.csv", "id,x (cm),y (cm),z (cm)\nA,0.1,0.2,0.3\n"),
        ("p.csv", "label,r,a,s,defined\nA,-1,-2,3,1\nB,0,0,0,0\n"),
        ("p.csv", "# label,r,a,s\nA,-1,-2,3\n"),
        ("p.csv", "# CoordinateSystem = RAS\nname,x,y,z\nA,-1,-2,3\n"),
        ("p.csv", "Coordinate system: RAS,,,\nname,x,y,z\nA,-1,-2,3\n"),
        ("p.csv", "# RAS\nA,-1,-2,3\n"),
        ("p.csv", "coordinateSystem,name,x,y,z\nras,A,-1,-2,3\n"),
        ("p.csv", "name,x,y,z,frame,unit\nB,,,,RAS,cm\nA,-0.1,-0.2,0.3,,\n"),
        ("p.csv", "name,x (RAS),y (RAS),z (RAS)\nA,-1,-2,3\n"),
        ("p.csv", "A,-1,-2,3,RAS\n"),
        ("p.csv", "Landmarks in RAS (mm)\nname,x,y,z\nA,-1,-2,3\n"),
        ("p.csv", "Landmarks in centimetres\nHeight (m): 1.8\nname,x,y,z\nA,0.1,0.2,0.3\n"),
        ("p.csv", "Height (cm): 180\nname,x,y,z\nA,1,2,3\n"),
        ("p.csv", "# space: right-anterior-superior\n# units: cm\nA,-0.1,-0.2,0.3\n"),
        ("p.csv", "# converted from RAS to LPS\nname,x,y,z\nA,1,2,3\n"),
        ("p.csv", "name,x,y,z,space\nA,-1,-2,3,RAS+\n"),
        ("p.csv", "name,x,y,z,system\nA,-1,-2,3,Slicer RAS\n"),
        ("p.csv", "name,x,y,z,frame\nA,-1,-2,3,right-anterior-superior\n"),
        ("p.csv", "A;1,0;2,0;3,0\n"),
        ("p.csv", "name,x,y,z\nA,1,2,3\nTotal,1,2,3\n"),
        ("p.tsv", "label\tl\tp\ts\nA\t1\t2\t3\n"),
    ],
)
def test_each_format_gives_lps_millimetres(tmp_path, name, text):
    (point,) = read(tmp_path, name, text)
    assert (point.name, point.shape, point.side) == ("A", None, None)
    assert_allclose(point.position, [1, 2, 3])


def test_landmarks_that_are_called_like_coordinate_systems_state_none(tmp_path):
    points = read(tmp_path, "p.csv", "marker,x,y,z\nLAS,1,2,3\nRAS,4,5,6\n")
    assert [(p.name, p.position[0]) for p in points] == [("LAS", 1), ("RAS", 4)]


def test_unnamed_points_are_named_by_their_place(tmp_path):
    assert [p.name for p in read(tmp_path, "p.csv", "x,y,z\n1,2,3\nNA,NA,NA\n4,5,6")] == ["1", "3"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.mrk.json", markups([1, 2]), "point 'A'"),
        ("p.mrk.json", markups([1, 2, float("nan")]), "point 'A'"),
        ("p.mrk.json", markups([1, 2, 3], coordinateSystem="IJK"), "'IJK'"),
        ("p.mrk.json", markups([1, 2, 3], coordinateUnits="in"), "'in'"),
        ("p.json", '{"a": 1}', "neither"),
        ("p.fcsv", "# CoordinateSystem = LPS\n1,1,2,3", "line 2"),
        ("p.fcsv", '# columns\n1,1,2,3,0,0,0,1,1,1,0,"A,,\n2,1,2,3,0,0,0,1,1,1,0,B,,', "line 2"),
        ("p.fcsv", "# columns\n1,1,2,3,0,0,0,1,1,1,0,A\n2,1", "line 2"),
        ("p.fcsv", "# columns\n1,1,5,2,5,3,5,0,0,0,1,1,1,0,A,,,2,0", "line 2"),
        ("p.csv", "name,x,y,z,coordinate system\nA,1,2,3,IJK", "line 2.*ijk"),
        ("p.csv", "name,r,a,s,coordinate system\nA,1,2,3,LPS", "contradicts"),
        ("p.csv", "name,x,y,z,space\nA,1,2,3,LPS\nB,1,2,3,RAS\nC,1,2,3,", "line 4"),
        ("p.csv", "name,x,y,z,units\nA,1,2,3,px", "'px'"),
        ("p.csv", "# units: px\nname,x,y,z\nA,1,2,3", "'px'"),
        ("p.csv", "name,x,y,z,space\nA,1,2,3,LAS", "line 2.*'las'"),
        ("p.csv", "Image in LPS; clicks in RAS\nname,x,y,z\nA,1,2,3\nB,1,2,4", "LPS and RAS"),
        ("p.txt", "10.5 20.5 30.5 0.9\n11.5 21 31 0.8", "more numbers than x, y and z"),
        ("p.txt", "10 20 30 1\n11 21 31 1", "more numbers than x, y and z"),
        ("p.csv", "name,x,y\nA,1,2", "no coordinates"),
        ("p.csv", "name,x,y,z\nA,1,,3", "line 2, column 'y'"),
        ("p.csv", "name,x,y,z", "no rows"),
        ("p.csv", "file,x,y,z\na.ply,1,2,3", "does not name its points"),
        ("p.csv", "id,name,x,y,z\na,NA,1,2,3\nb,,1,2,3", "line 3, column 'name'"),
        ("p.csv", "A,1,2,3\nB,1,two,3", "line 2, column 'y'"),
        ("p.csv", "id,name,x,y,z\na,A,1,2,3\n,B,1,2,3", "line 3, column 'id'"),
    ],
)
def test_mistakes_are_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


def test_a_workbook_whose_title_states_ras(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in (["Coordinate system", "RAS"], [], ["name", "x", "y", "z"], ["A", -1, -2, 3]):
        book.active.append(row)
    book.save(tmp_path / "p.xlsx")
    assert read_points(tmp_path / "p.xlsx")[0].position.tolist() == [1, 2, 3]


def test_a_column_that_states_ras(faults):
    (point,) = read_points(faults / "points" / "ras-col.csv")
    assert point.position.tolist() == [-150, 3, -95]


def test_decimal_commas_between_commas_are_refused(faults):
    with pytest.raises(InputError, match=r"line 1 .*decimal commas"):
        read_points(faults / "points" / "noheader-comma.csv")


def test_a_quoted_line_break(faults):
    points = read_points(faults / "points" / "line-break.fcsv")
    assert [each.name for each in points] == ['a, "b"', "é±", "#x"]
    assert (points[0].description, points[0].position.tolist()) == ("two\nlines, here", [-1, -2, 3])


def test_line_breaks_as_slicer_writes_them_unquoted(tmp_path):
    rows = '1,1,2,3,0,0,0,1,1,1,0,a\nb,x\n\n# y\n1,,2,0\n2,4,5,6,0,0,0,1,1,1,0,"""c",x\ny,,2,0\n'
    points = read(tmp_path, "p.fcsv", f"# CoordinateSystem = LPS\n{rows}")
    assert [(each.name, each.description, each.position[0]) for each in points] == [
        ("a b", "x\n\n# y\n1", 1),
        ('"c', "x\ny", 4),
    ]


def test_a_point_keeps_its_description(tmp_path):
    write_points(tmp_path / "p.mrk.json", {"A": np.ones(3)}, {"A": "predicted"})
    text = "# CoordinateSystem = LPS\n1,1,2,3,0,0,0,1,1,1,0,A,predicted,,2,0\n"
    points = read_points(tmp_path / "p.mrk.json") + read(tmp_path, "p.fcsv", text)
    assert [point.description for point in points] == ["predicted", "predicted"]


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("vsd-femur/landmarks_median.csv", 418, ("z001", "left", "SFH", -200.502)),
        ("vsd-femur/landmarks_all.csv", 8360, ("z001", "left", "SFH", -200.572)),
        ("real-ct/clicks.csv", 20, ("hfvalid-002.nii.gz", "right", "head_centre", -99.8)),
    ],
)
def test_real_tables_of_points(data, name, count, first):
    point, *others = read_points(data / name)
    assert (point.shape, point.side, point.name, point.position[0]) == first
    assert len(others) + 1 == count


def test_written_points_land_in_place_in_slicer(tmp_path):
    slicer = pytest.importorskip("slicer")
    path = tmp_path / "out.mrk.json"
    write_points(path, {"tête": np.array([1.5, 2, 3], "f4"), "B": np.zeros(3)}, {"B": "predicted"})
    scene = slicer.vtkMRMLScene()
    node = scene.AddNode(slicer.vtkMRMLMarkupsFiducialNode())
    storage = scene.AddNode(slicer.vtkMRMLMarkupsJsonStorageNode())
    storage.SetFileName(str(path))
    assert storage.ReadData(node)
    assert node.GetNumberOfDefinedControlPoints() == 2
    assert tuple(node.GetNthControlPointPosition(0)) == (-1.5, -2, 3)
    assert node.GetNthControlPointLabel(0) == "tête"
    assert node.GetNthControlPointDescription(1) == "predicted"
    assert read_points(path)[0].position.tolist() == [1.5, 2, 3]
