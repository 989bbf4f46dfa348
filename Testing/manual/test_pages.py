"""What the manual says outside its code blocks: links, commands, flags and public names."""

import json
import re

import pytest

import surrogate_ssm
from manual.commands import check
from manual.pages import PAGES, ROOT, commands
from surrogate_ssm.cli.main import main

BY_PATH = {page.path: page for page in PAGES.values()}


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for path, anchor in PAGES[name].links:
        assert path.exists()
        assert not anchor or anchor in BY_PATH[path].anchors, path.name


def test_the_readme_links_to_every_page():
    assert BY_PATH.keys() - {path for path, _ in PAGES["README.md"].links} == {ROOT / "README.md"}


def test_commands_in_sentences_parse():
    """But for those that are only named, such as `surrogate-ssm fit`."""
    for span in {span for page in PAGES.values() for span in page.spans}:
        if re.match(r"surrogate-ssm \w+ |(python Testing/benchmarks/)?run\.py ", span):
            check(*commands(re.sub(r"^run\.py", "python Testing/benchmarks/run.py", span)))


def test_every_command_and_flag_is_described(capsys):
    def help_on(*command):
        with pytest.raises(SystemExit):
            main([*command, "--help"])
        return capsys.readouterr().out

    names = re.findall(r"(?m)^    (\w+) ", help_on())
    assert "build" in names
    page = PAGES["docs/reference/commands.md"]
    assert set(names) <= {span.split()[0] for span in page.spans}
    flag = re.compile(r"--[a-z][a-z-]*[a-z]")
    described = set(flag.findall(page.text))
    for name in names:
        assert set(flag.findall(help_on(name).split("\n\n")[0])) <= described, name


def test_every_public_name_is_described():
    described = {span.partition("(")[0] for span in PAGES["docs/reference/python.md"].spans}
    assert set(surrogate_ssm.__all__) <= described


def test_all_that_the_released_manual_showed_is_described():
    released = json.loads((ROOT / "Testing/released/3ce61f4/interface.json").read_bytes())
    for page, owners in {
        "python": released["python"].values(),
        "slicer": [released["SurrogateSSMLogic"]],
    }.items():
        spans = PAGES[f"docs/reference/{page}.md"].spans
        described = {span.partition("(")[0] for span in spans}
        for members in owners:
            assert members.keys() <= described
