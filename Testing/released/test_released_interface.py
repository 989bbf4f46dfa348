"""All that a released manual showed is still there, and takes the arguments that it took."""

import inspect
import json
import re
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest

import surrogate_ssm
from surrogate_ssm.cli.main import main
from surrogate_ssm.workflows.measured_shape import MeasuredShape

RELEASES = {
    file.parent.name: json.loads(file.read_text())
    for file in sorted(Path(__file__).parent.glob("*/interface.json"))
}


def promised(section):
    return [
        pytest.param(name, details, id=f"{release}-{name}")
        for release, interface in RELEASES.items()
        for name, details in interface[section].items()
    ]


def check_member(owner, name, arguments):
    """Each argument is still taken by its name, and those taken by position keep their place."""
    declared = [each.name for each in fields(owner)] if is_dataclass(owner) else []
    assert name in declared or hasattr(owner, name), f"{name} is gone"
    if not arguments:
        return
    parameters = dict(inspect.signature(getattr(owner, name)).parameters)
    parameters.pop("self", None)
    assert {*arguments} <= parameters.keys(), f"{name} has lost an argument"
    positional = [
        key for key, each in parameters.items() if each.kind == each.POSITIONAL_OR_KEYWORD
    ]
    places = {key: place for place, key in enumerate(positional) if key in arguments}
    assert places == {key: arguments.index(key) for key in places}, f"{name} is reordered"
    required = {key for key, each in parameters.items() if is_required(each)}
    assert required <= {*arguments}, f"{name} needs a new argument"


def is_required(parameter):
    gathers = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and not gathers


@pytest.fixture(scope="module")
def logic():

    from slicer_rig.application import start

    start()
    from SurrogateSSM import SurrogateSSMLogic

    return SurrogateSSMLogic()


def test_every_section_of_every_release_is_checked():
    assert RELEASES
    for interface in RELEASES.values():
        assert interface.keys() == {"commands", "python", "SurrogateSSMLogic"}


@pytest.mark.parametrize(("command", "flags"), promised("commands"))
def test_a_command_has_its_flags(command, flags, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    listed = re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", capsys.readouterr().out)
    assert {*flags} <= {*listed}


@pytest.mark.parametrize(("title", "members"), promised("python"))
def test_python_has_its_names_and_arguments(title, members):
    others = {"surrogate_ssm": surrogate_ssm, "Measured shapes": MeasuredShape}
    owner = others.get(title) or getattr(surrogate_ssm, title)
    for name, arguments in members.items():
        check_member(owner, name, arguments)


@pytest.mark.parametrize(("method", "arguments"), promised("SurrogateSSMLogic"))
def test_the_logic_has_its_method(logic, method, arguments):
    check_member(logic, method, arguments)
    assert callable(getattr(logic, method))
