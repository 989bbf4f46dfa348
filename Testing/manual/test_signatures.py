"""The functions and methods in the manual's tables exist, and take their arguments as written."""

import re
from inspect import Parameter, signature

import pytest

import surrogate_ssm
from manual.pages import PAGES
from slicer_rig.application import start
from surrogate_ssm import Fit, ShapeDistribution, ShapeModel


def _library():
    return surrogate_ssm, ShapeModel, ShapeDistribution, Fit


def _logic():
    start()
    from SurrogateSSM import SurrogateSSMLogic
    from SurrogateSSMLib.jobs.job import Job

    return SurrogateSSMLogic, Job


def _takes(function, arguments):
    """Whether each has that kind, place and any stated default. Later ones may be left out."""
    written = signature(eval(f"lambda {arguments.removesuffix('...')}: None")).parameters
    real = {name: each for name, each in signature(function).parameters.items() if name != "self"}
    positional = [name for name, x in written.items() if x.kind is Parameter.POSITIONAL_OR_KEYWORD]
    return positional == [*real][: len(positional)] and all(
        name in real
        and each.kind is real[name].kind
        and each.default in (Parameter.empty, real[name].default)
        for name, each in written.items()
    )


@pytest.mark.parametrize(
    ("page", "owners"),
    [("docs/reference/python.md", _library), ("docs/reference/slicer.md", _logic)],
)
def test_what_a_table_lists_can_be_called_so(page, owners):
    first_cells = " ".join(re.findall(r"(?m)^\| (`.*?) \|", PAGES[page].prose))
    calls, owners = re.findall(r"`(\w+)\(([^`]*)\)`", first_cells), owners()
    assert calls
    for name, arguments in calls:
        functions = [getattr(each, name) for each in owners if hasattr(each, name)]
        assert any(_takes(each, arguments) for each in functions), name


@pytest.mark.parametrize(
    ("arguments", "right"),
    [
        ("shape, count=1, *, seed=0", True),
        ("shape, ...", True),
        ("shape, count, seed", False),
        ("shape, *, count", False),
        ("count, shape", False),
        ("shape, count=2", False),
        ("shape, *, side", False),
    ],
)
def test_a_wrong_kind_order_default_or_name_fails(arguments, right):
    assert _takes(lambda shape, count=1, *, seed=0: (shape, count, seed), arguments) == right
