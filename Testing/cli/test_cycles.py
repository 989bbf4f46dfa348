"""A periodic column, a sweep through it, and a series of frames."""

from pathlib import Path

import numpy as np
import pytest

from cycles import SHIFT, breath, breathing_model, frames
from patients import apart
from surrogate_ssm import load, save, track
from surrogate_ssm.fitting.series import Timing, fit_series
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.masks.labelmap import rasterise
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.files import write_volume
from surrogate_ssm.io.meshes.files import read_mesh, write_mesh
from surrogate_ssm.io.points.files import write_points
from surrogate_ssm.io.tables.files import read_table, write_table
from toy_shapes import motion, sphere


def test_a_column_is_declared_periodic_and_swept(run):
    for phase in range(0, 100, 20):
        write_mesh(Path("shapes", f"t{phase}.ply"), breath(phase))
    write_table(Path("t.csv"), ["id", "Phase (%)"], [(f"t{x}", x) for x in range(0, 100, 20)])
    build = ("build", "shapes", "--table=t.csv", "--out=m.ssm")
    assert "columns of numbers are Phase" in run(*build, "--periodic=time=100").refusal
    assert "cannot be 1" in run(*build, "--periodic=phase=1").refusal
    run(*build, "--periodic=phase=100")
    assert load("m.ssm").summary()["surrogates"]["Phase"]["period"] == 100
    assert "--out" in run("condition", "m.ssm", "--sweep=phase").refusal
    run("condition", "m.ssm", "--sweep=phase", "--steps=4", "--out=o")
    assert read_table(Path("o/sweep.csv")).numbers(0).tolist() == [0, 25, 50, 75]
    assert run("validate", "m.ssm", "--json").json["errors"].keys() >= {"none"}


def test_a_series_takes_fewer_iterations_than_its_frames_alone(run):
    save(breathing_model(), "m.ssm")
    for number, mesh in enumerate(series := frames(4), 8):  # 10 sorts before 8, but not here
        write_mesh(Path("frames", f"f{number}.stl"), mesh)
    result = run("track", "m.ssm", "frames", "--first=5", "--compare", "--out=o", "--json").json
    assert [(x["id"], x["phase"], x["trusted"]) for x in result["frames"]] == [
        (f"f{8 + n}", 5 + 25 * n, True) for n in range(4)
    ]
    assert result["iterations_saved"] == result["iterations_alone"] - result["iterations"] > 0
    for number, mesh in enumerate(series, 1):
        assert apart(read_mesh(Path(f"o/fitted_00{number}.vtp")), mesh) < 0.1


@pytest.fixture(scope="module")
def model():
    model = breathing_model()
    return model.with_landmarks(dict(zip("abc", model.space.mean[[0, -1, 150]], strict=True)))


def scan_of(mesh):
    grid = Volume(np.zeros((75, 55, 45)), SHIFT @ Affine(2 * np.eye(3), np.array([-45, -55, -75])))
    return Volume(700 * rasterise(mesh, grid).voxels.astype(np.int16), grid.index_to_lps)


def test_scans_need_points_in_the_first_frame_only(model, tmp_path):
    for number, mesh in enumerate(series := frames(3)):
        write_volume(tmp_path / "scans" / f"{number}.nrrd", scan_of(mesh))
    placed = model.locate(SHIFT(breath(5).vertices))
    points = tmp_path / "p.mrk.json"
    write_points(points, placed | {"guess": np.zeros(3)}, {"guess": "predicted"})
    found = track(model, tmp_path / "scans", images=True, first=5, points=points)
    assert [*map(apart, (x.mesh for x in found.fits), series)] == pytest.approx([0] * 3, abs=0.6)
    assert found.summary()["warnings"][0].startswith("0: Points that are marked as predicted")


def test_of_a_table_of_frames_the_first_frames_points_are_taken(model, tmp_path):
    rows = []
    for name, phase in (("f9", 5), ("f10", 55)):
        write_mesh(tmp_path / "frames" / f"{name}.ply", breath(phase))
        rows += [(name, n, *at) for n, at in model.locate(breath(phase).vertices).items()]
    write_table(points := tmp_path / "all.csv", ["id", "landmark", "x", "y", "z"], rows)
    first, _ = track(model, tmp_path / "frames", first=5, points=points).fits
    assert first.clicks.points["a"] == pytest.approx(rows[0][2:], abs=1e-3)


def test_a_first_surface_that_is_not_trusted_starts_no_other(model):
    series = [sphere(30).transformed(motion(3)), breath(5)]
    first, second = fit_series(model.condition(), series, Timing(None, [0, 1]))
    assert (first.trusted, second.trusted) == (False, True)
    assert apart(second.mesh, series[1]) < 0.1


def test_after_a_first_scan_that_is_not_trusted_the_points_only_say_where_to_look(model):
    points, shape = model.locate(SHIFT(breath(5).vertices)), frames(4)[1]
    scans = [scan_of(sphere(12).transformed(SHIFT)), scan_of(shape)]
    first, second = fit_series(model.condition(), scans, Timing(None, [0, 1]), points)
    assert (first.trusted, second.trusted, second.clicks.points) == (False, True, {})
    assert apart(second.mesh, shape) < 0.6


def test_soft_exact_and_next_on_the_command_line(run, small_femur_file):
    given = ("--set", "femur_length=441+-3", "--set", "anteversion=20")
    result = run(
        "condition", small_femur_file, *given, "--exact", "--next", "--samples=5", "--json"
    ).json
    assert (
        abs(result["samples"]["anteversion"]["bias"])
        < 0.01
        < result["samples"]["femur_length"]["sd"]
    )
    assert {"femur_length", "anteversion"}.isdisjoint(result["next"])
    text = run(
        "condition", small_femur_file, *given, "--next", "--method=kde", "--bandwidth=each"
    ).out
    assert all(each in text for each in ("given ±3", "to measure next", "its own for"))
