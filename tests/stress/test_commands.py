"""Whatever befalls a command, what was saved stays whole, and nothing else is left behind."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest

from keenfit import load

if os.name != "posix":
    pytest.skip("needs signals and limits", allow_module_level=True)

from stress import mishaps
from stress.mishaps import IN_PARTS, Command

pytestmark = pytest.mark.slow

FOLDER = "--out out --overwrite"
COMMANDS = {
    "fit": f"fit old.csv --model linear {FOLDER}",
    "fit in parts": f"fit old.csv --model linear {FOLDER} {IN_PARTS}",
    "predict": "predict out new.csv --out out/predictions.csv",
    "update": "update out new.csv",
    "update in parts": f"update out new.csv {IN_PARTS}",
    "cluster": f"cluster old.csv --k 2 {FOLDER}",
    "compress": f"compress old.csv --codes 1 {FOLDER}",
    "rules": f"rules baskets.txt {FOLDER}",
}
every_command = pytest.mark.parametrize("words", [*map(str.split, COMMANDS.values())], ids=COMMANDS)


@pytest.fixture(scope="module")
def earlier_work(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("earlier"), np.random.default_rng(0)
    for name in ("old.csv", "new.csv"):
        table = rng.normal(size=(400, 3)) @ [[1, 0, 2], [0, 1, -1], [0, 0, 1]]
        np.savetxt(folder / name, table, "%.3f", ",", header="a,b,z", comments="")
    (folder / "baskets.txt").write_text("tea,milk\ntea,milk,jam\nbread,jam\n" * 20)
    (folder / "scratch").mkdir()
    assert Command(folder, [*COMMANDS["fit"].split(), "--test-size=0"]).outcome() == (0, "")
    for name in ("predictions", "clusters", "codes", "rules"):
        (folder / "out" / f"{name}.csv").write_text("earlier")
    return folder


@pytest.fixture
def folder(earlier_work):
    with tempfile.TemporaryDirectory() as name:  # pytest's own are closed to other users
        yield Path(shutil.copytree(earlier_work, name, dirs_exist_ok=True))


def contents(folder, pattern="*"):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob(pattern)}


def stopped(folder, words, number):
    command = Command(folder, words, mishaps.hangs_while_writing)
    command.wait_for_pause()
    os.kill(command.process.pid, number)
    return command.outcome()


@every_command
def test_ctrl_c_waits_for_nothing_and_leaves_no_trace(folder, words):
    before = contents(folder)
    assert stopped(folder, words, signal.SIGINT) == (130, "Interrupted.\n")
    assert contents(folder) == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_request_to_stop_leaves_not_even_the_new_folder(folder, number):
    shutil.rmtree(folder / "out")
    before = contents(folder)
    assert stopped(folder, COMMANDS["fit"].split(), number) == (128 + number, "")
    assert contents(folder) == before


@every_command
def test_a_kill_loses_nothing_and_the_next_run_tidies_up_though_its_pipe_is_closed(folder, words):
    before = contents(folder)
    assert stopped(folder, words, signal.SIGKILL) == (-signal.SIGKILL, "")
    assert before.items() < contents(folder).items()
    assert not any((folder / "scratch").iterdir())
    code, message = Command(folder, [*words, "--json"], mishaps.closed_pipe).outcome()
    assert code == 141 and all(line.startswith("Wrote") for line in message.splitlines())
    after = contents(folder)
    assert after.keys() == before.keys() and after != before
    load(folder / "out" / "model.keenfit")


@every_command
def test_a_full_disk_is_named_and_changes_nothing(folder, words):
    before = contents(folder)
    code, message = Command(folder, words, partial(mishaps.full_disk, 100)).outcome()
    assert (code, message.count("\n")) == (2, 1), message
    assert "File too large" in message and ".part" not in message
    assert (str(folder / "scratch") if IN_PARTS in words else "out") in message.split("File too")[0]
    assert contents(folder) == before


def test_room_for_the_model_but_not_for_its_report_changes_neither(folder):
    before, mishap = contents(folder), partial(mishaps.full_disk, 100_000)
    code, message = Command(folder, COMMANDS["fit"].split(), mishap).outcome()
    assert code == 2 and "Cannot write in out: File too large" in message
    assert contents(folder) == before


@pytest.mark.parametrize("words", [*COMMANDS.values(), "fit x", "cluster x", "rules x"])
def test_an_unwritable_folder_is_refused_before_any_data_is_read(folder, words):
    for data in (*folder.glob("*.csv"), folder / "baskets.txt"):
        data.unlink()
    before = contents(folder)
    for path in (folder, folder / "out"):
        path.chmod(0o555)
    code, message = Command(folder, words.split(), mishaps.ordinary_user).outcome()
    assert code == 2 and message.startswith("Error: Cannot write in"), message
    assert contents(folder) == before


@pytest.mark.parametrize("command", ["fit", "predict", "update"])
def test_a_read_only_file_is_not_replaced(folder, command):
    before = contents(folder)
    for path in (folder, *before):
        path.chmod(0o777 if path.is_dir() else 0o444)
    code, message = Command(folder, COMMANDS[command].split(), mishaps.ordinary_user).outcome()
    assert code == 2 and "is read-only" in message
    assert contents(folder) == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("streams", "code", "lines"), [("--json >/dev/full", 2, 2), (">&- 2>/dev/full", 0, 0)]
)
def test_a_full_or_closed_stream_costs_no_file(folder, streams, code, lines):
    line = f"PYTHONUNBUFFERED= {shlex.quote(sys.executable)} -m keenfit {COMMANDS['predict']}"
    done = subprocess.run(f"{line} {streams}", shell=True, cwd=folder, capture_output=True)
    messages = [line for line in done.stderr.splitlines() if b"Compiling" not in line]
    assert (done.returncode, len(messages)) == (code, lines), messages
    assert len((folder / "out" / "predictions.csv").read_text().splitlines()) == 401


@pytest.mark.parametrize("overwrite", [[], ["--overwrite"]])
def test_two_runs_into_one_folder_leave_the_files_of_one(folder, overwrite):
    shutil.rmtree(folder / "out")
    words = ["--model=linear", "--out=out", *overwrite]
    slower = Command(folder, ["fit", "old.csv", "--target=a", *words], mishaps.waits_while_writing)
    slower.wait_for_pause()
    assert Command(folder, ["fit", "new.csv", "--target=b", *words]).outcome() == (0, "")
    slower.resume()
    code, message = slower.outcome()
    assert (code, "exists already" in message) == ((0, False) if overwrite else (2, True))
    model, report = sorted((folder / "out").iterdir())
    target, data = ("a", "old.csv") if overwrite else ("b", "new.csv")
    assert load(model).schema.target == target and data in report.read_text()


@pytest.mark.skipif(psutil.cpu_count() < 2, reason="one core gets no second process")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_process_that_compiles_ends_with_the_command(folder, number):
    cache = folder / "cache"
    variables = os.environ | {"KEENFIT_CACHE": str(cache), "OMP_NUM_THREADS": "2"}
    words = [sys.executable, "-m", "keenfit", "fit", "digits", "--model=centroid,knn,mlp"]
    with subprocess.Popen(words, cwd=folder, env=variables, stderr=subprocess.DEVNULL) as command:
        parent = psutil.Process(command.pid)
        while not (helpers := [*filter(is_compiling, parent.children())]):
            assert command.poll() is None
            time.sleep(0.05)
        command.send_signal(number)
    while is_compiling(helpers[0]):
        time.sleep(0.05)
    assert not list(cache.rglob("*neural*"))  # it would have compiled these first


def is_compiling(process):
    try:
        return "perform()" in "".join(process.cmdline())
    except psutil.NoSuchProcess:
        return False
