"""Studies in other processes: workers that die, a run that is killed, and a Dask cluster."""

import json
import os
import subprocess
import sys
from concurrent.futures import BrokenExecutor, Executor, Future
from pathlib import Path

import pytest

from studies import dying_on_b, verdicts
from surrogate_ssm import read_study, study
from surrogate_ssm.cli.main import main
from surrogate_ssm.workflows.studying import running


class Broken(Executor):
    """As a process pool is once one of its workers has died."""

    submitted = 0

    def submit(self, *_):
        self.submitted += 1
        (future := Future()).set_exception(BrokenExecutor())
        return future


def numbers(result):
    return [(x.measurements, x.intervals95, x.landmarks) for x in result.cases if x.found]


def test_a_worker_that_dies_costs_its_own_case_and_the_next_run_does_that(
    model, surfaces, monkeypatch, written
):
    with monkeypatch.context() as patch:
        patch.setattr(running, "carry_out", dying_on_b)
        result = study(model, surfaces, out="out", jobs=2, executor=(pool := Broken()))
    assert pool.submitted == 2
    assert verdicts(result) == {"a, right": "trusted", "b": "failed", "c, right": "trusted"}
    assert result.worklist[0].reasons[0].code == "worker_died"
    assert study(model, surfaces, out="out").trusted
    assert written() == ["b, right"]
    assert numbers(result)[:1] == numbers(study(model, surfaces / "a.ply", out="here"))


def test_a_killed_run_carries_on(model_file, surfaces, capfd):
    arguments = ["study", str(model_file), str(surfaces), "--out=out", "--json"]
    command = [sys.executable, "-m", "surrogate_ssm", *arguments]
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | paths) as run:
        assert b" left" in next(line for line in run.stderr if b"1/3" in line)
        run.kill()
        run.stderr.read()  # which ends only once the worker has gone too
    assert read_study("out").unfinished
    first = Path("out/a/right/shape.ply").stat().st_mtime_ns
    assert study(model_file, surfaces, out="out").trusted
    assert Path("out/a/right/shape.ply").stat().st_mtime_ns == first

    assert main(arguments) == 0
    case = json.loads(capfd.readouterr().out)["cases"][0]
    assert (case["id"], case["side"], case["found"], case["trusted"]) == ("a", "right", True, True)
    assert case.keys() >= {"reasons", "landmarks", "measurements", "status", "intervals95"}


def test_the_command_says_which_cases_need_a_look(model_file, surfaces, capfd):
    (surfaces / "b.ply").write_text("ply")
    study(model_file, surfaces, out="out")
    assert main(["study", str(model_file), str(surfaces), "--out=out"]) == 3
    printed = capfd.readouterr().out
    assert "b: FAILED. Cannot read b.ply" in printed
    assert "3 results of 3 cases: 2 trusted, 1 failed." in printed


def test_a_dask_cluster_goes_on_past_a_worker_that_dies(model, surfaces, monkeypatch):
    if not os.environ.get("CI"):
        pytest.importorskip("distributed")
    import dask
    from distributed import Client, LocalCluster

    monkeypatch.setattr(running, "carry_out", dying_on_b)
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=1, threads_per_worker=1, **on_loopback) as cluster,
        Client(cluster) as client,
    ):
        inputs = [surfaces / "b.ply", surfaces / "c.ply"]
        result = study(model, inputs, out="out", jobs=1, executor=client.get_executor())
    assert verdicts(result) == {"b": "failed", "c, right": "trusted"}
    assert "KilledWorker" in result.worklist[0].reasons[0]
