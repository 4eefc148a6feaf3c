"""One pass over the parts of some data, on threads or on other machines."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from keenfit.compute.dask import current_workers
from keenfit.compute.progress import progress
from keenfit.compute.threads import ordered_map
from keenfit.data.memory import Budget

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]  # as `map`, in order


def in_order[Result](
    mapper: Mapper, function: Callable[[Any], Result], tasks: Sequence[Any], label: str
) -> Iterator[Result]:
    with progress(label, len(tasks)) as advance:
        for result in mapper(function, tasks):
            advance(1)
            yield result


def mapper_for(budget: Budget, files: Sequence[Path]) -> Mapper:
    """For passes over these files: on the job's Dask workers if it has any, or else on threads."""
    if (workers := current_workers()) is None:
        return partial(ordered_map, n_jobs=budget.threads)
    workers.require_files(files)
    return workers.map
