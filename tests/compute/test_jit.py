"""The kernel cache, tried in new processes on a small copy of the package."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import keenfit

CALLEE = """
import numpy as np
from keenfit.compute.jit import jit, jit_part

@jit_part
def start():
    return 10

@jit
def offset():
    return start()
"""
CALLER = """
from keenfit.callee import offset
from keenfit.compute.jit import jit

@jit
def shifted(x):
    return 2 * x + offset()
"""
MEETING = """
import os, time

def sync_once_both_have_written(_):
    os.makedirs(f"{os.environ['MEETING']}/{os.getpid()}", exist_ok=True)
    while len(os.listdir(os.environ["MEETING"])) < 2:
        time.sleep(0.01)

os.fsync = sync_once_both_have_written
"""
SCRIPT = """
from numba.core.event import install_recorder
from keenfit.caller import offset, shifted

with install_recorder("numba:compile") as compilations:
    answer = shifted(1)
    assert shifted(0) == offset()
print(answer, "compiled" if compilations.buffer else "loaded")
"""


@pytest.fixture
def package(tmp_path):
    source, copy = Path(keenfit.__file__).parent, tmp_path / "site" / "keenfit"
    (copy / "compute").mkdir(parents=True)
    shutil.copy(source / "__init__.py", copy)
    for name in ("__init__.py", "jit.py", "pipeline.py"):
        shutil.copy(source / "compute" / name, copy / "compute")
    shutil.copytree(source / "compute" / "disk", copy / "compute" / "disk")
    (copy / "callee.py").write_text(CALLEE)
    (copy / "caller.py").write_text(CALLER)
    return copy


@pytest.fixture
def run(package, run_python, tmp_path):
    usual = {
        "PYTHONPATH": package.parent,
        "PYTHONDONTWRITEBYTECODE": 1,
        "KEENFIT_CACHE": tmp_path / "cache",
    }
    return lambda **variables: run_python(SCRIPT, **(usual | variables))


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_a_second_process_compiles_nothing_and_edits_are_never_stale(package, run):
    assert run() == "12 compiled"
    assert run() == "12 loaded"
    edit(package / "caller.py", "2 * x", "3 * x")
    assert run() == "13 compiled"
    edit(package / "callee.py", "10", "20")
    assert run() == "23 compiled"


@pytest.mark.slow
def test_two_processes_may_store_the_same_kernels_at_once(package, run, tmp_path):
    (package / "callee.py").write_text(CALLEE + MEETING)
    (meeting := tmp_path / "meeting").mkdir()
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda _: run(MEETING=meeting), "ab")) == ["12 compiled"] * 2
    assert len(list(meeting.iterdir())) == 2
    assert len(list(tmp_path.glob("cache/kernels/*/*"))) == 2
    assert run() == "12 loaded"


@pytest.mark.slow
def test_bounds_checks_reach_the_parts_of_a_kernel_that_was_stored_without_them(package, run):
    (package / "callee.py").write_text(CALLEE.replace("10", "int(np.zeros(9)[:1][2]) + 10"))
    assert run(NUMBA_BOUNDSCHECK=0) == "12 compiled"
    with pytest.raises(AssertionError, match="IndexError: index is out of bounds"):
        run(NUMBA_BOUNDSCHECK=1)


@pytest.mark.slow
def test_an_edit_outside_the_kernels_keeps_the_cache(package, run):
    run()
    (package / "plain.py").write_text("x = 1")
    assert run() == "12 loaded"


@pytest.mark.slow
def test_code_for_one_cpu_is_not_served_to_another(run):
    run(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    assert run() == "12 compiled"


def test_a_read_only_install_with_nowhere_to_cache_still_works(package, run, tmp_path):
    (tmp_path / "file").touch()  # nobody can make a folder under a file, not even root
    before = sorted(package.rglob("*"))
    assert run(KEENFIT_CACHE=tmp_path / "file" / "cache") == "12 compiled"
    assert sorted(package.rglob("*")) == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kernel", "damage"),
    [
        ("shifted", lambda _: b""),  # its callee is then loaded in the midst of compiling
        ("offset", lambda code: code[:-100]),  # its stored caller must find the new one
        ("shifted", lambda code: code[:500] + b"keenfit" + code[507:]),
    ],
    ids=["empty", "cut", "altered"],
)
def test_a_damaged_cache_is_replaced(run, tmp_path, kernel, damage):
    run()
    [stored] = tmp_path.glob(f"cache/kernels/*/*{kernel}*")
    stored.write_bytes(damage(stored.read_bytes()))
    assert run() == "12 compiled"
    assert run() == "12 loaded"
