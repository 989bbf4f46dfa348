"""A shape that the module made keeps its status and verdict, or is refused."""

import pytest
import slicer

import surrogate_ssm
from slicer_rig.nodes import add, clone, model_node, put_under, segmentation_node, volume_node
from surrogate_ssm import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.masks.labelmap import rasterise
from surrogate_ssm.io.images.files import write_volume
from surrogate_ssm.io.stamps import Stamp, write_labels
from SurrogateSSM import SurrogateSSMLogic


@pytest.fixture
def logic(small_femur_model):
    logic = SurrogateSSMLogic()
    logic.setModel(small_femur_model)
    return logic


def verdict(result):
    intervals = {name: tuple(ends) for name, ends in result.intervals95.items()}
    return result.trusted, result.status, result.measurements, intervals


def test_a_copy_of_a_fit_measures_as_the_fit_did(logic, new_femur, clicks, tmp_path, reopen):
    fit = logic.fit(points=clicks(new_femur))
    assert "predicted" in fit.status.values()
    logic.exportShape(fit.surfaceNode, file := tmp_path / "shape.ply")
    loaded = slicer.modules.models.logic().AddModel(str(file))
    assert verdict(logic.measure(loaded)) == verdict(fit)
    clone(fit.surfaceNode).SetName("copy")
    reopen()
    copy = slicer.util.getNode("copy")
    assert verdict(logic.measure(copy)) == verdict(fit)
    with pytest.raises(InputError, match=r"^copy is a shape that SurrogateSSM .* no evidence"):
        logic.fit(surface=copy)
    put_under(copy, Affine(1.1 * Affine().linear).matrix)
    with pytest.raises(InputError, match=r"^copy is a shape that .* It was changed"):
        logic.measure(copy)


def test_a_mean_or_a_sample_is_no_patient(logic):
    for node in (logic.showMean(), clone(logic.showSamples(1)[0])):
        with pytest.raises(InputError, match="wholly or partly predicted"):
            logic.measure(node)


def test_a_sample_is_left_out_of_a_build_unless_it_is_kept(logic, small_femurs):
    nodes = [model_node(each.mesh, each.id) for each in small_femurs[:3]]
    nodes += logic.showSamples(1)
    for keep, left_out in {(): ["SSM sample 1"], "all": []}.items():
        matches = logic.checkJob(nodes, keep=keep).run_here()["matches"]
        assert [each["id"] for each in matches if each["use"] == "left out"] == left_out


def test_a_fits_segment_keeps_its_verdict_until_it_is_edited(logic, scans, clicks, reopen):
    femur, image = scans["left"]
    slicer.util.arrayFromVolume(blank := volume_node(image))[:] = 0
    fit = logic.fit(points=clicks(femur), volumes=blank)
    reopen()
    node, segment, _ = logic.getFit().segments[0]
    node.GetSegmentation().GetSegment(segment).SetName("femur")
    assert not fit.trusted
    assert verdict(logic.measure(node)) == verdict(fit)
    logic.clearResults()
    with pytest.raises(InputError, match=r"^'femur' of .* was not trusted"):
        logic.measure(node)
    voxels = slicer.util.arrayFromSegmentInternalBinaryLabelmap(node, segment)
    voxels[: len(voxels) // 2] = 0
    assert logic.measure(node).status["head_diameter"] == "observed"


def test_a_label_map_that_a_fit_wrote_is_refused(logic, scans, tmp_path):
    femur, image = scans["left"]
    stamp = Stamp("fitted", trusted=False, synthetic=False)
    write_labels(file := tmp_path / "labels.nrrd", rasterise(femur.mesh, image), stamp)
    node, storage = add("Segmentation", "labels"), add("SegmentationStorage")
    storage.SetFileName(str(file))
    node.SetAndObserveStorageNodeID(storage.GetID())
    assert storage.ReadData(node)
    with pytest.raises(InputError, match="was not trusted"):
        logic.measure(node)


def test_a_segment_measures_as_its_label_map_does(logic, scans, tmp_path):
    femur, image = scans["left"]
    write_volume(
        file := tmp_path / "mask.nrrd", mask := rasterise(femur.mesh, image), compress=False
    )
    (expected,) = surrogate_ssm.measure(logic.getModel(), file)
    found = logic.measureJob(segmentation_node(mask, "mask", ["femur"])).run_here()
    for name, ends in expected.intervals95.items():
        assert found.intervals95[name] == pytest.approx(ends, rel=1e-3, abs=0.1)


def test_a_name_of_the_other_side_is_a_reason_for_distrust(logic, new_femur):
    (reason,) = logic.measure(model_node(new_femur.mesh, "p01_R")).reasons
    assert reason.startswith("p01_R is named as a right one")


def test_the_report_shows_the_slices_while_the_image_stays(logic, scans, clicks, tmp_path, reopen):
    femur, image = scans["left"]
    logic.fit(points=clicks(femur), volumes=volume_node(image))
    reopen()
    logic.exportReport(report := tmp_path / "report.html")
    assert "coronal" in report.read_text("utf-8").lower()
    put_under(slicer.util.getNode("CT"), Affine(translation=image.spacing).matrix)
    logic.exportReport(report)
    assert "coronal" not in report.read_text("utf-8").lower()
