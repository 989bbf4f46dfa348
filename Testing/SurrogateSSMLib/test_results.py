from dataclasses import fields

import numpy as np
import pytest
import slicer
from slicer.util import arrayFromSegmentBinaryLabelmap, getNode

from slicer_rig.nodes import model_node, put_under, volume_node
from surrogate_ssm import InputError
from surrogate_ssm.geometry.affine import RAS_TO_LPS
from surrogate_ssm.geometry.vectors import length
from SurrogateSSM import SurrogateSSMLogic
from SurrogateSSMLib.scene.nodes.markups import read_points
from SurrogateSSMLib.scene.results.fitted import LastFit
from SurrogateSSMLib.scene.results.measured import LastMeasured
from toy_shapes import motion


def record(result, kind):
    return {each.name: getattr(result, each.name) for each in fields(kind)}


def assert_agree(first, second, kind):
    ours, theirs = record(first, kind), record(second, kind)
    for name in ("measurements", "shareSeen", "surfaceError", "plausibility"):
        assert ours.pop(name, 0) == pytest.approx(theirs.pop(name, 0), abs=0.05)
    ends = [[*each.pop("intervals95").values()] for each in (ours, theirs)]
    assert np.allclose(*ends, atol=0.3)
    assert ours == theirs


@pytest.fixture
def scan(logic, scans, clicks):
    """A left femur's CT and points, under one parent."""
    femur, image = scans["left"]
    ct, points = volume_node(image), clicks(femur)
    parent = put_under(ct, (RAS_TO_LPS @ motion(2) @ RAS_TO_LPS).matrix)
    points.SetAndObserveTransformNodeID(parent.GetID())
    return {"points": points, "volumes": ct}


def test_a_child_fits_as_this_process_does_and_an_edited_segment_is_measured(
    logic, scene, scan, scans, reopen, tmp_path
):
    femur, _ = scans["left"]
    logic.condition({"sex": femur.sex, "height": femur.height}, "kde", bandwidth=0.6)
    options = {"side": "left", "clickError": 3, "freeForm": False}
    count, job = scene.GetNumberOfNodes(), logic.fitJob(**scan, **options)
    assert scene.GetNumberOfNodes() == count
    theirs = job.run()
    (segment,) = theirs.segments
    voxels = slicer.util.arrayFromSegmentInternalBinaryLabelmap(*segment[:2])
    voxels[: len(voxels) // 2] = 0
    edited = arrayFromSegmentBinaryLabelmap(*segment)

    ours = logic.fit(**scan, **options)
    assert_agree(ours, theirs, LastFit)
    assert length(ours.mesh.vertices - theirs.mesh.vertices).max() < 0.1
    assert ours.evidence == [
        "CT",
        "4 points (Top of the head, Tip of the greater trochanter, Medial epicondyle and "
        "Lateral epicondyle)",
    ]
    assert ours.segments[0].segmentID != segment.segmentID
    assert np.array_equal(arrayFromSegmentBinaryLabelmap(*segment), edited)

    segment.segmentationNode.GetSegmentation().GetSegment(segment.segmentID).SetName("head & neck")
    segment.segmentationNode.SetName("Bones")
    measured = logic.measureJob(segment.segmentationNode, segment=segment.segmentID).run()
    assert [measured.status[n] for n in ("head_diameter", "MEC")] == ["observed", "predicted"]
    top = read_points(measured.landmarksNode)["SFH"]
    assert length(top - motion(2)(femur.landmarks["SFH"])) < 8
    assert "the-input" not in " ".join(measured.warnings)
    reopen()

    logic = SurrogateSSMLogic()
    fit = logic.getFit()
    assert record(fit, LastFit) == record(ours, LastFit)
    assert fit.mesh.vertices == pytest.approx(ours.mesh.vertices, abs=1e-3)
    assert [each[1:] for each in fit.segments] == [(ours.segments[0].segmentID, getNode("CT"))]
    assert record(logic.getResult(), LastMeasured) == record(measured, LastMeasured)
    logic.exportReport(tmp_path / "report.html")
    assert "head &amp; neck" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_result_is_the_latest_that_is_left(logic, scene, femurs, clicks):
    bone = model_node(logic.getModel().mean_mesh, "bone")
    logic.fit(points=clicks(femurs[0]))
    assert logic.measure(bone) == logic.getResult()
    fit = logic.fit(points=clicks(femurs[0]))
    assert fit == logic.getResult()
    scene.RemoveNode(fit.tableNode)
    assert logic.getFit().tableNode is None
    scene.RemoveNode(fit.surfaceNode)
    assert (logic.getFit(), logic.getResult().evidence) == (None, ["bone"])
    logic.setModel(logic.getModel())
    assert logic.getMeasured() is None
    assert not slicer.util.getNodes("SSM * of bone*")


@pytest.mark.parametrize(
    ("meanwhile", "message"),
    [
        (lambda _, points: points.SetNthControlPointPosition(0, 1, 2, 3), "'Points' was changed"),
        (lambda _, points: put_under(points, motion(1).matrix), "'Points' was changed"),
        (lambda _, points: slicer.mrmlScene.RemoveNode(points), "'Points' was deleted"),
        (lambda logic, _: logic.removeDefinition("anteversion"), "model was changed"),
        (lambda *_: slicer.mrmlScene.Clear(), "model was changed or closed"),
    ],
)
def test_a_result_is_dropped_if_its_inputs_changed(logic, femurs, clicks, meanwhile, message):
    job = logic.fitJob(points=(points := clicks(femurs[0])))
    meanwhile(logic, points)
    with pytest.raises(InputError, match=message):
        job.take({"reasons": [], "warnings": []})
    assert logic.getFit() is None


def test_a_message_names_the_node(logic, scan):
    scan["volumes"].SetSpacing(0, 0, 0)
    with pytest.raises(InputError, match="'CT'"):
        logic.fit(**scan)
