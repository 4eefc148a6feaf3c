import subprocess

import numpy as np
import pytest
from numba.core import event

import keenfit
from keenfit.cli import rehearsal
from keenfit.compute.threads import usual_threads
from keenfit.study.selection.ranking import around_trials

TABLE = {"x": np.arange(40.0), "y": np.arange(40) // 20}


@pytest.fixture(scope="module")
def trials():
    """What a study of two models hands over. The study itself is stopped."""

    def stop(*given):
        raise StopIteration(given)

    token = around_trials.set(stop)
    with pytest.raises(StopIteration) as stopped:
        keenfit.fit(TABLE, model=["logistic", "centroid"])
    around_trials.reset(token)
    return stopped.value.value


@pytest.fixture
def started(monkeypatch):
    processes, start = [], subprocess.Popen

    def recorded(*words, **options):
        processes.append(start(*words, **options))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", recorded)
    return processes


def compile_something():
    with event.trigger_event("numba:compile"):
        pass


@pytest.mark.parametrize(("threads", "compiles", "count"), [(2, 2, 1), (2, 0, 0), (1, 1, 0)])
def test_one_process_starts_if_it_can_help_and_none_outlives_the_trials(
    trials, started, threads, compiles, count
):
    with usual_threads(threads):
        started.clear()  # counting the cores may start one
        with rehearsal._rehearsed(*trials):
            for _ in range(compiles):
                compile_something()
    assert len(started) == count
    assert all(process.poll() is not None for process in started)


@pytest.mark.slow
def test_it_leaves_the_kernels_of_the_later_models_only(trials, started, monkeypatch, tmp_path):
    monkeypatch.setenv("KEENFIT_CACHE", str(tmp_path))
    with usual_threads(2), rehearsal._rehearsed(*trials):
        compile_something()
        assert started[-1].wait() == 0
    stored = " ".join(path.name for path in tmp_path.glob("kernels/*/*"))
    assert "neighbors" in stored and "logistic" not in stored
