import shutil
from pathlib import Path

import numpy as np
import pytest

from surrogate_ssm import load, save
from surrogate_ssm.io.meshes.files import write_mesh
from surrogate_ssm.io.points.files import write_points
from surrogate_ssm.io.tables.files import write_table
from toy_shapes import model_of, pebbles

NAN_OBJ = b"v 0 0 0\nv 1 0 0\nv 0 nan 0\nv 0 0 1\nf 1 2 3\nf 1 2 4\n"


@pytest.fixture
def build(run, pebble_folder):
    return lambda *options: run("build", pebble_folder, "--out", "model.ssm", *options)


@pytest.mark.parametrize("suffix", ["ply", "stl", "obj", "vtk", "vtp", "nii.gz", "nrrd", "mha"])
@pytest.mark.parametrize("content", [b"", b"\x07not a shape\xff" * 40], ids=["empty", "garbage"])
def test_an_unreadable_shape(build, pebble_folder, suffix, content):
    (pebble_folder / f"bad.{suffix}").write_bytes(content)
    assert f"bad.{suffix}" in build().refusal
    assert not Path("model.ssm").exists()


def test_nan_coordinates(build, pebble_folder):
    (pebble_folder / "bad.obj").write_bytes(NAN_OBJ)
    assert all(word in build().refusal for word in ("bad.obj", "NaN"))


def test_all_bad_shapes_are_named_at_once(build, pebble_folder):
    (pebble_folder / "bad.obj").write_bytes(NAN_OBJ)
    (pebble_folder / "worse.ply").touch()
    outcome = build()
    assert (outcome.status, outcome.err.count("error:")) == (2, 1)
    assert all(name in outcome.err for name in ("bad.obj", "worse.ply"))


def test_fewer_than_three_shapes(run, pebble_folder):
    outcome = run("build", *pebble_folder.glob("p[12].ply"), "--out", "model.ssm")
    assert "at least three" in outcome.refusal


def test_a_duplicate_shape_id(run, pebble_folder):
    shutil.copy(pebble_folder / "p2.ply", ".")
    assert run("build", pebble_folder, "p2.ply", "--out", "m.ssm").refusal.count("p2.ply") == 2


def test_a_duplicate_id_in_the_table(build):
    Path("table.csv").write_text("id,age\np1,30\np2,40\np2,41\np3,50\np4,60\n")
    assert all(word in build("--table", "table.csv").refusal for word in ("table.csv", "p2"))


def test_a_shape_with_no_row_and_a_row_with_no_shape_are_warned_of(build):
    Path("table.csv").write_text("id,age\np9,90\np3,50\np2,\np1,30\n")
    outcome = build("--table", "table.csv", "--json")
    warnings = outcome.json["warnings"]
    assert outcome.err.splitlines() == [f"warning: {warning}" for warning in warnings]
    assert [sum(name in each for each in warnings) for name in ("p4", "line 2", "p9")] == [1, 1, 0]
    ages = load("model.ssm").surrogates["age"].values
    assert np.array_equal(ages, [30, np.nan, 50, np.nan], equal_nan=True)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--table missing.csv", "missing.csv"),
        ("--landmarks missing.fcsv", "missing.fcsv"),
        ("--template missing.ply", "missing.ply"),
        ("--template missing.ssm", "missing.ssm"),
        ("--measurements tibia", "tibia"),
        ("--measurements femur", "--landmarks"),
        ("--vertices 0", "--vertices"),
        ("--vertices 500 --correspondence given", "--vertices"),
        ("--variance 95", "--variance"),
        ("--variance nan", "--variance"),
        ("--out shapes", "is a folder"),
        ("--out shapes/p1.ply --overwrite", "would replace an input"),
        ("--out shapes/p1.ply/model.ssm", "Cannot write"),
    ],
)
def test_a_mistaken_build_option(build, options, named):
    assert named in build(*options.split()).refusal


def test_a_build_replaces_no_file_that_is_not_a_model(build):
    Path("notes").write_text("id,age\n")
    assert "would be lost" in build("--out", "notes").refusal
    assert Path("notes").read_text() == "id,age\n"
    assert [build("--out", "plain").status for _ in range(2)] == [0, 0]


def test_an_unknown_surrogate_lists_the_known_ones(run, small_femur_file, small_femur_model):
    message = run("condition", small_femur_file, "--set", "hieght=170").refusal
    assert all(name in message for name in ("hieght", *small_femur_model.surrogates))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--set height", "NAME=VALUE"),
        ("--set height=tall", "'tall'"),
        ("--set height=inf", "'inf'"),
        ("--set sex=X", "F and M"),
        ("--set age=30 --set Age=40", "twice"),
        ("--bandwidth 0.5", "kde"),
        ("--method kde --bandwidth 1e-12", "from 1e-6 to 1e6"),
        ("--method kde --bandwidth nan", "not nan"),
        ("--samples -1", "negative"),
        ("--samples 1 --seed -1", "negative"),
        ("--samples 100000000000", "at most"),
    ],
)
def test_a_mistaken_condition_option(run, small_femur_file, options, named):
    assert named in run("condition", small_femur_file, *options.split()).refusal


@pytest.mark.parametrize("command", ["info", "condition", "measure shapes"])
@pytest.mark.parametrize("share", [None, 0, 0.5], ids=["missing", "empty", "cut short"])
def test_a_damaged_model(run, small_femur_file, pebble_folder, command, share):
    if share is not None:
        content = small_femur_file.read_bytes()
        Path("bad.ssm").write_bytes(content[: int(share * len(content))])
    name, *rest = command.split()
    assert "bad.ssm" in run(name, "bad.ssm", *rest).refusal


def test_a_newer_model(run, build, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr("surrogate_ssm.io.models.ssm.FORMAT_VERSION", 99)
        build()
    assert all(word in run("info", "model.ssm").refusal for word in ("model.ssm", "99", "Upgrade"))


@pytest.mark.parametrize(
    ("failure", "status"),
    [(KeyboardInterrupt(), 130), (OSError(28, "No space left on device"), 2)],
    ids=["interrupted", "disk full"],
)
def test_a_build_that_stops_while_writing_leaves_the_old_model(build, monkeypatch, failure, status):
    def fail(file, *_, **__):
        file.write(b"half an array")
        raise failure

    build()
    before = Path("model.ssm").read_bytes()
    monkeypatch.setattr(np, "save", fail)
    outcome = build("--variance", "0.5")
    assert (outcome.status, outcome.err.count("\n")) == (status, 1)
    assert Path("model.ssm").read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == [
        ".model.ssm.surrogate-ssm",
        "model.ssm",
        "shapes",
    ]


def test_a_failed_build_leaves_the_old_model(build, pebble_folder):
    build()
    before = Path("model.ssm").read_bytes()
    (pebble_folder / "bad.ply").touch()
    assert build().status == 2
    assert Path("model.ssm").read_bytes() == before


def test_measuring_does_not_write_over_its_input(run, small_femur_file, pebble_folder):
    outcome = run("measure", small_femur_file, pebble_folder, "--out", pebble_folder)
    assert "would replace an input" in outcome.refusal


@pytest.mark.parametrize("command", ["demo", "condition {model}", "measure {model} shapes"])
def test_a_file_where_a_folder_is_wanted(run, small_femur_file, pebble_folder, command):
    Path("taken").touch()
    words = [word.format(model=small_femur_file) for word in command.split()]
    assert "taken" in run(*words, "--out", "taken").refusal


@pytest.mark.parametrize(
    "arguments",
    [
        "measure p1.mrk.json",
        "measure completed",
        "measure measurements.csv",
        "track fitted_001.vtp",
        "track .",
        "track completed --points=frames.csv",
    ],
)
def test_no_output_replaces_an_input(run, arguments):
    shape, *_ = shapes = pebbles(3, vertices=8)
    model = model_of(shapes)
    save(model.with_landmarks({"top": model.space.mean[0]}), "m.ssm")
    write_points(Path("p1.mrk.json"), dict(zip("abcdefgh", shape.vertices, strict=True)))
    rows = [(name, n, *at) for name in ("p1", "p2") for n, at in enumerate(shape.vertices)]
    for table in ("measurements.csv", "frames.csv"):
        write_table(Path(table), ["id", "landmark", "x", "y", "z"], rows)
    for mesh in ("completed/p1.vtp", "fitted_001.vtp"):
        write_mesh(Path(mesh), shape)
    command, *inputs = arguments.split()
    assert "would replace an input" in run(command, "m.ssm", *inputs, "--out=.").refusal
