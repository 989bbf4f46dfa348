"""Running the manual's shell commands, and the list of those that are only read."""

import argparse
import re
import runpy
import sys
from unittest.mock import patch

import pytest

from manual.pages import ROOT
from surrogate_ssm.cli.main import main

NOT_RUN = {
    r"surrogate-ssm download\b": "it would contact the public address; test_download.py has a copy",
    r"surrogate-ssm demo\b": ".ci/run runs it whole, and conftest.py makes a small one",
    r"surrogate-ssm study\b": "it starts processes; Testing/workflows/studying runs it",
    r"python3? Testing/benchmarks/run\.py\b": "benchmarks take minutes, and need the real data",
    r"python3? tools/package\.py\b": "Testing/packaging runs it, on a copy of the repository",
    r"python3 -m venv \.venv$": "installing, which .ci/run does",
    r"pip install (-q )?\.(\[[\w,]+\])?$": "installing, which .ci/run does",
    r"pytest -n 2 --dist loadfile$": "these tests themselves",
    r"bash \.ci/run$": "these tests themselves",
    r"(source|\.) \.venv/bin/activate$": "it only changes the shell",
    r"cd surrogate-ssm-demo$": "the examples start there",
}
"""By how a command starts, why it is not run. Our own programs still parse its arguments."""


def carry_out(words):
    """Run a command in this process, or check one that is listed. Any other fails."""
    line = " ".join(words)
    if any(re.match(start, line) for start in NOT_RUN):
        check(words)
    elif words[0] == "surrogate-ssm":
        assert main(words[1:]) == 0, line
    else:
        pytest.fail(f"Nothing runs `{line}`. If it cannot be run, say why in NOT_RUN.")


def check(words):
    """Parse the arguments of one of our programs, and do none of its work."""
    match words:
        case ["surrogate-ssm", *arguments]:
            _parsed(lambda: main(arguments))
        case ["python" | "python3", script, *arguments] if script.endswith(".py"):
            program = runpy.run_path(str(ROOT / script))
            with patch.object(sys, "argv", [script, *_without_placeholders(arguments)]):
                options = _parsed(program["main"])
            if "TOPICS" in program:
                assert set(options.names) <= {*program["TOPICS"], *program["PEERS"], "peers"}
        case ["pip", *_, target] if target.endswith("]"):
            project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
            for extra in re.findall(r"\w+", target):
                assert f"\n{extra} = [" in project


class _Stop(BaseException):
    """Carries the options out of a program that has just parsed them."""


def _parsed(program):
    parse = argparse.ArgumentParser.parse_args

    def stop(*arguments):
        raise _Stop(parse(*arguments))

    with patch.object(argparse.ArgumentParser, "parse_args", stop), pytest.raises(_Stop) as stopped:
        program()
    return stopped.value.args[0]


def _without_placeholders(words):
    """``[NAME...] [--model femur.ssm]`` gives ``--model femur.ssm``."""
    return [word.strip("[]") for word in words if not re.fullmatch(r"\[?[A-Z]+\.\.\.\]?", word)]
