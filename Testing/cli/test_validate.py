import csv
import re
from base64 import b64decode
from dataclasses import replace
from html import escape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from surrogate_ssm import save
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.io.meshes.files import read_mesh
from surrogate_ssm.model.surrogate import Surrogate
from toy_shapes import model_of, pebbles

GROUP, LEVELS, SIZE = "<i>$\\x$", ("_a&b", "=1+1"), "size, wet"


@pytest.fixture
def model(run):
    """Saved as model.ssm, with names that HTML, matplotlib or a spreadsheet would interpret."""
    meshes = pebbles(6, vertices=40)
    sizes = np.array([each.vertices[0, 2] for each in meshes[:5]] + [np.nan])
    built = model_of(meshes, [f"<u>{letter}\x01" for letter in "abcdef"]).with_variables(
        [Surrogate(SIZE, sizes, "g"), Surrogate(GROUP, np.arange(6.0) % 2, levels=LEVELS)]
    )
    save(replace(built, synthetic=True), "model.ssm")
    return built


def test_without_out_it_only_prints(run, model):
    arguments = ("model.ssm", "--inputs", f'{GROUP},"SIZE, wet"', "--condition", f'"{SIZE}=50"')
    found = run("validate", *arguments, "--json").json
    assert f"{GROUP} + {SIZE}" in found["errors"]
    assert [each["given"] for each in found["conditions"]] == [{SIZE: 50}]
    assert f"hold {100 * found['coverage95']:.1f} %" in run("validate", *arguments).out
    assert [path.name for path in Path().iterdir()] == ["model.ssm"]


def test_the_report_and_the_files_for_a_paper(run, model):
    (folder := Path("paper")).mkdir()
    for name in (mine := {"notes.txt", "modes.png"}):
        (folder / name).touch()
    options = ("--out=r.html", "--export=paper", "--compare", GROUP, "--equal-size", "--json")
    found = run("validate", "model.ssm", *options).json

    page = Path("r.html").read_text("utf-8")
    assert f"hold {100 * found['coverage95']:.1f} %" in page
    assert escape(GROUP) in page
    assert not re.search(r'<i>|<u>|<script|(src|href)="(?!data:|#)', page)
    pictures = [*map(b64decode, re.findall(r'base64,([^"]+)"', page))]
    assert len(pictures) == 11
    assert {*pictures} == {path.read_bytes() for path in folder.glob("*.svg")}
    words = {text.strip() for x in pictures for text in ElementTree.fromstring(x).itertext()}
    assert {"SYNTHETIC", GROUP, *LEVELS, f"{GROUP} = {LEVELS[1]}"} <= words

    with (folder / "shapes.csv").open(encoding="utf-8", newline="") as file:
        *_, last = csv.DictReader(file)
    assert (last[GROUP], last[f"{SIZE} (g)"]) == ("'=1+1", "")
    centred = model.training.shapes[-1] - model.training.shapes[-1].mean(axis=0)
    assert float(last["centroid_size (mm)"]) == pytest.approx(np.linalg.norm(centred), rel=1e-5)
    sd = np.sqrt(model.variances)
    score = model.project(model.training.shapes[-1])[1] / sd[1]
    assert float(last["mode_2 (SD)"]) == pytest.approx(score, abs=1e-4)
    low = read_mesh(folder / "mode_2_minus.ply").vertices
    assert_allclose(low, model.shape([0, -2 * sd[1]]), atol=1e-4)
    assert {path.name for path in folder.iterdir() if not path.stat().st_size} == mine


def test_three_sets_of_points_in_a_plane_get_what_can_be_known(run):
    save(model_of([Mesh(x.vertices * [1, 1, 0]) for x in pebbles(3, vertices=9)]), "model.ssm")
    done = run("validate", "model.ssm", "--out=r.html", "--export=.", "--figures=png", "--json")
    assert (done.json["coverage95"], done.json["errors"]) == (None, {})
    assert "Nobody can be left out" in done.err
    assert "too few shapes" in Path("r.html").read_text("utf-8")
    with Image.open("modes.png") as picture:
        assert (picture.width, round(picture.info["dpi"][0])) == (2100, 300)


def test_refusals(run, model, monkeypatch):
    assert "--condition takes" in run("validate", "model.ssm", "--condition=tall").refusal
    assert "Cannot write" in run("validate", "model.ssm", "--export=model.ssm").refusal
    assert run("convert", "model.ssm", "shared.ssm", "--share").status == 0
    assert "needs the training shapes" in run("validate", "shared.ssm").refusal
    monkeypatch.setattr("surrogate_ssm.reports.validation.canvas.find_spec", lambda _name: None)
    assert "matplotlib" in run("validate", "model.ssm", "--out=r.html").refusal
