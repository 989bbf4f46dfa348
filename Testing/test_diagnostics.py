import ast
import json
import pickle
import re
import zipfile
from dataclasses import replace
from inspect import signature
from pathlib import Path

import pytest

import surrogate_ssm
from surrogate_ssm.cli.main import _COMMANDS, main
from surrogate_ssm.cli.options import as_flag
from surrogate_ssm.diagnostics import Diagnostic, Option, Position, Subject, together, worded
from surrogate_ssm.errors import InputError, each_or_all_faults
from surrogate_ssm.workflows.building.revise import revise
from surrogate_ssm.workflows.download import download
from toy_shapes import model_of, pebbles

LIBRARY = Path(surrogate_ssm.__file__).parent
SOURCES = [path for path in LIBRARY.parent.rglob("*.py") if path.parent.name != "cli"]
WEAK = Diagnostic(
    "weak", "Weak at ", Position(12.2, -30.0, -0.2), ". Use ", Option("cut", "trim"), "."
).about("{hip} --side")


def mentioned_options():
    library = (path for path in SOURCES if path.is_relative_to(LIBRARY))
    calls = (node for path in library for node in ast.walk(ast.parse(path.read_bytes())))
    return {
        node.args[0].value
        for node in calls
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) == "Option"
        and isinstance(node.args[0], ast.Constant)
    }


def test_no_line_outside_the_command_names_a_flag():
    lines = [(path.name, line) for path in SOURCES for line in path.read_text("utf-8").splitlines()]
    assert len(lines) > 10_000
    assert not [each for each in lines if re.search(r"(?<![-\w])--[a-z{]", each[1])]


def test_every_option_that_is_mentioned_is_a_parameter_and_a_flag(capsys):
    functions = ("build", "convert", "fit", "measure", "predict", "study", "track", "validate")
    public = [*(getattr(surrogate_ssm, name) for name in functions), revise, download]
    parameters = {name for each in public for name in signature(each).parameters}
    for command in _COMMANDS:
        with pytest.raises(SystemExit):
            main([command, "--help"])
    flags = {*re.findall(r"--[a-z-]+", capsys.readouterr().out)}
    names = mentioned_options() - {"like"}  # of a fit's label image, which only Python asks for
    assert {"side", "labels", "leave_out"} <= names <= parameters
    assert {as_flag(Option(name)) for name in names} <= flags


def test_python_shows_the_parameter_and_the_command_its_flag():
    assert WEAK == "{hip} --side: Weak at LPS (12, -30, 0). Use `cut='trim'`."
    summary = worded({"frames": [{"warnings": (WEAK,)}], "id": "`cut`"}, as_flag)
    in_flags = "{hip} --side: Weak at LPS (12, -30, 0). Use --cut trim."
    assert summary == {"frames": [{"warnings": [in_flags]}], "id": "`cut`"}


@pytest.mark.parametrize(
    "copied",
    [
        lambda each: pickle.loads(pickle.dumps(each)),
        lambda each: pickle.loads(pickle.dumps(InputError(each))).diagnostic,
        lambda each: Diagnostic.decoded(json.loads(json.dumps(each.encoded()))),
    ],
)
def test_the_code_and_the_data_cross_to_another_process(copied):
    original = Diagnostic("weak", WEAK, " See ", Path("a", "b.ply"))
    copy = copied(original)
    assert (copy, copy.code, copy.parts) == (original, "weak", original.parts)
    assert (copy.options, copy.positions) == (["cut"], [[12.2, -30.0, -0.2]])
    assert copy.parts[0] == Subject("{hip} --side")


def test_joined_sentences_keep_their_terms():
    def refuse(name):
        raise InputError("Give ", Option(name), ".")

    with pytest.raises(InputError) as raised:
        each_or_all_faults(refuse, ["side", "labels"], "shapes")
    expected = "2 shapes cannot be used:\n  Give --side.\n  Give --label."
    assert raised.value.diagnostic.worded(as_flag) == expected
    assert together([WEAK, raised.value.diagnostic]).options == ["cut", "side", "labels"]


def test_a_model_file_keeps_codes_and_data_and_opens_without_them(tmp_path):
    new, old = tmp_path / "new.ssm", tmp_path / "old.ssm"
    surrogate_ssm.save(replace(model_of(pebbles(4)), warnings=(WEAK,)), new)
    (kept,) = surrogate_ssm.load(new).warnings
    assert (kept.code, kept.parts) == ("weak", WEAK.parts)

    with zipfile.ZipFile(new) as source, zipfile.ZipFile(old, "w") as target:
        manifest = json.loads(source.read("manifest.json"))
        del manifest["diagnostics"]
        target.writestr("manifest.json", json.dumps(manifest))
        for name in {*source.namelist()} - {"manifest.json"}:
            target.writestr(name, source.read(name))
    (bare,) = surrogate_ssm.load(old).warnings
    assert (bare, bare.code) == (WEAK, "stored")
