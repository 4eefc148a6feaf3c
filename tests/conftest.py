import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Workers and subprocesses inherit this, so each kernel compiles once, outside the user's cache.
os.environ.setdefault("KEENFIT_CACHE", str(Path(__file__).parents[1] / ".pytest_cache" / "keenfit"))
os.environ["KEENFIT_MIRROR"] = "offline:"  # no address, so that no test can download

# Seeded, and with no deadline: an example may have to compile a kernel.
settings.register_profile(
    "keenfit",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("keenfit")


def _missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data files: mnist/, nist/, tables/ and baskets/."""
    folder = os.environ.get("KEENFIT_TEST_DATA")
    if not folder:
        _missing("set KEENFIT_TEST_DATA to the folder of public data files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def run_python():
    """Run a script in a new process, with more environment variables, and give what it printed."""

    def run(script, **variables):
        done = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(script)],
            env=os.environ | {name: str(value) for name, value in variables.items()},
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


@pytest.fixture(scope="module")  # while Playwright runs, its thread can start no other event loop
def browser():
    """Headless Chromium, with WebGL in software."""
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        _missing("install playwright")
    program = shutil.which("chromium") or _missing("put chromium on the PATH")
    with sync_playwright() as playwright:
        arguments = ["--no-sandbox", "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=program, args=arguments)


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A client, not Dask's default one, of two worker processes on the loopback address."""
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        yield client
