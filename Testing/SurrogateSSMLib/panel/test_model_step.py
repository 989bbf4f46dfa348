"""Opening, building, judging and exploring a model."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import slicer

from slicer_rig import desktop
from slicer_rig.nodes import add, flip, model_node, ras_mesh, table_node
from surrogate_ssm.io.meshes.files import write_mesh


def node_ids(scene):
    return {node.GetID() for node in scene.GetNodes()}


def visible(logic):
    return [node.GetName() for node in logic.getShapes() if node.GetDisplayNode().GetVisibility()]


@pytest.fixture
def folder(small_femurs, tmp_path):
    for femur in small_femurs[:4]:
        write_mesh(tmp_path / "fémurs 1" / f"{femur.id}.ply", femur.mesh)
    return tmp_path / "fémurs 1"


def test_without_a_model_the_panel_says_how_to_get_one(user):
    assert user.sees("Try the example")
    assert not user.sees("Find and fit")
    build = user.within("Build a model")
    assert not build.widget("Build").enabled
    assert build.sees("Choose a folder of shapes, or nodes.")


@pytest.mark.parametrize("how", ["button", "drop"])
def test_an_opened_model_is_remembered(panel, user, small_femur_file, how, scene, tmp_path):
    small_femur_file = Path(shutil.copy(small_femur_file, tmp_path / "fémur.ssm"))
    if how == "drop":
        assert user.drop(small_femur_file).GetName() == "SSM mean"
    else:
        user.answer(small_femur_file)
        user.within("Model").click("Open a model")
    assert user.within("Model").sees("12 shapes of 12 people")
    assert visible(panel.logic) == ["SSM mean"]
    scene.Clear()
    assert "fémur" in user.within("Patient").texts()
    small_femur_file.unlink()
    scene.Clear()
    assert user.sees("The last model could not be opened.")


def test_a_dropped_model_asks_before_it_replaces_anything(opened, user, small_femur_file):
    opened.define("reach", "distance", points=["SFH", "MEC"])
    opened.condition({"height": 170})
    user.answer(False)
    user.drop(small_femur_file)
    assert "Replace this model?" in user.dialogs[-1].text
    assert "reach" in opened.getRows()
    assert opened.getDistribution().given == {"height": 170}
    user.answer(True)
    user.drop(small_femur_file)
    assert "reach" not in opened.getRows()


def test_the_panel_says_where_the_ids_are(opened, user, tmp_path):
    assert user.sees("A saved scene would hold the IDs")
    ids = [row[0] for row in user.rows("Quality")]
    user.answer(file := tmp_path / "own.ssm")
    user.click("Save the model")
    assert not user.sees("A saved scene would hold the IDs")
    assert not user.within("Model").sees("Find its file")
    moved = file.rename(tmp_path / "moved.ssm")
    slicer.mrmlScene.WriteToMRB(scene := str(tmp_path / "patient.mrb"))
    slicer.mrmlScene.Clear()
    user.wait()
    slicer.mrmlScene.ReadFromMRB(scene, True)
    assert user.rows("Quality")[0][0] == "shape 01"
    user.answer(moved)
    user.click("Find its file")
    assert [row[0] for row in user.rows("Quality")] == ids


@pytest.mark.usefixtures("_no_child")
def test_a_copy_is_shown_as_left_out_and_can_be_kept(panel, user, folder, small_femurs):
    shutil.copy(folder / f"{small_femurs[0].id}.ply", folder / "the first again.ply")
    build = user.within("Build a model")
    build.browse("Folder of shapes", folder)
    build.type("Vertices", 500)
    build.click("Check")
    user.wait()
    assert [row[0] for row in build.rows("Matches") if row[-1] == "left out"] == ["the first again"]
    advice = "If it belongs, give 'Keep' = 'the first again'."
    assert build.sees(f"a copy of {small_femurs[0].id}. {advice}")
    build.type("Keep", "the first again")
    assert not build.sees("left out")
    build.click("Build")
    user.wait()
    assert user.sees("5 shapes of 4 people")


def test_the_model_is_brought_into_the_3d_view(panel, user, small_femur_file):
    camera = add("Camera").GetCamera()
    user.answer(small_femur_file)
    user.within("Model").click("Open a model")
    rays = ras_mesh(panel.logic.showMean()).vertices - camera.GetPosition()
    cosines = rays @ camera.GetDirectionOfProjection() / np.linalg.norm(rays, axis=1)
    assert 0.7 < np.degrees(np.arccos(cosines.min())) / (camera.GetViewAngle() / 2) < 1


def test_a_file_that_is_no_model_is_refused_and_loses_nothing(opened, user, tmp_path):
    (path := tmp_path / "notes.ssm").write_text("not a model")
    user.answer(path)
    user.answer(True)
    user.within("Model").click("Open a model")
    assert "notes.ssm" in user.take_error()
    user.answer(True)
    user.drop(path)
    assert "Traceback" not in user.take_error()
    assert user.sees("12 shapes")


def test_building_from_a_folder_then_mending_the_model(panel, user, folder, small_femurs):
    logic, ids, stages = panel.logic, [femur.id for femur in small_femurs[:4]], set()
    user.browse("Folder of shapes", folder)
    user.type("Vertices", 500)
    user.click("Build")
    assert not user.within("Model").widget("Try the example").enabled
    user.wait(lambda: stages.update(user.texts()) or not desktop.busy())
    assert {"Building the model", "Cancel", "50%"} <= stages
    assert [row[0] for row in user.rows("Quality")] == ids
    assert not user.sees("Cancel")

    user.click_row("Quality", ids[1])
    assert visible(logic) == [f"SSM fit to {ids[1]}", f"SSM original of {ids[1]}"]
    fitted, _original = (
        ras_mesh(n).vertices for n in logic.getShapes() if n.GetDisplayNode().GetVisibility()
    )
    spread = [np.argmin(fitted[:, 2]), np.argmax(fitted[:, 2]), np.argmax(fitted[:, 1])]
    user.click("Points on it")
    for vertex in spread:
        user.click_in_view(fitted[vertex])
    assert not user.widget("Refit").enabled
    assert user.sees("three on the mean")
    user.click("Points on the mean")
    for vertex in spread:
        user.click_in_view(ras_mesh(slicer.util.getNode("SSM mean to compare")).vertices[vertex])
    before = logic.getModel()
    user.click("Refit")
    user.wait()
    assert logic.getModel() is not before
    assert logic.getQuality()[1].surfaceError < 1

    mirrored = user.rows("Quality")[2][3]
    user.click_row("Quality", ids[2])
    assert not logic.getRefitPoints()
    user.choose("Its side", user.options("Its side")[1 if small_femurs[2].side == "right" else 2])
    user.click("Refit")
    user.wait()
    assert user.rows("Quality")[2][3] != mirrored

    user.answer(True)
    user.click("Leave out")
    assert [row[0] for row in user.rows("Quality")] == [ids[0], ids[1], ids[3]]
    assert visible(logic) == ["SSM mean"]


@pytest.mark.usefixtures("_no_child")
def test_building_from_nodes_and_a_table_node(panel, user, small_femurs):
    femurs = small_femurs[:4]
    nodes = [model_node(femur.mesh, femur.id) for femur in femurs]
    table = table_node({"id": [f.id for f in femurs], "height (cm)": [f.height for f in femurs]})
    user.choose("Or nodes", *nodes[:3])
    user.choose("Or table node", table)
    user.type("Vertices", 500)
    user.click("Build")
    user.wait()
    assert panel.logic.getRows()["height"].unit == "cm"
    assert user.sees("3 shapes")
    assert all(
        np.allclose(ras_mesh(n).vertices, flip(f.mesh.vertices), atol=1e-3)
        for n, f in zip(nodes, femurs, strict=True)
    )


@pytest.mark.parametrize("how", ["cancel", "close the scene"])
def test_work_that_is_ended_leaves_no_trace(opened, user, folder, scene, how, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(folder.parent))
    user.browse("Folder of shapes", folder)
    before, model = node_ids(scene), opened.getModel()
    user.answer(False)
    user.click("Build")
    assert desktop.busy() == []
    user.answer(True)
    user.click("Build")
    assert len(desktop.busy()) == 1
    (work,) = folder.parent.glob("SurrogateSSM-*")
    if how == "cancel":
        user.click("Cancel")
    else:
        scene.Clear()
    user.wait()
    assert not work.exists()
    assert user.widget("Build").enabled
    if how == "cancel":
        assert (node_ids(scene), opened.getModel()) == (before, model)
    else:
        assert opened.getModel() is None


def test_a_mistake_found_by_the_child_names_the_field_and_not_a_flag(user, folder):
    user.browse("Folder of shapes", folder)
    user.type("Vertices", 5)
    user.click("Build")
    user.wait()
    assert user.take_error().startswith("'Vertices' must be from")
    user.type("Labels", "femur")
    user.click("Build")
    assert "whole numbers" in user.take_error()


def test_a_child_that_dies_or_cannot_start_is_reported(user, folder, monkeypatch):
    user.browse("Folder of shapes", folder)
    user.click("Build")
    (process,) = desktop.busy()
    process.kill()
    user.wait()
    assert "stopped with status" in user.take_error()
    monkeypatch.setattr("sys.executable", str(folder / "absent"))
    user.click("Build")
    user.wait()
    assert user.take_error().startswith("Cannot start")
    assert user.widget("Build").enabled


def test_nothing_is_installed_without_asking(user, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("SurrogateSSMLib.panel.dialogs.find_spec", lambda _name: None)
    shutil.copy(__file__, table := tmp_path / "subjects.XLSX")
    user.browse("Folder of shapes", folder)
    user.browse("Table file", table)
    user.answer(False)
    user.click("Build")
    assert (user.installed, desktop.busy()) == ([], [])
    user.answer(True)
    user.click("Build")
    assert user.installed == ["openpyxl"]
    user.click("Cancel")


@pytest.mark.usefixtures("_no_child")
def test_the_public_femurs_come_only_after_their_licence(user, tmp_path):
    user.answer(False)
    user.within("Model").click("Download real femurs")
    assert "CC BY-NC-SA 4.0" in user.dialogs[-1].text
    assert desktop.busy() == []
    user.answer(tmp_path)
    user.answer(True)
    user.click("Build from downloaded files")
    user.wait()
    assert user.take_error().startswith(f"In {tmp_path}, Bones/z001.mat is missing")


def test_mode_sliders_and_the_variance_plot(opened, user):
    model = opened.getModel()
    user.slide("Mode 2", -2)
    explored = ras_mesh(slicer.util.getNode("SSM explored shape")).vertices
    assert model.project(flip(explored))[:2] / model.variances[:2] ** 0.5 == pytest.approx(
        [0, -2], abs=1e-3
    )
    layouts, manager = slicer.vtkMRMLLayoutNode, slicer.app.layoutManager()
    manager.setLayout(layouts.SlicerLayoutOneUp3DView)
    user.check("Variance plot")
    assert manager.layout == layouts.SlicerLayoutFourUpPlotView
    user.check("Variance plot", False)
    assert manager.layout == layouts.SlicerLayoutOneUp3DView
    user.check("Variance plot")
    user.click("Back to the mean")
    assert (user.widget("Mode 2").value, visible(opened)) == (0, ["SSM mean"])
    user.slide("Mode 1", 1)
    assert manager.layout == layouts.SlicerLayoutOneUp3DView
    user.check("Variance plot")
    user.within("Patient")
    assert (visible(opened), manager.layout) == (["SSM mean"], layouts.SlicerLayoutOneUp3DView)


@pytest.mark.usefixtures("_no_child")
def test_a_check_shows_the_match_until_the_inputs_change(panel, user, folder, small_femur_folder):
    build = user.within("Build a model")
    build.browse("Folder of shapes", folder)
    build.browse("Table file", small_femur_folder / "subjects.csv")
    build.click("Check")
    user.wait(lambda: not desktop.busy())
    assert user.sees("4 shapes of 4 people")
    assert ["synthetic02_L", "synthetic02", "Left", "line 3", ""] in build.rows("Matches")
    assert build.sees("match no shape")
    assert panel.logic.getModel() is None
    build.type("Table file", "other.csv")
    assert not user.sees("4 shapes of 4 people")


@pytest.mark.parametrize("name", ["model.h5", "model.ssm"])
def test_a_model_without_individuals_is_written_and_opened(opened, user, tmp_path, name):
    export = user.within("Save or share the model")
    export.choose("Content", "Without individuals, to share")
    user.answer(tmp_path / name)
    export.click("Save the model")
    assert b"synthetic0" not in (tmp_path / name).read_bytes()
    user.answer(tmp_path / name)
    user.answer(True)
    user.within("Model").click("Open a model")
    assert user.sees("An imported model" if name == "model.h5" else "12 shapes of 12 people")
    assert user.within("Training shapes").sees("does not hold its training shapes")
    assert user.within("Patient").sees("Find and fit")
