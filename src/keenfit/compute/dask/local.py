"""A cluster on this machine, for one job.

Its workers are plain `dask worker` processes. Those of `LocalCluster` would import the user's
script again, and take seconds to stop in mid-task.
"""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import dask
from distributed import Client, LocalCluster

from keenfit.compute.disk.cleanup import finally_
from keenfit.compute.disk.files import drafts_in
from keenfit.compute.rows.spill import spill_folder
from keenfit.compute.threads import thread_count
from keenfit.errors import InputError

_HOST = "127.0.0.1"
_PROCESS = 500_000_000  # bytes: the least for a process's imports and its rows
LEAST_MEMORY = 2 * _PROCESS
_SETTINGS = {
    "distributed.scheduler.no-workers-timeout": "5s",
    "distributed.scheduler.http.routes": [],
}
_WORKER_SETTINGS = {
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE": "False",  # with nothing to spill it would never end
    "DASK_DISTRIBUTED__WORKER__MEMORY__TARGET": "0.3",  # the rest is imports, and rows in hand
    "MALLOC_TRIM_THRESHOLD_": "65536",
}
_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@contextmanager
def local_client(memory: int) -> Iterator[Client]:
    """A process for each core, or fewer with more threads if `memory` bytes would not hold them."""
    cores = thread_count()
    count = min(cores, memory // _PROCESS - 1)
    share = memory // (count + 1)
    with ExitStack() as stack:
        folder = str(stack.enter_context(drafts_in(Path(spill_folder()))))
        with dask.config.set(_SETTINGS | {"temporary-directory": folder}):
            cluster = LocalCluster(
                n_workers=0,
                host=_HOST,
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": f"{_HOST}:0"},  # else it takes port 8787
                silence_logs=logging.CRITICAL,
            )
        client = stack.enter_context(Client(stack.enter_context(cluster), set_as_default=False))
        workers = []
        for _ in range(count):
            workers.append(_start(cluster.scheduler_address, cores // count, share, folder))
            stack.enter_context(finally_(workers[-1].wait))
            stack.enter_context(finally_(workers[-1].kill))
        while len(client.nthreads()) < count:
            if any(worker.poll() is not None for worker in workers):
                raise InputError("A local Dask worker failed to start. To see why: dask worker -h")
            time.sleep(0.05)
        yield client


def _start(address: str, threads: int, memory: int, folder: str) -> subprocess.Popen[bytes]:
    options = {
        "--host": _HOST,
        "--dashboard-address": f"{_HOST}:0",
        "--nthreads": threads,
        "--memory-limit": memory,
        "--local-directory": folder,
        "--death-timeout": 30,
    }
    command = [sys.executable, "-P", "-m", "distributed.cli.dask_worker", address]
    command += ["--no-nanny", "--no-dashboard", *(f"{k}={v}" for k, v in options.items())]
    own = {"POLARS_MAX_THREADS": str(threads), "PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen(
        command,
        env=os.environ | _WORKER_SETTINGS | dict.fromkeys(_POOLS, "1") | own,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
