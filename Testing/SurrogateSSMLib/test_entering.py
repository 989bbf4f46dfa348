import numpy as np
import pytest
import slicer

from slicer_rig.nodes import add, put_under
from surrogate_ssm import InputError
from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSM import SurrogateSSMLogic


def markup(kind, *points):
    node = add(f"Markups{kind}", "Mine")
    for point in points:
        node.AddControlPoint(point)
    return node


def line(length):
    return markup("Line", [0, 0, 0], [0, 0, length])


def angle(degrees):
    turn = np.radians(degrees)
    return markup("Angle", [50, 0, 0], [0, 0, 0], [9 * np.cos(turn), 9 * np.sin(turn), 0])


def test_values_and_the_method_are_set_one_at_a_time(logic, model):
    logic.setValue("Height", "180 cm")
    logic.setValue("sex", "female")
    logic.setValue("femur_length", 440)
    logic.setMethod("kde", bandwidth=0.5)
    patient = logic.setValue("FEMUR_LENGTH", None)
    expected = model.condition({"sex": "F", "height": 180}, "kde", bandwidth=0.5)
    assert patient.given == expected.given
    assert np.array_equal(patient.mean_shape(), expected.mean_shape())
    assert logic.setMethod("auto").given == expected.given


def test_rows_hold_the_predictions_on_sliders_that_stay(logic, model):
    before = logic.getRows()
    summary = logic.setValue("height", 185).summary()["surrogates"]
    rows = logic.getRows()
    assert [*rows] == [*model.surrogates]
    assert (rows["height"].value, rows["height"].unit, rows["sex"].value) == (185, "cm", None)
    assert rows["femur_length"].predicted == summary["femur_length"]["mean"]
    assert [*rows["femur_length"].interval95] == summary["femur_length"]["interval95"]
    assert rows["sex"].probabilities[rows["sex"].predicted] > 0.5
    assert rows.pop("sex").scale is None
    for name, row in rows.items():
        known, scale = model.surrogates[name].known, row.scale
        assert scale == before[name].scale
        assert scale.minimum < known.min() < known.max() < scale.maximum
        assert 100 <= (scale.maximum - scale.minimum) / scale.step <= 1002


def test_a_step_conditions_once_and_is_heard_once(logic, monkeypatch):
    logic.showMeasurements()
    logic.editLandmarks()
    logic.follow("femur_length", line(440))
    calls, condition, parameters = [], ShapeModel.condition, logic.getParameterNode()
    monkeypatch.setattr(
        ShapeModel, "condition", lambda *a, **k: calls.append("condition") or condition(*a, **k)
    )
    tag = parameters.AddObserver(
        "ModifiedEvent", lambda *_: calls.append(logic.getRows()["femur_length"].value)
    )
    logic.setValue("femur_length", 450)
    logic.updateFollowed()
    parameters.RemoveObserver(tag)
    assert calls == ["condition", 450]


def test_one_scale_and_legend_serve_every_method_and_definition(logic, scene, small_femur_model):
    logic.setModel(small_femur_model)
    mean = logic.showMean()
    scale = mean.GetDisplayNode().GetScalarRange()
    logic.setMethod("kde")
    logic.define("size", "area")
    assert 0.7 < slicer.util.arrayFromModelPointData(mean, "uncertainty_mm").max() / scale[1] <= 1
    assert mean.GetDisplayNode().GetScalarRange() == scale
    logic.setModel(logic.getModel())
    assert scene.GetNumberOfNodesByClass("vtkMRMLColorLegendDisplayNode") == 1


def test_a_line_is_followed_in_the_world_and_in_the_rows_unit(logic):
    node = markup("Line", [0, 0, 0])
    logic.setValue("height", 150)
    assert logic.follow("height", node).given == {}
    node.AddControlPoint([0, 0, 850])
    assert logic.updateFollowed().given == {"height": 85}
    put_under(node, np.diag([1.0, 1, 2, 1]))
    untouched = node.GetMTime()
    assert logic.updateFollowed().given == {"height": 170}
    assert node.GetMTime() == untouched
    node.UnsetNthControlPointPosition(0)
    assert logic.updateFollowed().given == {}


def test_a_signed_angle_takes_the_usual_sign_unless_told(logic):
    assert logic.follow("anteversion", angle(-12)).given == {"anteversion": pytest.approx(12)}
    logic.follow("anteversion", angle(7), sign=-1)
    logic.follow("neck_shaft_angle", angle(130))
    assert logic.updateFollowed().given == pytest.approx(
        {"anteversion": -7, "neck_shaft_angle": 130}
    )
    assert [logic.getRows()[name].sign for name in ("anteversion", "neck_shaft_angle")] == [
        -1,
        None,
    ]

    axes = ["neck_axis", "posterior_condylar_line"]
    logic.define("backwards", "signed_angle", axes=axes, about="mechanical_axis")
    assert logic.follow("backwards", angle(12)).given["backwards"] == pytest.approx(-12)


@pytest.mark.parametrize(
    ("end", "value"),
    [
        (lambda logic, node: logic.follow("femur_length", None), 440),
        (lambda logic, node: slicer.mrmlScene.RemoveNode(node), 440),
        (lambda logic, node: logic.setValue("femur_length", 450), 450),
        (lambda logic, node: logic.condition(), None),
        (lambda logic, node: logic.define("femur_length", "area"), None),
        (lambda logic, node: logic.setModel(logic.getModel()), None),
        (
            lambda logic, node: [
                logic.removeDefinition("femur_length"),
                logic.loadDefinitions("femur"),
            ],
            None,
        ),
    ],
)
def test_following_ends_and_an_observer_hears_of_it(logic, end, value):
    node, heard, parameters = line(440), [], logic.getParameterNode()
    logic.follow("femur_length", node)
    assert logic.getRows()["femur_length"].followed is node
    tag = parameters.AddObserver("ModifiedEvent", lambda *_: heard.append(True))
    end(logic, node)
    parameters.RemoveObserver(tag)
    node.SetNthControlPointPosition(1, 0, 0, 400)
    assert logic.updateFollowed().given.get("femur_length") == value
    assert logic.getRows()["femur_length"].followed is None
    assert heard


def test_following_is_saved_with_the_scene_and_ends_with_it(logic, model, scene, reopen):
    name = 'a: b; "c_d" é'
    logic.define(name, "distance", points=["SGT", "LEC"])
    logic.follow(name, line(400))
    logic.follow("anteversion", angle(5), sign=-1)
    reopen()
    logic = SurrogateSSMLogic()
    logic.getRows()[name].followed.SetNthControlPointPosition(1, 0, 0, 410)
    assert logic.updateFollowed().given == pytest.approx({name: 410, "anteversion": -5})
    scene.Clear()
    angle(9)
    logic.setModel(model)
    assert logic.updateFollowed().given == {}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda logic: logic.setValue("shoe", None), "no surrogate 'shoe'"),
        (lambda logic: logic.setValue("height", "tall"), "must be a number"),
        (lambda logic: logic.setMethod("gaussian", bandwidth=1), "belongs to the method 'kde'"),
        (lambda logic: logic.follow("height", angle(5)), "'Mine' is not a Markups line"),
        (lambda logic: logic.follow("anteversion", line(5)), "not a Markups angle"),
        (lambda logic: logic.follow("sex", line(5)), "cannot follow"),
        (lambda logic: logic.follow("height", line(5), sign=-1), "Only a signed angle"),
        (lambda logic: logic.follow("height", slicer.vtkMRMLMarkupsLineNode()), "not in the scene"),
    ],
)
def test_a_mistake_says_what_to_do_and_changes_nothing(logic, mistake, message):
    logic.follow("height", line(1700))
    before = logic.getRows()
    with pytest.raises(InputError, match=message):
        mistake(logic)
    assert logic.getRows() == before
