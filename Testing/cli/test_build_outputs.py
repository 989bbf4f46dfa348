"""`build` and `revise` cost nobody a file."""

from pathlib import Path

import pytest

from surrogate_ssm import load, save
from toy_shapes import model_of, pebbles


@pytest.fixture
def commands(run, pebble_folder):
    """Each makes a model, from ``big.ssm``."""
    save(model_of(pebbles(9, seed=1)), "big.ssm")
    return {
        "build": ("build", pebble_folder, "--template", "big.ssm"),
        "revise": ("revise", "big.ssm", "--leave-out", "p000"),
    }


@pytest.mark.parametrize("name", ["build", "revise"])
@pytest.mark.parametrize("flags", [(), ("--overwrite",)])
def test_the_model_that_is_read_is_never_replaced(run, commands, name, flags):
    before = Path("big.ssm").read_bytes()
    assert (
        "replace an input" in run(*commands[name], "--out", Path.cwd() / "big.ssm", *flags).refusal
    )
    assert Path("big.ssm").read_bytes() == before


@pytest.mark.parametrize("name", ["build", "revise"])
def test_another_model_goes_only_on_request_and_its_own_at_once(run, commands, name):
    save(model_of(pebbles(3)), "mine.ssm")
    command = (*commands[name], "--out", "mine.ssm")
    assert "--overwrite" in run(*command).refusal
    assert load("mine.ssm").training.count == 3
    assert (run(*command, "--overwrite").status, run(*command).status) == (0, 0)
    assert load("mine.ssm").training.count > 3
