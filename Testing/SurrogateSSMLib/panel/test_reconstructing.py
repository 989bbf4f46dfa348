"""A damaged bone in the panel."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from damage import bitten, is_printable, twisted
from patients import apart
from slicer_rig import desktop
from slicer_rig.nodes import add, model_node
from surrogate_ssm import InputError
from surrogate_ssm.geometry.regions import Box
from surrogate_ssm.io.meshes.files import read_mesh
from surrogate_ssm.io.regions import read_region, write_boxes
from SurrogateSSMLib.scene.nodes.surfaces import read_surface
from SurrogateSSMLib.scene.results.reconstructed import read_box
from toy_shapes import motion


def named(scene, name):
    return scene.GetFirstNodeByName(name)


@pytest.mark.usefixtures("_no_child")
def test_fragments_with_a_bite_end_as_a_file_to_print(
    opened, user, scene, new_femur, tmp_path, reopen
):
    bone = bitten(new_femur.mesh, new_femur.landmarks["SFH"], 15)
    upper, lower, turn = twisted(bone, np.array([0, 0, 1.0]), bone.centre[2], 20)
    pieces = model_node(upper, "upper"), model_node(lower, "lower")
    step = user.within("Reconstruct a damaged bone")
    step.choose("Pieces", *pieces)
    step.click("Reconstruct")
    user.wait(lambda: not desktop.busy())
    assert step.sees("Piece 2 goes back by")
    step.choose("Or ROIs", suggested := named(scene, "SSM suggested 1"))
    step.click("Reconstruct")
    user.wait(lambda: not desktop.busy())
    assert suggested.GetScene() is not None
    assert step.sees("are missing")
    pieces[1].SetAndObserveTransformNodeID(named(scene, "SSM put back lower").GetID())
    assert np.abs(read_surface(pieces[1]).vertices - turn.inverse()(lower.vertices)).max() < 6
    opened.exportShape(opened.getShapes()[0], tmp_path / "bone.stl")
    assert is_printable(made := read_mesh(tmp_path / "bone.stl"))
    assert apart(made, new_femur.mesh) < 1
    with pytest.raises(InputError, match="own result is no evidence"):
        opened.fitJob(surface=opened.getReconstructed().solidNode)
    reopen()
    user.wait()
    assert step.sees("are missing")
    opened.newPatient()
    user.wait()
    assert not step.sees("are missing")


def test_one_piece_needs_no_list_and_a_name_is_no_piece(opened, new_femur):
    job = opened.reconstructJob(model_node(new_femur.mesh, "bone"))
    job.folder.discard()
    assert [each.origin for each in job.request.keywords["surface"]] == ["bone"]
    with pytest.raises(InputError, match="a node"):
        opened.reconstructJob(["bone"])


@pytest.mark.parametrize("system", [0, 1])
def test_slicer_and_the_command_agree_on_a_turned_roi(tmp_path, system):
    ours = Box(motion(3), np.array([10.0, 20, 40]))
    write_boxes(tmp_path / "ours.mrk.json", {"R": ours})
    node = add("MarkupsROI")
    storage = scene_storage(node, tmp_path / "ours.mrk.json")
    assert storage.ReadData(node)
    assert_allclose(read_box(node).frame.matrix, ours.frame.matrix, atol=1e-6)
    storage.SetFileName(str(tmp_path / "theirs.mrk.json"))
    storage.SetCoordinateSystem(system)
    assert storage.WriteData(node)
    points = ours.frame(np.random.default_rng(0).uniform(-20, 20, (200, 3)))
    assert read_region(tmp_path / "theirs.mrk.json")(points).tolist() == ours(points).tolist()


def scene_storage(node, path):
    node.AddDefaultStorageNode(str(path))
    node.GetStorageNode().SetFileName(str(path))
    return node.GetStorageNode()
