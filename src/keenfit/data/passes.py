"""One pass over the parts of some data, on threads or on other machines."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from keenfit.compute.progress import progress

Result = TypeVar("Result")
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]  # as `map`, in order


def in_order(
    mapper: Mapper, function: Callable[[Any], Result], tasks: Sequence[Any], label: str
) -> Iterator[Result]:
    with progress(label, len(tasks)) as advance:
        for result in mapper(function, tasks):
            advance(1)
            yield result
