from pathlib import Path

import pytest

from surrogate_ssm.io import shape_files
from surrogate_ssm.io.names import Identity, bare_id, identify, parse_side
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
    assert bare_id(file) == shape_files.shape_id(Path(file)) == "p0.1_L"
