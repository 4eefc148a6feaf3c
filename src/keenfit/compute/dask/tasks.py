"""Running graphs on whichever scheduler is Dask's current one."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from uuid import uuid4

import dask.threaded
from dask.base import get_scheduler

from keenfit.compute.progress import progress
from keenfit.compute.threads import one_core, serial_blas, spans, thread_count

Graph = dict[Any, Any]
Get = Callable[..., Any]  # a scheduler, as Dask has them: (graph, keys) -> their values


def current_get(n_jobs: int | None = None) -> Get:
    """The active Client's, or the configured one, or else Dask's threads."""
    return get_scheduler() or on_threads(n_jobs)


def on_threads(n_jobs: int | None) -> Get:
    return partial(dask.threaded.get, num_workers=thread_count(n_jobs))


def client_of(get: Get) -> Any:
    """The distributed Client whose method this is, or None."""
    owner = getattr(get, "__self__", None)
    return owner if hasattr(owner, "gather") else None


def new_name(job: str) -> str:
    """For the keys of one graph. Dask learns how long tasks take by the words before the hash."""
    return f"keenfit-{job}-{uuid4().hex}"


def alone(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call on one core, since Dask runs a task on each."""
    with one_core(), serial_blas():
        return function(*arguments)


def in_order(
    get: Get, graph_of: Callable[[range], tuple[Graph, list[Any]]], count: int, ahead: int, few: int
) -> Iterator[Any]:
    """The results of `count` numbered tasks. `graph_of` gives the graph and keys of some of them.

    At most twice `ahead` results wait on the workers, and `few` here; without workers,
    `few` for each thread.
    """
    with progress("Working", count) as advance:
        for results in _batches(get, graph_of, range(count), ahead, few):
            advance(len(results))
            yield from results


def _batches(
    get: Get, graph_of: Callable[[range], Any], numbers: range, ahead: int, few: int
) -> Iterator[Any]:
    if (client := client_of(get)) is None:
        for span in spans(len(numbers), few * thread_count()):
            yield get(*graph_of(numbers[span]))
        return
    pending: deque[Any] = deque()
    for span in spans(len(numbers), ahead):
        pending.extend(get(*graph_of(numbers[span]), sync=False))
        while len(pending) > ahead * (span.stop < len(numbers)):
            yield client.gather([pending.popleft() for _ in range(min(few, len(pending)))])
