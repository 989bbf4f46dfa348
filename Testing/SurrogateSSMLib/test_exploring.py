import numpy as np
import pytest
import slicer
from numpy.testing import assert_allclose

from slicer_rig.nodes import flip, model_node, point_list, put_under, ras_mesh, table_node
from surrogate_ssm import InputError
from surrogate_ssm.geometry.affine import MIRROR
from SurrogateSSM import SurrogateSSMLogic
from toy_shapes import motion, pebbles


def distances(shown):
    return slicer.util.arrayFromModelPointData(shown.originalNode, "distance_mm")


@pytest.fixture
def nodes():
    """The last is mirrored, and all lie differently."""
    meshes = [mesh.transformed(motion(seed)) for seed, mesh in enumerate(pebbles(5))]
    meshes[4] = meshes[4].transformed(MIRROR)
    return [*map(model_node, meshes, ["a_R", "b_R", "c_R", "d_R", "e_R"])]


@pytest.fixture
def built(nodes):
    put_under(nodes[4], motion(9).matrix)
    logic = SurrogateSSMLogic()
    table = table_node({"id": [*"abcde"], "site": [*"XYYZZ"], "age": [30, 45, 50, 62, 71]})
    logic.buildModel(nodes, table=table)
    return logic


def test_mode_weights_move_a_shape_of_their_own_whatever_is_given(logic, model, reopen, visible):
    logic.condition({"height": 190})
    logic.showMeasurements()
    logic.showSamples(2)[0].SetDisplayVisibility(False)
    before = visible()
    node = logic.setModeWeights([1])
    assert logic.setModeWeights(np.array([2, -1])) is node
    expected = model.shape(np.sqrt(model.variances[:2]) * [2, -1])
    assert_allclose(flip(ras_mesh(node).vertices), expected, atol=1e-3)
    reopen()
    assert visible() == {"SSM explored shape (synthetic)"}
    assert logic.getModeWeights() == [2, -1] + [0] * (len(model.variances) - 2)
    logic.setModeWeights(None)
    assert (logic.getModeWeights(), visible()) == (None, before)
    logic.setModeWeights([1])
    logic.condition({"height": 160})
    assert (logic.getModeWeights(), visible()) == (None, before)


@pytest.mark.parametrize("weights", [[np.nan], [0] * 50, "far", [[1]]])
def test_bad_weights_change_nothing(logic, weights, visible):
    with pytest.raises(InputError, match="Give up to"):
        logic.setModeWeights(weights)
    assert visible() == {"SSM mean (synthetic)"}


def test_the_plot_is_reused_and_follows_the_model(built, reopen):
    assert built.showVariancePlot() is built.showVariancePlot()
    model = built.leaveOut("a_R")
    reopen()
    (chart,) = slicer.util.getNodesByClass("vtkMRMLPlotChartNode")
    bars, line = (
        slicer.util.arrayFromTableColumn(series.GetTableNode(), series.GetYColumnName())
        for series in map(chart.GetNthPlotSeriesNode, range(chart.GetNumberOfPlotSeriesNodes()))
    )
    assert_allclose(bars, 100 * model.variances / model.space.pca.total_variance, rtol=1e-4)
    assert line[-1] == pytest.approx(100, abs=0.1)


def test_a_training_shape_lies_on_its_fit_after_renaming_and_reopening(
    built, nodes, reopen, visible
):
    time = nodes[4].GetMTime()
    assert distances(built.showTrainingShape("e_R")).max() < 1e-3
    assert nodes[4].GetMTime() == time
    assert "SSM mean" not in visible()
    nodes[4].SetName("renamed")
    reopen()
    assert built.getShownTrainingShape() == "e_R"
    slicer.util.arrayFromModelPoints(slicer.util.getNode("renamed"))[:] += [0, 0, 500]
    assert distances(built.showTrainingShape("e_R")).min() > 300
    slicer.mrmlScene.RemoveNode(slicer.util.getNode("renamed"))
    shown = built.showTrainingShape("e_R")
    assert (shown.originalNode, "not at hand" in shown.note) == (None, True)
    built.showTrainingShape(None)
    assert {name for name in visible() if name.startswith("SSM")} == {"SSM mean"}


def test_a_new_model_leaves_nothing_of_the_old(scene, built, visible):
    model, count = built.getModel(), scene.GetNumberOfNodes()
    built.showVariancePlot()
    built.showTrainingShape("a_R", withMean=True)
    built.setModel(model)
    assert (scene.GetNumberOfNodes(), visible()) == (count, {"SSM mean"})
    assert built.getParameterNode().GetNodeReference("Origin0") is None
    with pytest.raises(InputError, match="not at hand"):
        built.refitJob("a_R")


def test_leaving_out_keeps_the_entries_that_still_apply(built, visible):
    built.condition({"site": "X", "age": 40})
    built.showTrainingShape("a_R")
    built.leaveOut("a_R")
    assert [row.id for row in built.getQuality()] == ["b_R", "c_R", "d_R", "e_R"]
    assert built.getDistribution().given == {"age": 40}
    assert (built.getShownTrainingShape(), visible()) == (None, {"SSM mean"})
    assert distances(built.showTrainingShape("e_R")).max() < 1e-3


def test_a_refit_settles_a_side_and_keeps_what_was_added_meanwhile(built):
    assert [len(row.warnings) for row in built.getQuality()] == [0, 0, 0, 0, 1]
    job, stale = built.refitJob("e_R", side="left"), built.refitJob("e_R")
    model = built.getModel()
    built._controllers["ModelController"].amend(
        model.with_landmarks({"top": model.mean_shape()[0]})
    )
    assert job.run().landmarks.names == ("top",)
    assert (built.getQuality()[4].mirrored, built.getQuality()[4].warnings) == (True, ())
    built.leaveOut("a_R")
    with pytest.raises(InputError, match="model changed"):
        stale.run_here()


def test_points_pair_with_points_on_the_mean_that_is_shown_beside(built):
    shown, spots = built.showTrainingShape("e_R", withMean=True), [0, 60, 61, 119]
    truth, mean = (ras_mesh(node).vertices for node in (shown.originalNode, shown.meanNode))
    assert mean[:, 0].max() < truth[:, 0].min()
    points, on_mean = (
        point_list({f"{name}-{at}": flip(shape[at]) for at in spots})
        for name, shape in (("F", truth), ("G", mean))
    )
    built.refitJob("e_R", points=points, meanPoints=on_mean).run_here()
    assert built.getQuality()[4].surfaceError > 0
    assert np.linalg.norm(ras_mesh(shown.fittedNode).vertices - truth, axis=1).mean() < 3


def test_an_opened_model_is_refitted_to_an_original_that_is_given(logic, femurs, clicks):
    femur = femurs[1]
    assert logic.showTrainingShape(femur.id).originalNode is None
    node = model_node(femur.mesh, "any name")
    logic.refitJob(femur.id, points=clicks(femur), original=node).run_here()
    assert logic.getQuality()[1].mirrored
    assert distances(logic.showTrainingShape(femur.id)).mean() < 1
