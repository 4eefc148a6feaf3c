"""Rows and work on Dask. It does all the scheduling: we only write graphs.

`rows` lines up arrays and frames, `fusion` and `keeping` make `Parts` of them, and `parts` passes
over those by way of `tasks`. `answers` gives results as Dask arrays. `connection` and `local`
give a job its `workers`. This file alone may be imported when Dask is not installed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from typing import Any

from keenfit.errors import InputError
lazy from keenfit.compute.dask.connection import connected
lazy from keenfit.compute.dask.workers import Workers

MOST_HELD = 2**28  # bytes of a Dask array that are brought into memory unasked

_current: ContextVar[Workers | None] = ContextVar("workers", default=None)


def is_dask(values: Any) -> bool:
    """Whether this is a Dask array, frame or series."""
    return hasattr(type(values), "__dask_graph__") and hasattr(type(values), "ndim")


def computed(values: Any, name: str) -> Any:
    """`values` in memory. Of Dask's collections, only a small array is brought there."""
    if not is_dask(values):
        return values
    if not (hasattr(values, "chunks") and values.nbytes <= MOST_HELD):
        raise InputError(
            f"{name} is a Dask collection of large or unknown size, and this needs it in memory. "
            "If it fits there, call .compute() on it first. The manual's page on scale lists the "
            "models that work on Dask."
        )
    return values.compute()


def current_workers() -> Workers | None:
    """Those of the job that is running, if it was given a scheduler."""
    return _current.get()


@contextmanager
def using(scheduler: Any, memory: int) -> Iterator[None]:
    """Give the job inside the workers of "local", of an address, or of a Client.

    Local workers share `memory` bytes with this process.
    """
    if find_spec("distributed") is None:
        raise InputError(
            "--scheduler needs Dask, which is not installed. In your clone of keenfit, install "
            'the extra: pip install ".[dask]"'
        )
    with connected(scheduler, memory) as workers:
        token = _current.set(workers)
        try:
            yield
        finally:
            _current.reset(token)
