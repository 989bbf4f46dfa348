"""A verdict reaches every output and the exit status."""

import csv
from pathlib import Path

from cycles import breathing_model, frames
from surrogate_ssm import save
from surrogate_ssm.io.meshes import write_mesh
from toy_shapes import pebble


def rows_of(path):
    return [*csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines())]


def statuses(row):
    return {cell for column, cell in row.items() if column.endswith("_status")}


def test_one_odd_shape_among_sound_ones_is_untrusted_throughout(
    run, small_femur_file, small_femur_model
):
    mean = small_femur_model.mean_mesh
    write_mesh(Path("odd.ply"), mean.with_vertices(mean.vertices * [1.3, 0.8, 1]))
    write_mesh(Path("usual.ply"), mean)
    command = ("measure", small_femur_file, "odd.ply", "usual.ply")
    odd, usual = run(*command, "--out=out", "--json").untrusted["shapes"]
    assert (set(odd["status"].values()), usual["trusted"]) == ({"untrusted"}, True)
    assert [*map(statuses, rows_of("out/measurements.csv"))] == [{"untrusted"}, {"observed"}]
    assert run(*command).out.count("NOT TRUSTED") == 1


def test_a_series_with_an_untrusted_frame_is_not_trusted(run, tmp_path):
    (tmp_path / "volume.json").write_text('{"measurements": {"volume": {"type": "volume"}}}')
    save(breathing_model(), "plain.ssm")
    run("convert", "plain.ssm", "m.ssm", "--measurements=volume.json")
    for number, mesh in enumerate([frames(1)[0], pebble(15, 60, 140)]):
        write_mesh(Path(f"frames/f{number}.stl"), mesh)
    result = run("track", "m.ssm", "frames", "--first=5", "--out=out", "--json").untrusted
    assert result["reasons"][0].startswith("f1: ")
    assert [*map(statuses, rows_of("out/frames.csv"))] == [{"observed"}, {"untrusted"}]
