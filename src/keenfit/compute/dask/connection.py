"""Reaching a cluster, and making sure that it can do the work."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pkgutil import resolve_name
from typing import Any

from distributed import Client, KilledWorker
from distributed.client import FutureCancelledError, FuturesCancelledError
from distributed.comm import CommClosedError
from distributed.exceptions import WorkerStartTimeoutError
from distributed.scheduler import NoWorkerError

from keenfit import __version__
from keenfit.compute.dask.local import LEAST_MEMORY, local_client
from keenfit.compute.dask.workers import Workers
from keenfit.errors import InputError, KeenfitWarning

_PATIENCE = 5  # seconds, for the scheduler and for its first worker
_VERSION = "keenfit:__version__"


@contextmanager
def connected(scheduler: Any, memory: int) -> Iterator[Workers | None]:
    """A Client that the caller gave stays open. Any other is closed afterwards."""
    if scheduler == "local" and memory < LEAST_MEMORY:
        warnings.warn(
            f"Worker processes need --memory {LEAST_MEMORY / 1e9:g}GB or more, so this job runs "
            "on threads instead. The result is the same.",
            KeenfitWarning,
            stacklevel=2,
        )
        yield None
        return
    with ExitStack() as stack:
        if isinstance(scheduler, Client):
            client = scheduler
        elif scheduler == "local":
            client = stack.enter_context(local_client(memory))
        else:
            client = stack.enter_context(_reach(scheduler))
        try:
            _require_keenfit(client)
            yield Workers(client, sum(client.nthreads().values()))
        except KilledWorker, NoWorkerError:
            raise InputError(
                "The workers died at their task, most likely for lack of memory. Give them more, "
                "or omit --scheduler."
            ) from None
        except CommClosedError, FutureCancelledError, FuturesCancelledError:
            raise InputError(
                "The connection to the Dask scheduler was lost. Check that it is still running, "
                "and try again."
            ) from None


def _reach(address: Any) -> Client:
    usage = "Give --scheduler local, or a running scheduler's address, such as tcp://10.0.0.5:8786."
    if not (isinstance(address, str) and address.rpartition(":")[2].isdecimal()):
        raise InputError(f"{address!r} is no address with a port. {usage}")
    try:
        return Client(address, timeout=_PATIENCE, set_as_default=False)
    except OSError, ValueError, RuntimeError, OverflowError:
        raise InputError(f"No Dask scheduler answers at {address}. {usage}") from None


def _require_keenfit(client: Client) -> None:
    address = client.scheduler.address
    try:
        client.wait_for_workers(1, _PATIENCE)
    except WorkerStartTimeoutError:
        raise InputError(
            f"The cluster at {address} has no workers. Start one with: dask worker {address}"
        ) from None
    # A function of the standard library, which can be run where keenfit is missing.
    found = client.run(resolve_name, _VERSION, on_error="return")
    versions = {f"The worker {worker}": version for worker, version in found.items()}
    try:
        versions["The scheduler"] = client.run_on_scheduler(resolve_name, _VERSION)
    except ImportError as error:
        versions["The scheduler"] = error
    for who, version in versions.items():
        if version != __version__:
            has = f"has keenfit {version}" if isinstance(version, str) else "has no keenfit"
            raise InputError(
                f"{who} {has}, but this is keenfit {__version__}. Install the same version on "
                "the scheduler and on every worker, and restart them."
            )
