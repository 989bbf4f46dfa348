"""What a saved scene holds of the training set, and of a scene that it was merged with."""

import json
import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import slicer
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOLegacy import vtkPolyDataReader

import surrogate_ssm
from slicer_rig.nodes import add
from surrogate_ssm import InputError
from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.io.meshes.files import write_mesh
from surrogate_ssm.io.tables.files import write_table
from surrogate_ssm.learning.revision import without
from surrogate_ssm.model.diagnostics import noted
from SurrogateSSM import SurrogateSSMLogic
from toy_shapes import pebbles

PLANTED = "Quixote"
IDS = [f"{PLANTED}{letter}" for letter in "abcdef"]


def saved(scene, path):
    """The names and contents of all files in the scene, and the models among them."""
    assert scene.WriteToMRB(str(path))
    everything, models = b"", 0
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            everything += name.encode() + (content := archive.read(name))
            if b"SurrogateSSM.File" in content:
                models += 1
                reader = vtkPolyDataReader()
                reader.SetFileName(archive.extract(name, path.parent / "unpacked"))
                reader.Update()
                array = reader.GetOutput().GetFieldData().GetArray("SurrogateSSM.File")
                with zipfile.ZipFile(BytesIO(vtk_to_numpy(array).tobytes())) as model:
                    everything += b"".join(map(model.read, model.namelist()))
    return everything, models


def leaks(scene, tmp_path):
    return PLANTED.lower().encode() in saved(scene, tmp_path / "searched.mrb")[0].lower()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for name, mesh in zip(IDS, pebbles(6), strict=True):
        write_mesh(folder / "shapes" / f"{name}.ply", mesh)
    write_table(folder / "table.csv", ["id", "age"], zip(IDS, range(30, 90, 10), strict=True))
    return folder


@pytest.fixture(scope="module")
def named(study):
    """With the planted ID in a warning too."""
    model = surrogate_ssm.build(study / "shapes", table=study / "table.csv")
    return noted(model, Diagnostic("shapes_left_out", f"{PLANTED}z was left out."))


@pytest.fixture
def file(named, tmp_path):
    surrogate_ssm.save(named, path := tmp_path / "modèle; 100% & more.ssm")
    return path


def ids(logic):
    return [row.id for row in logic.getQuality()]


def test_the_ids_come_from_the_file_also_after_a_revision(scene, file, tmp_path, reopen):
    logic = SurrogateSSMLogic()
    logic.loadModel(file)
    revised = logic.leaveOut(IDS[1])
    logic.showTrainingShape(IDS[3])
    logic.askForRefitPoints()
    assert not leaks(scene, tmp_path)
    reopen()
    logic = SurrogateSSMLogic()
    assert logic.getModel().training.records == revised.training.records
    assert f"{PLANTED}z was left out." in logic.getModel().warnings
    assert logic.getShownTrainingShape() == IDS[3]


def test_without_the_file_the_numbers_are_the_same(scene, named, file, tmp_path, reopen):
    SurrogateSSMLogic().loadModel(file)
    expected = SurrogateSSMLogic().condition({"age": 52})
    moved = file.rename(tmp_path / "moved.ssm")
    surrogate_ssm.save(without(named, IDS[:1]), file)
    reopen()
    logic = SurrogateSSMLogic()
    assert (logic.getIDsPlace(), ids(logic)[:2]) == ("missing", ["shape 1", "shape 2"])
    assert np.array_equal(logic.getDistribution().mean_shape(), expected.mean_shape())
    assert np.array_equal(logic.getDistribution().variances, expected.variances)
    with pytest.raises(InputError, match="paired by their IDs"):
        logic.addPartJob(moved, "other", ownName="own")
    with pytest.raises(InputError, match="does not hold this model's training shapes"):
        logic.findModelFile(file)
    logic.leaveOut("shape 1")
    logic.saveModel(tmp_path / "numbered.ssm")
    logic.findModelFile(moved)
    assert (ids(logic), logic.getDistribution().given) == (IDS[1:], {"age": 52})
    assert not leaks(scene, tmp_path)


@pytest.mark.parametrize("method", ["saveModel", "exportModel"])
def test_a_built_model_keeps_its_ids_until_it_is_saved(scene, study, tmp_path, method):
    logic = SurrogateSSMLogic()
    logic.buildModel(study / "shapes", table=study / "table.csv")
    logic.showTrainingShape(IDS[0])
    logic.exportModel(tmp_path / "shared.ssm", share=True)
    assert (logic.getIDsPlace(), leaks(scene, tmp_path)) == ("scene", True)
    getattr(logic, method)(tmp_path / "own.ssm")
    assert logic.showTrainingShape(IDS[0]).originalNode is not None
    assert (logic.getIDsPlace(), leaks(scene, tmp_path)) == ("file", False)


def test_the_scene_takes_the_ids_back_if_their_file_is_given_up(file, reopen):
    SurrogateSSMLogic().loadModel(file)
    SurrogateSSMLogic().exportModel(file, share=True)
    reopen()
    assert ids(SurrogateSSMLogic()) == IDS


def test_the_released_scene_opens_whole_and_can_shed_its_ids(scene, tmp_path):
    folder = Path(__file__).parents[1] / "released" / "3ce61f4"
    expected = json.loads((folder / "expected.json").read_bytes())["scene.mrb"]
    assert scene.ReadFromMRB(str(folder / "scene.mrb"), True)
    logic = SurrogateSSMLogic()
    fit, given = logic.getFit(), logic.getDistribution().given
    assert expected == {
        "given": {**given, "height": float(given["height"])},
        "side": fit.side,
        "trusted": fit.trusted,
        "measurements": fit.measurements,
        "segments": len(fit.segments),
    }
    logic.exportReport(tmp_path / "report.html")
    first = ids(logic)[0].encode()
    assert first in saved(scene, tmp_path / "before.mrb")[0]
    logic.saveModel(tmp_path / "own.ssm")
    assert first not in saved(scene, tmp_path / "after.mrb")[0]
    with pytest.raises(InputError, match="holds no intervals"):
        logic.measure(fit.segments[0].segmentationNode)


def test_an_added_scene_leaves_one_model(scene, logic, named, tmp_path):
    logic.condition({"height": 170})
    assert scene.WriteToMRB(added := str(tmp_path / "added.mrb"))
    logic.setModel(named)
    logic.showTrainingShape(IDS[0])
    assert scene.ReadFromMRB(added, False)
    everything, models = saved(scene, tmp_path / "merged.mrb")
    assert (models, PLANTED.encode() in everything) == (1, False)
    assert logic.getDistribution().given == {"height": 170}
    assert [*slicer.util.getNodesByClass("vtkMRMLModelNode")][1:] == logic.getShapes()
    (notice,) = logic.getNotices()
    rescued = surrogate_ssm.load(notice.partition("kept as ")[2].rstrip("."))
    assert rescued.training.records == named.training.records


def test_an_unsaved_model_that_cannot_be_written_stays(scene, logic, named, tmp_path, monkeypatch):
    added = str(tmp_path / "added.mrb")
    assert scene.WriteToMRB(added)
    monkeypatch.setenv("XDG_CACHE_HOME", added)  # a file, in which no folder can be made
    logic.setModel(named)
    assert scene.ReadFromMRB(added, False)
    assert "stays hidden in this scene" in logic.getNotices()[0]
    assert saved(scene, tmp_path / "merged.mrb")[1] == 2


def test_a_model_that_has_a_file_is_replaced_without_a_copy(scene, logic, file, tmp_path):
    assert scene.WriteToMRB(added := str(tmp_path / "added.mrb"))
    logic.loadModel(file)
    assert scene.ReadFromMRB(added, False)
    assert (logic.getModel().synthetic, logic.getNotices()) == (True, [])


def test_an_added_scene_without_a_model_changes_nothing(scene, model, tmp_path):
    logic = SurrogateSSMLogic()
    logic.getParameterNode()
    add("Text", "remarks").SetText("of the added scene")
    assert scene.WriteToMRB(added := str(tmp_path / "added.mrb"))
    scene.Clear()
    logic.setModel(model)
    logic.condition({"height": 170})
    mean = logic.showMean()
    assert scene.ReadFromMRB(added, False)
    assert slicer.util.getNode("remarks")
    assert (logic.getModel(), logic.showMean()) == (model, mean)
    assert logic.getDistribution().given == {"height": 170}
