from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from surrogate_ssm import load
from surrogate_ssm.io.shapes import read_shape


def test_modes_are_written_at_two_deviations(run, small_femur_file, small_femur_model):
    assert "anteversion (deg)" in run("modes", small_femur_file, "--out=out").out
    found = run(
        "modes", small_femur_file, "--basis=varimax", "--modes=2", "--out=out", "--json"
    ).json
    names = {f"mode_{n}_{way}.ply" for n in (1, 2) for way in ("minus", "plus")}
    assert {file.name for file in Path("out").glob("[!.]*")} == {"modes.vtp", *names}
    low, high = (read_shape(Path(f"out/mode_2_{way}.ply")).vertices for way in ("minus", "plus"))
    assert_allclose(high - low, 4 * small_femur_model.modes(2, "varimax")[1], atol=1e-3)
    ends = [small_femur_model.measure(each)["neck_length"] for each in (low, high)]
    assert found["changes"][1]["neck_length"] == pytest.approx(ends[1] - ends[0], abs=1e-3)


def test_revise_keeps_fewer_modes(run, small_femur_file):
    made = run("revise", small_femur_file, "--modes=4", "--basis=anatomy", "--out=m.ssm", "--json")
    assert len(made.json["variances"]) == 4
    assert load("m.ssm").space.reduction.basis == "anatomy"
    assert "--modes" in run("revise", "m.ssm", "--basis=ica", "--out=n.ssm").refusal
    assert "from 1 to 11" in run("revise", "m.ssm", "--modes=0", "--out=n.ssm").refusal
    assert "from 1 to 4" in run("modes", "m.ssm", "--modes=5").refusal
