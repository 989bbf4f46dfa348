"""A saved scene holds no ID of a row without a shape, and no cell of an identifier column."""

from planted import TABLE, leaks
from slicer_rig.nodes import model_node, table_node
from SurrogateSSM import SurrogateSSMLogic
from toy_shapes import pebbles


def built(tmp_path):
    columns = zip(*(line.split(",") for line in TABLE.splitlines()), strict=True)
    table = table_node({title: cells for title, *cells in columns})
    nodes = [*map(model_node, pebbles(4), ["p1", "p2", "p3", "p4"])]
    logic = SurrogateSSMLogic()
    assert "match no shape" in " ".join(logic.buildModel(nodes, table=table).warnings)
    logic.saveModel(tmp_path / "model.ssm")
    return table


def test_a_scene_keeps_nothing_of_the_table_that_is_not_in_the_model(scene, tmp_path):
    table = built(tmp_path)
    assert scene.WriteToMRB(str(tmp_path / "with.mrb"))
    assert leaks(tmp_path / "with.mrb")
    scene.RemoveNode(table)
    assert scene.WriteToMRB(str(tmp_path / "without.mrb"))
    assert not leaks(tmp_path / "without.mrb") | leaks(tmp_path / "model.ssm")


def test_the_search_finds_a_record_number_that_became_a_variable(scene, tmp_path, monkeypatch):
    monkeypatch.setattr("surrogate_ssm.io.tables.columns.identifies", lambda *_: False)
    scene.RemoveNode(built(tmp_path))
    assert scene.WriteToMRB(str(tmp_path / "scene.mrb"))
    assert "40011234" in leaks(tmp_path / "model.ssm")
    assert "40011234" in leaks(tmp_path / "scene.mrb")
