import json

import numpy as np
import pytest
import slicer

import surrogate_ssm
from slicer_rig.nodes import ras_mesh
from surrogate_ssm import InputError
from SurrogateSSM import SurrogateSSMLogic


def test_a_model_file_goes_through_the_scene_unchanged(model, tmp_path, reopen):
    surrogate_ssm.save(model, tmp_path / "in.ssm")
    SurrogateSSMLogic().loadModel(tmp_path / "in.ssm")
    reopen()
    reopen()
    SurrogateSSMLogic().saveModel(tmp_path / "out.ssm")
    assert (tmp_path / "out.ssm").read_bytes() == (tmp_path / "in.ssm").read_bytes()


def test_a_reopened_scene_goes_on_where_it_was(logic, scene, patient, clicks, reopen):
    logic.place(clicks(patient))
    logic.condition({"height": 185}, "kde", bandwidth=0.4)
    expected = [ras_mesh(n).vertices for n in (logic.showMean(), *logic.showSamples(2, seed=3))]
    logic.condition({"height": 160, "sex": "F"}, "kde", bandwidth=np.float32(0.5))
    scale = logic.showMean().GetDisplayNode().GetScalarRange()
    reopen()

    logic, count = SurrogateSSMLogic(), scene.GetNumberOfNodes()
    known = logic.getDistribution()
    assert (known.given, known.method, known.bandwidth) == ({"height": 160, "sex": "F"}, "kde", 0.5)
    logic.condition({"height": 185}, "kde", bandwidth=0.4)
    for name, vertices in zip(("mean", "sample 1", "sample 2"), expected, strict=True):
        node = slicer.util.getNode(f"SSM {name} (synthetic)")
        assert np.allclose(ras_mesh(node).vertices, vertices)
    display = logic.showMean().GetDisplayNode()
    assert display.GetScalarRange() == pytest.approx(scale, rel=1e-4)
    assert display.GetColorNode().GetColorTransferFunction().GetSize() == 5
    assert scene.GetNumberOfNodes() == count

    hierarchy = scene.GetSubjectHierarchyNode()
    items = map(hierarchy.GetItemByDataNode, (logic.showMean(), *logic.showMode(0)))
    assert len({*map(hierarchy.GetItemParent, items)}) == 1


def test_a_closed_scene_leaves_nothing_behind(logic, model, scene, patient, clicks):
    unplaced = ras_mesh(logic.showMean()).vertices
    logic.place(clicks(patient))
    logic.condition({"height": 185})
    scene.Clear()
    assert logic.getModel() is None
    assert logic.getParameterNode().GetParameterCount() == 0
    logic.setModel(model)
    assert logic.getDistribution().given == {}
    assert np.array_equal(ras_mesh(logic.showMean()).vertices, unplaced)


@pytest.mark.parametrize(
    ("stored", "message"),
    [('{"version": 99}', "newer SurrogateSSM"), ('{"version": 1}', "damaged"), ("[", "damaged")],
)
def test_unreadable_entries_are_refused_until_a_model_is_set(logic, model, stored, message):
    logic.getParameterNode().SetParameter("State", stored)
    with pytest.raises(InputError, match=message):
        logic.showMean()
    logic.setModel(model)
    assert logic.getDistribution().given == {}


@pytest.mark.parametrize(
    "damage", [lambda data: data.Initialize(), lambda data: data.GetArray(0).SetValue(500, 255)]
)
def test_a_damaged_stored_model_is_noticed(logic, damage):
    damage(logic.getParameterNode().GetNodeReference("StoredModel").GetMesh().GetFieldData())
    with pytest.raises(InputError, match="damaged or was not saved"):
        SurrogateSSMLogic().getModel()


def test_a_saved_fit_that_is_not_trusted_has_nothing_observed(logic, patient, clicks):
    logic.fit(points=clicks(patient))
    parameters = logic.getParameterNode()
    stored = json.loads(parameters.GetParameter("LastFit"))
    stored |= {"reasons": ["It missed."], "status": dict.fromkeys(stored["status"], "observed")}
    parameters.SetParameter("LastFit", json.dumps(stored))
    assert {row.status for row in logic.getFit().rows} == {"untrusted"}


def test_entries_of_the_first_version_are_read(logic):
    logic.condition({"femur_length": 450})
    parameters = logic.getParameterNode()
    stored = json.loads(parameters.GetParameter("State")) | {"version": 1}
    del stored["errors"], stored["exact"]
    parameters.SetParameter("State", json.dumps(stored))
    assert logic.getDistribution().given == {"femur_length": 450}
