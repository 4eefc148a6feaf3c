"""`--scheduler` changes where a job runs, and nothing else."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import pytest

from keenfit.data.memory import Budget

slow = pytest.mark.slow


@pytest.fixture
def table(keenfit, monkeypatch):
    """rows.csv, which `--memory 1GB` streams in a dozen parts."""
    usual = Budget.of
    monkeypatch.setattr(
        Budget, "of", lambda memory=None: Budget(1000, 512) if memory == "1GB" else usual(memory)
    )
    rng = np.random.default_rng(0)
    a, b, town = rng.normal(size=900), rng.normal(size=900), rng.choice(["Ely", "Rye"], 900)
    z = a - 2 * b + (town == "Rye") + rng.normal(size=900)
    columns = {"a": a.round(3), "b": b.round(3), "town": town, "z": z.round(3)}
    pl.DataFrame(columns).write_csv("rows.csv")
    return "rows.csv"


def timeless(record):
    if isinstance(record, dict):
        return {k: timeless(v) for k, v in record.items() if k not in ("seconds", "files", "spill")}
    return list(map(timeless, record)) if isinstance(record, list) else record


def tasks_done(cluster, job):
    def count(dask_scheduler):
        prefix = dask_scheduler.task_prefixes.get(f"keenfit-{job}")
        return 0 if prefix is None else prefix.state_counts["memory"]

    return cluster.run_on_scheduler(count)


def same_on_workers(keenfit, cluster, job, *words, out=None):
    """Run it here and there, and give how many tasks of that `job` the workers did."""
    before, records = tasks_done(cluster, job), []
    for place, where in {"here": [], "there": ["--scheduler", cluster.scheduler.address]}.items():
        records.append(timeless(keenfit.json(*words, *where, *(["--out", place] if out else []))))
    assert records[0] == records[1]
    for name in out or ():
        assert Path("here", name).read_bytes() == Path("there", name).read_bytes()
    return tasks_done(cluster, job) - before


@slow
def test_a_study_in_memory_spreads_its_candidates(keenfit, cluster, table):
    words = "fit", table, "--model", "linear,ridge,knn"
    assert same_on_workers(keenfit, cluster, "trial", *words, out=["model.keenfit"]) == 4


@slow
def test_streamed_jobs_run_on_the_workers(keenfit, cluster, table):
    words = "fit", table, "--model", "ridge", "--memory", "1GB"
    assert same_on_workers(keenfit, cluster, "pass", *words, out=["model.keenfit"]) > 6
    for command in ("predict", "evaluate"):
        assert same_on_workers(keenfit, cluster, "read", command, "here", table, *words[-2:]) > 6


@slow
def test_a_streamed_clustering_runs_on_the_workers(keenfit, cluster, table):
    words = "cluster", table, "--k", "3", "--memory", "1GB"
    assert same_on_workers(keenfit, cluster, "pass", *words, out=["clusters.csv"]) > 6


@slow
def test_a_time_budget_still_finishes_one_model(keenfit, cluster, table):
    where = "--scheduler", cluster.scheduler.address
    record = keenfit.json("fit", table, "--model", "linear,ridge", "--time-budget", 1e-9, *where)
    assert record["candidates"][0]["cv"]


@slow
def test_a_file_that_workers_cannot_see_is_refused(keenfit, cluster, table):
    with Path(table).open("rb") as file:
        Path("private.csv").symlink_to(f"/proc/self/fd/{file.fileno()}")  # another in each process
        where = "--memory", "1GB", "--scheduler", cluster.scheduler.address
        assert "cannot see" in keenfit.refusal("cluster", "private.csv", *where)


@slow
@pytest.mark.parametrize(("version", "message"), [("0.0.9", "has keenfit 0.0.9"), (None, "has no")])
def test_workers_need_this_version(keenfit, cluster, version, message):
    def pretend(version):
        import sys
        import types

        sys.real_keenfit = sys.modules.get("keenfit") or __import__("keenfit")
        sys.modules["keenfit"] = version and types.SimpleNamespace(__version__=version)

    def restore():
        import sys

        sys.modules["keenfit"] = sys.real_keenfit

    cluster.run(pretend, version)
    try:
        refusal = keenfit.refusal("fit", "digits", "--scheduler", cluster.scheduler.address)
    finally:
        cluster.run(restore)
    assert message in refusal


@slow
def test_an_address_needs_a_scheduler_and_workers(keenfit, monkeypatch):
    from distributed import LocalCluster

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert "No Dask scheduler" in keenfit.refusal("fit", "digits", "--scheduler", address)
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=0, host="127.0.0.1", **quiet) as empty:
        refusal = keenfit.refusal("fit", "digits", "--scheduler", empty.scheduler_address)
    assert "has no workers" in refusal


@slow
def test_local_workers_listen_on_loopback_and_go_with_ctrl_c(keenfit, table):
    Path("scratch").mkdir()
    command = [sys.executable, "-m", "keenfit", "fit", table, "--scheduler", "local"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    env = os.environ | {"TMPDIR": str(Path("scratch").absolute())}
    with subprocess.Popen([*command, "--memory", "1.2GB"], env=env, **pipes) as job:
        while not any(Path("scratch").rglob("storage")):
            assert job.poll() is None
            time.sleep(0.05)
        workers = (parent := psutil.Process(job.pid)).children(recursive=True)
        hosts = {each.laddr.ip for one in (parent, *workers) for each in one.net_connections()}
        job.send_signal(signal.SIGINT)
        assert job.communicate(timeout=120) == ("", "Interrupted.\n")
    assert (job.returncode, len(workers), hosts) == (130, 1, {"127.0.0.1"})
    assert not workers[0].is_running()
    assert not any(Path("scratch").iterdir())


def test_without_dask_the_error_says_how_to_install_it(keenfit, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install ".[dask]"' in keenfit.refusal("fit", "digits", "--scheduler", "local")


def test_a_word_that_is_no_address_is_refused(keenfit):
    assert "no address with a port" in keenfit.refusal("cluster", "digits", "--scheduler", "locl")


@pytest.mark.filterwarnings("default")
def test_with_no_room_for_workers_the_job_runs_on_threads(keenfit, plane):
    result = keenfit.run("evaluate", plane, "plane.csv", "--scheduler", "local", "--memory", "0.5G")
    assert result.exit_code == 0
    assert "runs on threads instead" in result.stderr
