"""The Patient tab's further tools."""

from contextlib import contextmanager

import numpy as np
import slicer

import surrogate_ssm
from cycles import breathing_model, frames
from damage import bitten, twisted
from desktop_scenario.common import assert_clear_slices, fit_patient, open_model, show_ct
from patients import apart
from slicer_rig.nodes import add, model_node
from surrogate_ssm.io.meshes.files import read_mesh
from SurrogateSSMLib.scene.nodes.surfaces import read_surface
from toy_organs import organ_models
from toy_organs import person as toy_person


@contextmanager
def tool(person, title):
    with person.within("More tools"), person.within(title):
        yield


def exports(person, data):
    fit_patient(person, data)
    files = {"Table": "table.csv", "Transform": "transform.h5", "Shape": "shape.stl"}
    with tool(person, "Export"):
        for button, name in files.items():
            person.click(button, data.folder / name)
            assert person.sees(f"Wrote {data.folder / name}")
    assert "femur_length" in (data.folder / "table.csv").read_text("utf-8-sig")
    assert slicer.util.loadTransform(str(data.folder / "transform.h5"))
    assert apart(read_mesh(data.folder / "shape.stl"), data.patient.mesh) < 1


def samples_and_a_sweep(person, data):
    open_model(person, data.model_file)
    show_ct(person, data.ct)
    with tool(person, "Other shapes that the values allow"):
        person.choose("Method", "Gaussian")
        person.type("Remaining mode", "2")
        person.click("Draw samples")
        assert (person.logic.getShown().mode, person.logic.getShown().samples) == (1, 5)
        assert_clear_slices()
    with tool(person, "Sweep a value"):
        person.choose("Sweep", "Femur length")
        person.click("Make a sequence")
    toolbar, browser = slicer.modules.sequences.toolBar(), person.logic.getBrowser()
    assert toolbar.visible
    assert toolbar.activeBrowserNode() is browser
    person.slide_to_the_end("Frame")
    assert browser.GetSelectedItemNumber() == browser.GetNumberOfItems() - 1
    assert_clear_slices()
    person.click("Remove the sequence")
    assert not toolbar.visible


def measuring_and_completing(person, data):
    open_model(person, data.model_file)
    bone = data.patient.mesh
    model_node(bone, "whole")
    model_node(bone.subset((bone.vertices[bone.triangles, 2] > bone.centre[2]).all(axis=1)), "top")
    with tool(person, "Measure a segment or model"):
        person.choose("Shape", "whole")
        person.run("Measure")
    assert person.sees("Left side. The shape passed its checks.")
    with tool(person, "More inputs"):
        person.choose("Partial bone", "top")
    person.run("Find and fit")
    assert person.rows("Results")["Femur length"][-1] == "predicted"


def reconstructing(person, data):
    open_model(person, data.model_file)
    bone = bitten(data.patient.mesh, data.patient.landmarks["SFH"], 15)
    upper, lower, _ = twisted(bone, np.array([0, 0, 1.0]), bone.centre[2], 20)
    model_node(upper, "upper")
    model_node(lower, "lower")
    with tool(person, "Reconstruct a damaged bone"):
        person.choose("Pieces", "upper", "lower")
        person.run("Reconstruct")
        assert person.sees("Piece 2 goes back by")
    assert apart(read_surface(person.logic.getReconstructed().solidNode), data.patient.mesh) < 1.5


def one_organ_from_another(person, data):
    for name, model in organ_models(8).items():
        surrogate_ssm.save(model, data.folder / f"{name}.ssm")
    open_model(person, data.folder / "upper.ssm")
    person.open_tab("Model")
    with person.within("Add another organ"):
        person.type("This organ", "upper")
        person.run("Add its model", data.folder / "lower.ssm")
    person.open_tab("Patient")
    model_node((organs := toy_person(101))["upper"], "scan")
    with tool(person, "One organ from another"):
        person.choose("Its shape", "scan")
        person.run("Predict the others")
    assert apart(read_surface(person.logic.getPredicted().nodes["lower"]), organs["lower"]) < 0.3


def a_series_of_frames(person, data):
    surrogate_ssm.save(breathing_model(), file := data.folder / "breathing.ssm")
    open_model(person, file)
    sequence = add("Sequence", "breaths")
    for index, mesh in enumerate(frames(3)):
        sequence.SetDataNodeAtValue(model_node(mesh, "frame"), str(index))
    with tool(person, "Fit a series of frames"):
        person.choose("Sequence", "breaths")
        person.type("Phase of the first", "5")
        person.run("Fit the frames")
        assert person.sees("3 frames took")
    assert slicer.modules.sequences.toolBar().activeBrowserNode() is person.logic.getBrowser()
    person.click("Remove the sequence")


JOBS = (
    exports,
    samples_and_a_sweep,
    measuring_and_completing,
    reconstructing,
    one_organ_from_another,
    a_series_of_frames,
)
