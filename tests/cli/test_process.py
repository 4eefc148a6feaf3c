"""What only a whole process shows."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest


def start(*words, **variables):
    command = [sys.executable, "-m", "keenfit", *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | variables, text=True, **pipes)


def test_help_imports_nothing_heavy(run_python):
    script = """
        import sys
        from keenfit.cli import app
        app(["fit", "--help"], standalone_mode=False)
        print({"numba", "numpy", "sklearn", "polars", "plotly"} & set(sys.modules))
    """
    printed = run_python(script)
    assert "--test-size" in printed and printed.endswith("set()")


@pytest.mark.slow
def test_a_closed_pipe_ends_the_command_quietly(plane):
    Path("many.csv").write_text("a,b\n" + "0.1,0.7\n" * 100_000)
    with start("predict", plane, "many.csv") as process:
        assert process.stdout.readline().startswith("prediction")
        process.stdout.close()
        assert "Error" not in process.stderr.read()
        assert process.wait() == 141


@pytest.mark.slow
def test_a_first_run_says_that_it_compiles_and_can_be_interrupted(keenfit, tmp_path):
    with start("fit", "digits", "--out", "m", KEENFIT_CACHE=str(tmp_path / "empty")) as process:
        assert "Compiling" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate() == ("", "Interrupted.\n")
    assert process.returncode == 130
    assert not Path("m").exists()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's peak memory")
@pytest.mark.parametrize(
    ("options", "correct"), [("--model centroid", 8203), ("--model knn --set n_neighbors=1", 9691)]
)
def test_mnist_gives_the_published_counts_in_little_memory(
    run_python, public_data, tmp_path, options, correct
):
    words = ["fit", str(public_data / "mnist"), "--out", str(tmp_path), "--json", *options.split()]
    script = f"""
        from keenfit.cli import app
        app({words!r}, standalone_mode=False)
        print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
    """
    record, _, kilobytes = run_python(script).rpartition("\n")
    assert json.loads(record)["test"]["correct"] == correct
    assert int(kilobytes) * 1024 < 600e6
