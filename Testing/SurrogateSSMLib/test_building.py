import numpy as np
import pytest

from slicer_rig.nodes import (
    add,
    model_node,
    point_list,
    ras_mesh,
    segmentation_node,
    table_node,
    volume_node,
)
from surrogate_ssm import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.tables.files import write_table
from SurrogateSSM import SurrogateSSMLogic


@pytest.fixture
def shapes(model):
    """Nodes that are in correspondence already, so that building is quick."""
    pairs = zip(model.training.shapes, model.training.records, strict=True)
    return [model_node(model.mean_mesh.with_vertices(s), record.id) for s, record in pairs]


def ball(radius):
    k, j, i = np.indices((30, 30, 30)) - 14.5
    return Volume(i**2 + (1.2 * j) ** 2 + (1.5 * k) ** 2 < radius**2, Affine())


def test_nodes_and_a_table_make_a_model(model, femurs):
    assert [record.id for record in model.training.records] == [femur.id for femur in femurs]
    assert [r.mirrored for r in model.training.records] == [f.side == "left" for f in femurs]
    assert model.side == "right"
    assert model.surrogates["height"].values.tolist() == [femur.height for femur in femurs]
    assert model.surrogates["height"].unit == "cm"
    heads = [femur.design.head_diameter for femur in femurs]
    assert model.surrogates["head_diameter"].values == pytest.approx(heads, abs=3)


def test_segments_and_model_nodes_mix():
    nodes = [segmentation_node(ball(r), f"case{r}", ["organ"]) for r in (10, 12, 14)]
    logic = SurrogateSSMLogic()
    first = logic.buildModel(nodes, segments="organ", vertices=200)
    assert logic.getModel() is first
    volumes = [first.mean_mesh.with_vertices(shape).volume for shape in first.training.shapes]
    assert volumes == pytest.approx([ball(r).voxels.sum() for r in (10, 12, 14)], rel=0.08)
    shown = logic.showTrainingShape("case12")
    assert ras_mesh(shown.originalNode).volume == pytest.approx(volumes[1], rel=0.08)
    nodes[1].GetSegmentation().GetNthSegment(0).SetName("renamed")
    assert logic.showTrainingShape("case12").note == ""

    second = logic.buildModel([*nodes, model_node(first.mean_mesh, "mean")], template=first)
    assert [r.id for r in second.training.records] == ["case10", "case12", "case14", "mean"]


def test_volumes_teach_an_appearance_that_finds_a_dark_organ_without_points(reopen):
    def image(radius):
        noise = np.random.default_rng(radius).normal(0, 5, (30, 30, 30))
        return volume_node(Volume(200 - 100 * ball(radius).voxels + noise, Affine()))

    nodes = {r: segmentation_node(ball(r), f"case{r}", ["organ"]) for r in (8, 9, 11, 12)}
    images = {nodes[8]: image(8), nodes[9]: image(9), "case12": image(12)}
    logic = SurrogateSSMLogic()
    built = logic.buildModel([*nodes.values()], images=images, vertices=200)
    assert any("no image" in warning and "case11" in warning for warning in built.warnings)
    fitted = logic.fit(volumes=image(10))
    assert fitted.mesh.volume == pytest.approx(ball(10).voxels.sum(), rel=0.15)
    reopen()  # with neither landmarks nor measurements to save
    assert logic.leaveOut("case11").appearance is not None


def test_landmarks_on_a_template_node(model, shapes):
    template, top = model_node(model.mean_mesh, "template"), model.locate(model.mean_shape())["SFH"]
    built = SurrogateSSMLogic().buildModel(
        shapes, template=template, landmarks={template: point_list({"top": top})}
    )
    assert built.locate(built.mean_shape())["top"] == pytest.approx(top, abs=0.5)


def test_landmarks_from_a_file(model, shapes, tmp_path):
    top = model.locate(model.training.shapes[0])["SFH"]
    path = tmp_path / "points.csv"
    write_table(path, ["id", "landmark", "x", "y", "z"], [[shapes[0].GetName(), "top", *top]])
    built = SurrogateSSMLogic().buildModel(shapes, landmarks=path)
    assert built.locate(built.training.shapes[0])["top"] == pytest.approx(
        model.locate(built.training.shapes[0])["SFH"], abs=0.1
    )


def test_the_users_nodes_stay_as_they_were(shapes):
    before = [(node.GetMTime(), ras_mesh(node).vertices) for node in shapes]
    SurrogateSSMLogic().buildModel(shapes)
    for node, (time, vertices) in zip(shapes, before, strict=True):
        assert node.GetMTime() == time
        assert np.array_equal(ras_mesh(node).vertices, vertices)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda s: {"shapes": s[:2]}, "at least three shapes"),
        (lambda s: {"shapes": [*s, s[0]]}, "Duplicate shape IDs"),
        (lambda s: {"shapes": [*s, add("Model", "blank")]}, "'blank' is empty"),
        (lambda s: {"shapes": [*s, add("Table", "T")]}, "'T' is not a model node or a segm"),
        (lambda s: {"shapes": "femurs/"}, "Cannot read .*femurs"),
        (lambda s: {"shapes": s, "align": "affine"}, "no alignment 'affine'"),
        (lambda s: {"shapes": [*s, add("Segmentation", "S")]}, "'S' has no segment"),
        (lambda s: {"shapes": s, "segments": ["tibia"]}, "no segment tibia"),
        (lambda s: {"shapes": s, "table": s[0]}, "is not a table node"),
        (lambda s: {"shapes": s, "table": add("Table")}, "has no rows"),
        (lambda s: {"shapes": s, "table": table_node({"id": ["nobody"]})}, "No row of the table"),
        (lambda s: {"shapes": s, "landmarks": [point_list({})]}, "which shape each point list"),
        (lambda s: {"shapes": s, "images": [add("ScalarVolume")]}, "which shape each volume"),
        (lambda s: {"shapes": s, "images": {"nobody": None}}, "nobody, but no such shape"),
        (lambda s: {"shapes": s, "images": dict.fromkeys(s, s[0])}, "not a scalar volume"),
        (lambda s: {"shapes": s, "measurements": "femur"}, "need the landmarks"),
    ],
)
def test_a_failed_build_says_why_and_keeps_the_model(logic, model, shapes, arguments, message):
    with pytest.raises(InputError, match=message):
        logic.buildModel(**arguments(shapes))
    assert logic.getModel() is model
