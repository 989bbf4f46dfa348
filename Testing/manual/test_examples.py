"""Every code block of the manual, in the order of its page.

An example that needs a new file gets it in conftest.py. A command that cannot run here is listed in
commands.py.
"""

import shutil
from pathlib import Path

import pytest
import slicer

from manual.commands import carry_out
from manual.pages import PAGES, Page, commands
from slicer_rig.application import start
from surrogate_ssm import load, read_definitions
from surrogate_ssm.io.points.files import read_points
from surrogate_ssm.io.tables.files import read_table
from surrogate_ssm.workflows import example

start()  # before any example imports the module

pytestmark = pytest.mark.usefixtures("_in_folder")

NOT_RUN = {
    'slicer.selfTests["SurrogateSSM"]()\n': "Testing/packaging runs it, from the unpacked archive",
}


def follow(page):
    """As a reader would. The Python blocks of a page share their names."""
    names = {}
    for block in page.blocks:
        print(f"{page.name}:{block.line}")
        match block.language:
            case "sh":
                for words in commands(block.code):
                    carry_out(words)
            case "python" if block.code not in NOT_RUN:
                exec(compile("\n" * block.line + block.code, page.path, "exec"), names)
            case "json":
                definitions = read_definitions(_saved("definitions.json", block.code))
                model = load("femur.ssm").with_definitions(definitions)
                measured = model.measure(model.mean_shape())
                assert measured.keys() >= definitions.of("measurements").keys()
            case "csv":
                read = read_points if ",x,y,z" in block.code else read_table
                assert read(_saved("table.csv", block.code))
            case "python" | "text":
                pass
            case other:
                pytest.fail(
                    f"Nothing runs a block marked '{other}'. If it is no code, mark it text."
                )


def _saved(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return Path(name)


@pytest.fixture
def _scene(demo, monkeypatch):
    """An empty one. Jobs run in this process, and the example's job finds the small demo made."""
    from SurrogateSSMLib.jobs.job import Job

    def copied(folder, *_, **__):
        shutil.copytree(demo[0], folder, dirs_exist_ok=True)
        return demo[1]

    monkeypatch.setattr(example, "make_example", copied)
    monkeypatch.setattr(Job, "run", Job.run_here)
    slicer.mrmlScene.Clear()
    yield
    slicer.mrmlScene.Clear()


@pytest.mark.usefixtures("_scene")
@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if page.blocks])
def test_the_examples_run(name, capfd):
    follow(PAGES[name])
    printed = capfd.readouterr().err  # MRML only prints its errors, and those of observers
    assert not any(sign in printed for sign in ("ERR|", "ERROR", "Traceback")), printed


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("sh", "surrogate-ssm info unprepared.ssm"),
        ("sh", "surrogate-ssm demo --no-such-flag"),
        ("sh", "python Testing/benchmarks/run.py no_such_topic"),
        ("sh", "another-program femur.ssm"),
        ("python", "print(model)"),
        ("bash", "surrogate-ssm info femur.ssm"),
        ("", "surrogate-ssm info femur.ssm"),
    ],
)
def test_an_example_that_is_wrong_or_unprepared_fails(language, code):
    with pytest.raises((AssertionError, NameError, SystemExit, pytest.fail.Exception)):
        follow(Page("page.md", f"```{language}\n{code}\n```\n"))
