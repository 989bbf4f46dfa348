from pathlib import Path

import pytest

from surrogate_ssm.io.ids import Identity, ShapeIndex, bare_id, identify, parse_side
from surrogate_ssm.io.shapes import shape_id as file_id
from surrogate_ssm.io.suffixes import SHAPE_SUFFIXES


@pytest.mark.parametrize(
    ("shape_id", "person", "side"),
    [
        ("z001_L", "z001", "left"),
        ("z001R", "z001", "right"),
        ("L_Femur_11", "Femur_11", "left"),
        ("p01-left", "p01", "left"),
        ("p01 (Rt)", "p01", "right"),
        ("femur right 3", "femur 3", "right"),
        ("LeftFemur3", "Femur3", "left"),
        ("hippocampus_001", "hippocampus_001", None),
        ("Wright_L4", "Wright_L4", None),
        ("L_to_R", "L_to_R", None),
        ("left", "left", "left"),
    ],
)
def test_identify(shape_id, person, side):
    assert identify(shape_id) == Identity(person, side)


def test_parse_side():
    assert [parse_side(text) for text in (" L ", "RIGHT", "", "1")] == ["left", "right", None, None]


@pytest.mark.parametrize("suffix", SHAPE_SUFFIXES)
def test_a_cell_that_names_a_file_gives_that_files_id(suffix):
    file = f"bones/p0.1_L{suffix.upper()}"
    assert bare_id(file) == file_id(Path(file)) == "p0.1_L"


def match(labels, shapes):
    labels = [(label, None) if isinstance(label, str) else label for label in labels]
    matches = ShapeIndex(shapes).match(labels)
    return [[shapes[shape] for shape in matches[label]] for label in labels]


@pytest.mark.parametrize(
    ("label", "shapes", "count"),
    [
        (" Z001 ", ["z001_L", "z001_R", "z002_L"], 2),
        (("z001", "left"), ["z001_L", "z001_R"], 1),
        ("z001-left", ["z001_L", "z001_R"], 1),
        ("C:\\bones\\z001_L.PLY", ["z001_L", "z001_R"], 1),
        ("10000_1000000.nii.gz", ["10000_1000000", "10000_1000001"], 1),
        (("L_Femur_11", "right"), ["L_Femur_11", "L_Femur_12"], 1),
        ("7", ["007_L", "007_R", "070_L"], 2),
        ("7.0", ["007", "017"], 1),
        ("7", ["7", "007"], 1),
        ("7", ["07", "007"], 0),
        ("z001", ["z001_femur_L", "z001_femur_R", "z002_femur_L"], 2),
        ("z001", ["z001_L", "z001_femur_L"], 1),
        ("z001", ["z001_femur", "z001_tibia"], 0),
        ("z1", ["z10", "z1a", "z10_L"], 0),
        ("", ["a", "_"], 0),
    ],
)
def test_a_label_takes_the_first_shapes(label, shapes, count):
    assert match([label], shapes) == [shapes[:count]]


def test_the_closer_label_takes_a_shape():
    assert match(["a", ("a", "left")], ["a_L", "a_R"]) == [["a_R"], ["a_L"]]
    assert match(["7", "007"], ["007"]) == [[], ["007"]]


def test_two_loose_labels_for_one_shape_match_nothing():
    assert match(["1", "2"], ["scan_1_2"]) == [[], []]


def test_many_shapes_each_find_their_label():
    shapes = [f"study_p{n}_femur_{side}" for n in range(850) for side in "LR"]
    assert match([f"P{n}" for n in range(850)], shapes) == [
        shapes[n : n + 2] for n in range(0, 1700, 2)
    ]
