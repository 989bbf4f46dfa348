from dataclasses import dataclass
from json import loads

import pytest

from surrogate_ssm.cli.main import main
from surrogate_ssm.io.meshes.files import write_mesh
from toy_shapes import pebbles


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return loads(self.out)

    @property
    def untrusted(self):
        """The JSON of a command that finished, and does not trust its result."""
        assert self.status == 3, self.err
        result = loads(self.out)
        assert not result["trusted"]
        return result

    @property
    def refusal(self):
        """The one message that a user's mistake gets."""
        assert (self.status, self.out) == (2, "")
        assert self.err.startswith("error: ")
        assert self.err.count("\n") == 1
        return self.err


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and captures what even compiled code prints."""
    monkeypatch.chdir(tmp_path)

    def run(command, *arguments):
        capfd.readouterr()
        status = main([command, "--progress=none", *map(str, arguments)])
        return Outcome(status, *capfd.readouterr())

    return run


@pytest.fixture
def pebble_folder(tmp_path):
    """Holds p1.ply to p4.ply, which are in correspondence."""
    for number, mesh in enumerate(pebbles(4), 1):
        write_mesh(tmp_path / "shapes" / f"p{number}.ply", mesh)
    return tmp_path / "shapes"
