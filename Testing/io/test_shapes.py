import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import surrogate_ssm
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.files import write_volume
from surrogate_ssm.io.meshes.files import write_mesh
from surrogate_ssm.io.shapes import find_shapes, read_shape, shape_id, shape_ids


@pytest.mark.parametrize("suffix", [".ply", ".STL", ".nii.gz", ".NII.GZ", ".seg.nrrd", ".nrrd"])
def test_an_id_keeps_its_own_dots(suffix):
    assert shape_id(Path("bones") / f"P0.1 L{suffix}") == "P0.1 L"


def test_a_folder_gives_its_shapes_sorted_and_once(tmp_path):
    for name in ("b.PLY", "a.nii.gz", "c.mhd", "c.raw", "._b.PLY", "table.csv"):
        (tmp_path / name).touch()
    (tmp_path / "old.ply").mkdir()
    found = find_shapes([tmp_path / "b.PLY", tmp_path])
    assert [path.name for path in found] == ["a.nii.gz", "b.PLY", "c.mhd"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent.ply", "absent.ply"), ("", "holds no shapes"), ("a.pdf", "not a shape file")],
)
def test_wrong_paths(tmp_path, name, message):
    (tmp_path / "table.csv").touch()
    (tmp_path / "a.pdf").touch()
    with pytest.raises(InputError, match=message):
        find_shapes([tmp_path / name])


def test_a_label_map_gives_its_surface(tmp_path):
    voxels = np.zeros((20, 20, 20), np.uint8)
    voxels[2:12, 2:12, 2:12], voxels[17, 17, 17] = 1, 2
    write_volume(tmp_path / "cube.nii.gz", Volume(voxels, Affine()))
    assert read_shape(tmp_path / "cube.nii.gz", [1]).volume == pytest.approx(1000, rel=0.01)
    with pytest.raises(InputError, match=r"cube\.nii\.gz.*too few"):
        read_shape(tmp_path / "cube.nii.gz", [2])


def test_a_mask_that_is_all_one_value_is_refused(tmp_path):
    write_volume(tmp_path / "box.nrrd", Volume(np.ones((9, 9, 9), np.uint8), Affine()))
    with pytest.raises(InputError, match=r"box\.nrrd.*the image's box"):
        read_shape(tmp_path / "box.nrrd")


@pytest.mark.parametrize("other", ["hip_left", "hip_right", "sacrum"])
def test_several_organs_for_each_person_need_a_choice(other):
    files = [Path("all", who, f"{name}.nii.gz") for who in "ab" for name in ("femur_left", other)]
    with pytest.raises(InputError, match=r"pattern such as 'all.\*.femur_left.nii.gz'"):
        shape_ids(files)


def test_a_ply_needs_neither_vtk_nor_itk(tmp_path):
    write_mesh(tmp_path / "a.ply", Mesh(np.eye(3), np.array([[0, 1, 2]])))
    script = (
        "import pathlib, sys; from surrogate_ssm.io.shapes import read_shape;"
        "read_shape(pathlib.Path(sys.argv[1])); print({'SimpleITK', 'vtkmodules'} & {*sys.modules})"
    )
    command = [sys.executable, "-c", script, tmp_path / "a.ply"]
    root = Path(surrogate_ssm.__file__).parents[1]
    assert subprocess.check_output(command, cwd=root, text=True).strip() == "set()"
