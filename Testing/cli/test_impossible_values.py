"""Every command that takes values refuses an impossible one before it reads or writes more."""

from pathlib import Path

import pytest


@pytest.mark.parametrize("value", ["height=1.72", "femur_length=-450"])
@pytest.mark.parametrize(
    "line",
    [
        "condition --out out --set",
        "fit --surface bone.ply --out out --set",
        "track frames --out out --set",
        "predict --part femur=bone.ply --out out --set",
        "convert out.ssm --set",
        "validate --condition",
    ],
)
def test_an_impossible_value_is_refused(run, small_femur_file, line, value):
    command, *options = line.split()
    refusal = run(command, small_femur_file, *options, value).refusal
    assert value.replace("=", " cannot be ") in refusal
    assert not [*Path().iterdir()]
