"""Adding patients to a study, and stepping through it."""

import csv

import numpy as np
import pytest
import slicer

from slicer_rig.nodes import add, flip, model_node
from surrogate_ssm import InputError, read_study
from surrogate_ssm.io.images.files import write_volume
from SurrogateSSMLib.scene.nodes.markups import read_lists
from toy_shapes import model_of, pebbles

pytestmark = pytest.mark.usefixtures("_no_child")


def loaded(image, path):
    write_volume(path, image)
    node = add("ScalarVolume", path.stem)
    node.AddDefaultStorageNode(str(path))
    node.GetStorageNode().SetFileName(str(path))
    assert node.GetStorageNode().ReadData(node)
    return node


def table_of(folder):
    rows = csv.DictReader((folder / "measurements.csv").read_text("utf-8-sig").splitlines())
    return {row["id"]: row for row in rows}


def test_a_study_is_run_added_to_stepped_through_and_corrected(
    opened, user, scans, clicks, tmp_path
):
    out, (femur, image) = tmp_path / "study", scans["left"]
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans" / "broken.nrrd").write_text("no image")
    user.browse("Study folder", out)
    user.browse("Folder of scans", tmp_path / "scans")
    user.click("Run the study")
    assert user.rows("Worklist") == [["broken", "", "failed"]]

    opened.condition({"height": 170})
    opened.setFitInputs(volume=loaded(image, tmp_path / "ct.nrrd"), points=clicks(femur))
    (first,) = opened.findOrFitJob().run_here()
    first_points = read_lists(opened.getFitInputs().pointLists)
    user.click("Add to a study")
    user.type("Patient ID", "Anna")
    user.click("Add this patient")
    length = first.measurements["femur_length"]
    assert float(table_of(out)["Anna"]["femur_length"]) == pytest.approx(length, abs=0.01)
    user.type("Patient ID", "anna")
    user.answer(False)
    user.click("Add this patient")
    assert "has anna already" in user.dialogs[-1].text

    user.answer(True)
    user.click("Next")
    assert opened.getCase().id == "broken"
    assert (opened.getResult(), opened.getDistribution().given) == (None, {})
    assert (opened.getFitInputs().volume, user.widget("Patient ID").text) == (None, "")
    user.click("Next")
    assert user.sees("Left side. The fit passed its checks.")
    assert opened.getFit().measurements == pytest.approx(first.measurements)
    assert np.array_equal(slicer.util.arrayFromVolume(opened.getFitInputs().volume), image.voxels)
    assert user.widget("height").text == "170"
    assert not user.sees("have changed since")
    assert not user.sees("Save to the study")

    user.click("Correct")
    user.click_in_view(flip(femur.landmarks["DMC"] - [0, 0, 2]))
    user.click("Fit with the points")
    user.answer(False)
    user.click("Previous")
    assert "not saved" in user.dialogs[-1].text
    user.click("Save to the study")
    corrected = opened.getFit().measurements["femur_length"]
    assert corrected > length + 0.1
    assert float(table_of(out)["Anna"]["femur_length"]) == pytest.approx(corrected, abs=0.01)
    user.click("Previous")
    assert not slicer.util.getNodes("*Anna*")
    user.click("Next")
    assert len(read_lists(opened.getFitInputs().pointLists)) == len(first_points) + 1
    user.click("Correct")
    user.click_in_view(flip(femur.landmarks["DLC"]))
    assert len(read_lists(opened.getFitInputs().pointLists)) == len(first_points) + 2
    assert user.urls == []


def test_a_measured_shape_is_a_row_too_and_another_model_is_refused(opened, small_femurs, tmp_path):
    measured = opened.measure(model_node(small_femurs[0].mesh, "bone"))
    opened.addToStudyJob(tmp_path, "Ben").run_here()
    (row,) = read_study(tmp_path).cases
    assert (row.side, row.status) == (measured.side, measured.status)
    opened.openStudy(tmp_path)
    opened.caseJob("Ben").run_here()
    assert opened.getResult().measurements == pytest.approx(measured.measurements)
    assert not opened.hasUnsavedResults()
    opened.newPatient()
    with pytest.raises(InputError, match="No case of a study is open"):
        opened.addToStudyJob()
    opened.setModel(model_of(pebbles(3)))
    with pytest.raises(InputError, match="another model"):
        opened.openStudy(tmp_path)


def test_a_fit_from_a_saved_scene_takes_its_values_into_the_study(
    opened, small_femurs, clicks, reopen, tmp_path
):
    opened.condition({"height": 170})
    opened.setFitInputs(points=clicks(small_femurs[0]))
    opened.findOrFitJob().run_here()
    reopen()
    (row,) = opened.addToStudyJob(tmp_path / "study", "Cleo").run_here().cases
    assert row.given == {"height": 170}
