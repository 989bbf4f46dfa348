"""Validation on the Model tab, and its logic."""

import numpy as np
import pytest

from slicer_rig import desktop
from surrogate_ssm import InputError, validate
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.model.surrogate import Surrogate
from toy_shapes import model_of, pebbles


@pytest.fixture
def toy(panel, user):
    kind = Surrogate("kind", np.arange(6.0) % 3, levels=("a, b", "-c", 'd"'))
    weight = Surrogate("weight, wet", np.array([3.0, 1, 4, 1, 5, 9]))
    points = [Mesh(each.vertices) for each in pebbles(6, vertices=8)]
    model = panel.logic.setModel(model_of(points).with_variables([kind, weight]))
    user.wait()
    return model


@pytest.mark.usefixtures("_no_child")
def test_a_file_of_the_users_own_is_replaced_only_if_they_were_asked(user, toy, tmp_path):
    (own := tmp_path / "validation.html").write_text("mine")
    part = user.within("Validation")
    user.answer(tmp_path)
    user.answer(True)
    part.click("Files for a paper")
    user.wait()
    assert user.take_error().endswith("Choose another place, or use an empty folder.")
    assert own.read_text() == "mine"
    user.answer(own)
    part.click("Validate")
    user.wait()
    assert own.read_text("utf-8").startswith("<!DOCTYPE")


@pytest.mark.usefixtures("_no_child")
def test_the_choices_reach_the_report_which_is_opened(panel, user, toy, tmp_path):
    panel.logic.condition({"weight, wet": 4.25})
    part = user.within("Validation")
    part.check_row("Inputs", "Kind")
    part.check_row("Inputs", "Weight, wet")
    part.check("Condition on this patient's values")
    part.choose("Compare by", "Kind")
    part.choose("Against", "a, b")
    assert part.sees("Choose two different groups.")
    part.choose("Against", 'd"')
    part.check("At equal size")
    user.answer(tmp_path)
    part.click("Files for a paper")
    user.wait()
    report = tmp_path / "validation.html"
    assert user.urls == [report.as_uri()]
    page = report.read_text("utf-8")
    for words in ("kind + weight, wet", "<td>4.25</td>", "a, b and d&quot; lie", "at equal size"):
        assert words in page
    assert (tmp_path / "group_difference.svg").exists()
    assert part.sees("of left-out coordinates")
    panel.logic.setModel(model_of(pebbles(3)))
    assert not part.sees("of left-out coordinates")


def test_matplotlib_is_installed_only_after_asking(user, toy, tmp_path, monkeypatch):
    monkeypatch.setattr("SurrogateSSMLib.panel.dialogs.find_spec", lambda _name: None)
    for agreed in (False, True):
        assert (user.installed, desktop.busy()) == ([], [])
        user.answer(tmp_path / "report.html")
        user.answer(agreed)
        user.click("Validate...")
    assert user.installed == ["matplotlib"]
    user.click("Cancel")


def test_the_logic_gives_what_the_library_does(panel, user, toy, tmp_path):
    options = {"compare": "kind", "groups": ["-c", "a, b"], "folds": 2, "seed": 3}
    found, expected = panel.logic.validateModel(**options), validate(toy, **options)
    assert found["errors"] == pytest.approx(expected["errors"])
    assert found["comparison"]["p"] == expected["comparison"]["p"]
    panel.logic.exportModel(tmp_path / "shared.ssm", share=True)
    panel.logic.loadModel(tmp_path / "shared.ssm")
    assert not user.widget("Validate...").enabled
    with pytest.raises(InputError, match="needs the training shapes"):
        panel.logic.validateJob()
