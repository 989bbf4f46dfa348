import numpy as np
import pytest
import slicer

from slicer_rig.nodes import flip, volume_node
from slicer_rig.views import render_slice, three_d_view
from surrogate_ssm.geometry.surfaces.locator import Locator
from surrogate_ssm.samples.phantom import phantom_ct
from SurrogateSSM import SurrogateSSMLogic
from SurrogateSSMLib.scene.appearance import Corner, colour_fit
from SurrogateSSMLib.scene.nodes.transforms import ras_bounds

pytestmark = pytest.mark.usefixtures("opengl")


def coloured(pixels):
    return np.ptp(pixels.astype(int), axis=-1) > 40


def legend(logic):
    return slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(logic.showMean())


def test_a_predicted_end_does_not_hide_the_range_of_what_was_seen(logic):
    node, uncertainty = logic.showMean(), np.array([1.2, 2.0, 3.4, 60.0])
    colour_fit(node, uncertainty, Corner.FIT, seen=np.array([1.0, 1, 1, 0]))
    assert node.GetDisplayNode().GetScalarRange() == (1, 4)
    title = slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(node).GetTitleText()
    assert title.endswith("4 or more")


def test_the_outline_lies_on_the_bones_edge(logic, model, femurs, clicks):
    femur = femurs[1]
    ct = volume_node(phantom_ct(femur.mesh, spacing=(1.5, 1.5, 3)))
    points = clicks(femur)
    logic.place(points)
    logic.condition(model.measure(model.training.shapes[1]), "gaussian")
    points.SetDisplayVisibility(False)

    knee = flip(femur.landmarks["MEC"] + femur.landmarks["LEC"]) / 2
    for orientation, centre in (("Axial", knee), ("Coronal", flip(femur.landmarks["SFH"]))):
        picture = render_slice(ct, orientation, centre, height=150, size=(300, 300))
        line = coloured(picture.pixels)
        assert line.sum() > 500
        assert Locator(femur.mesh).closest(flip(picture.ras(line))).distances.mean() < 1.5
        logic.showMean().SetDisplayVisibility(False)  # a good outline covers the cortex
        bright = (
            render_slice(ct, orientation, centre, height=150, size=(300, 300)).pixels[..., 0] > 140
        )
        logic.showMean().SetDisplayVisibility(True)
        assert bright.sum() > 100
        assert Locator(femur.mesh).closest(flip(picture.ras(bright))).distances.mean() < 5


def test_slices_show_no_legend_and_no_shape_of_another_frame(logic, model, femurs):
    """Each slice goes through the shape, which here lies in the model's own frame."""
    ct = volume_node(phantom_ct(femurs[1].mesh, spacing=(3, 3, 6)))
    shows = {
        "mean": logic.showMean,
        "sample": lambda: logic.showSamples(1)[0],
        "mode": lambda: logic.showMode(0)[0],
        "landmarks": logic.editLandmarks,
        "explored": lambda: logic.setModeWeights([1]),
        "training": lambda: logic.showTrainingShape(femurs[0].id, withMean=True).fittedNode,
        "sweep": lambda: logic.sweep("femur_length", 2).GetNthDataNode(0),
    }
    for name, show in shows.items():
        centre = ras_bounds(show()).mean(axis=0)
        assert not coloured(render_slice(ct, "Coronal", centre, 500, (150, 150)).pixels).any(), name


def test_shapes_come_onto_the_slices_with_their_placement_unless_the_user_objects(
    logic, femurs, clicks
):
    nodes = [logic.showMean(), *logic.showSamples(1), logic.editLandmarks()]
    displays = [node.GetDisplayNode() for node in nodes]
    assert [each.GetVisibility2D() for each in displays] == [0, 0, 0]
    logic.place(clicks(femurs[1]))
    assert [each.GetVisibility2D() for each in displays] == [1, 1, 1]
    displays[1].SetVisibility2D(False)
    logic.condition({"sex": "F"})
    assert [each.GetVisibility2D() for each in displays] == [1, 0, 1]
    logic.place(None)
    assert [each.GetVisibility2D() for each in displays] == [0, 0, 0]


def test_an_open_3d_view_cools_as_more_is_known_and_has_a_legend(model):
    def warm_share(pixels):
        red, _, blue = pixels[coloured(pixels)].T.astype(int)
        assert len(red) > 1000
        return np.mean(red > blue)

    logic = SurrogateSSMLogic()
    with three_d_view((300, 300)) as picture:
        logic.setModel(model)
        with_legend = picture()
        legend(logic).SetVisibility(False)
        before = picture()
        logic.condition({"femur_length": 440, "anteversion": 12, "neck_length": 50}, "gaussian")
        after = picture()
    assert warm_share(before) > 0.2
    assert warm_share(after) < 0.02
    assert coloured(with_legend[:, :70]).sum() > 200 > coloured(before[:, :70]).sum()


def test_an_axis_shows_through_the_bone_and_its_label_beside_it(logic):
    legend(logic).SetVisibility(False)
    with three_d_view((400, 300)) as picture:
        logic.showMeasurements("neck_shaft_angle")
        drawn = picture()
        slicer.util.getNode("SSM measurements*").GetDisplayNode().SetOpacity(0)
        bare = picture()
    shaft = np.s_[90:140, 150:215]
    assert (np.abs(drawn.astype(int) - bare)[shaft] > 50).any(axis=(1, 2)).all()
    assert (drawn[:, 240:].min(axis=-1) > 130).sum() > 100
