"""What a job asks of a cluster."""

import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import dask
import numpy as np
from dask.task_spec import DataNode, Task, TaskRef
from distributed import Client, Future

from keenfit.compute.dask import MOST_HELD
from keenfit.compute.dask.parts import DaskParts
from keenfit.compute.dask.tasks import Graph, alone, in_order, new_name
from keenfit.compute.rows.blocks import Block, Mergeable, merge_all
from keenfit.compute.rows.parts import Parts
from keenfit.compute.rows.spill import Source, narrowed
from keenfit.errors import InputError

_SMALL = 2**20  # bytes of a function that may be sent with each task


class _Place(NamedTuple):
    """Stands in a result for the Block that stayed on its worker."""

    key: Any
    size: int


@dataclass(eq=False)
class Workers:
    """Those of `client`, which run about `threads` tasks at once. They are a `Keeper` too."""

    client: Client
    threads: int
    size: int = 0
    _staying: dict[Any, Future] | None = field(default=None, init=False)

    def start(self, function: Callable[..., Any], tasks: Sequence[Any]) -> list[Future]:
        """A future of `function(task)` for each task."""
        name = new_name("trial")
        graph = {(name, n): Task((name, n), function, task) for n, task in enumerate(tasks)}
        return self.client.get(graph, list(graph), sync=False)

    def map(self, function: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[Any]:
        """As `ordered_map`: the results come in order, and only a few are held at a time."""
        name, light, given = new_name("read"), new_name("summary"), self._sent(function)

        def graph_of(numbers: range) -> tuple[Graph, list[Any]]:
            graph = {(name, n): Task((name, n), alone, given, tasks[n]) for n in numbers}
            if self._staying is not None:
                futures = self.client.get(graph, list(graph), sync=False)
                self._staying.update(zip(graph, futures, strict=True))
                graph = {
                    (light, n): Task((light, n), _without_rows, (name, n), TaskRef((name, n)))
                    for n in numbers
                }
            return graph, list(graph)

        return in_order(self.client.get, graph_of, len(tasks), 2 * self.threads, 1)

    def keep[Summary: Mergeable](
        self, source: Source, prepare: Callable[[Any], tuple[Block, Summary]], n_columns: int
    ) -> tuple[Parts, Summary]:
        """The source must make its passes by `map`. A lost block is read from it again."""
        places: list[_Place] = []

        def summaries() -> Iterator[Summary]:
            for place, summary in source.each(partial(_prepared, prepare)):
                places.append(place)
                yield summary

        self._staying = staying = dict[Any, Future]()
        try:
            whole = merge_all(summaries())
        finally:
            self._staying = None
        kept, self.size = {key: staying[key] for key, _ in places}, sum(size for _, size in places)
        return DaskParts(self.client.get, kept, list(kept), n_columns).changed(_rows_in), whole

    def require_files(self, paths: Sequence[Path]) -> None:
        """Refuse a file that some worker cannot see, or in whose place it sees another."""
        paths = [path.absolute() for path in paths]
        own = _sizes(paths)
        for worker, sizes in self.client.run(_sizes, paths).items():
            for path, size, true_size in zip(paths, sizes, own, strict=True):
                if size != true_size:
                    raise InputError(
                        f"The worker {worker} cannot see {path}. Put the data where every worker "
                        "has it under the same path, as on a shared disk, unpacked and in UTF-8. "
                        "Or omit --scheduler."
                    )

    def _sent(self, function: Callable[[Any], Any]) -> Any:
        """The function, or its future if it holds a large model. Scattered, it could be lost."""
        arrays: list[pickle.PickleBuffer] = []
        size = len(pickle.dumps(function, 5, buffer_callback=arrays.append))
        if (size := size + sum(array.raw().nbytes for array in arrays)) > MOST_HELD:
            raise InputError(
                f"The model takes {size / 1e6:,.0f}MB, which is too much to send to every worker. "
                "Omit --scheduler."
            )
        if size <= _SMALL:
            return function
        key = new_name("model")
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": 2 * MOST_HELD}):
            return self.client.get({key: DataNode(key, function)}, [key], sync=False)[0]


def _sizes(paths: Sequence[Path]) -> list[int | None]:
    return [path.stat().st_size if os.access(path, os.R_OK) else None for path in paths]


def _prepared(prepare: Callable[[Any], tuple[Block, Any]], piece: Any) -> tuple[Any, Any]:
    block, summary = prepare(piece)
    return Block(np.ascontiguousarray(narrowed(block.X)), block.y), summary


def _without_rows(key: Any, result: Any) -> Any:
    """A source may wrap what `prepare` gave in tuples of its own."""
    if isinstance(result, Block):
        return _Place(key, result.X.nbytes + result.y.nbytes)
    return tuple(_without_rows(key, each) for each in result) if type(result) is tuple else result


def _rows_in(result: Any) -> Any:
    if type(result) is tuple:
        return next(filter(None, map(_rows_in, result)), None)
    return result if isinstance(result, Block) else None
