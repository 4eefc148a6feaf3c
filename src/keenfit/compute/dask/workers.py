"""What a job asks of a cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dask.task_spec import DataNode, Task, TaskRef
from distributed import Client, Future

from keenfit.compute.dask.tasks import Graph, alone, in_order, new_name
from keenfit.errors import InputError


@dataclass(frozen=True)
class Workers:
    """Those of `client`, which run about `threads` tasks at once."""

    client: Client
    threads: int

    def map(self, function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
        """As `ordered_map`: the results come in order, and only a few are held at a time."""
        name, tasks = new_name("map"), list(tasks)

        def graph_of(numbers: range) -> tuple[Graph, list[Any]]:
            graph = {(name, n): Task((name, n), alone, function, tasks[n]) for n in numbers}
            return graph, list(graph)

        return in_order(self.client.get, graph_of, len(tasks), 2 * self.threads, 1)

    def start(self, function: Callable[..., Any], shared: Any, tasks: list[Any]) -> list[Future]:
        """A future of `function(shared, *task)` for each task. `shared` is sent only once.

        It is in the graph rather than scattered, so that it outlives any worker.
        """
        source, name = new_name("shared"), new_name("trial")
        calls = {
            (name, number): Task((name, number), function, TaskRef(source), *task)
            for number, task in enumerate(tasks)
        }
        return self.client.get(calls | {source: DataNode(source, shared)}, list(calls), sync=False)

    def require_file(self, path: Path) -> None:
        """Refuse a file that some worker cannot see, or in whose place it sees another."""
        path = path.resolve()
        for worker, size in self.client.run(os.path.getsize, str(path), on_error="return").items():
            if size != path.stat().st_size:
                raise InputError(
                    f"The worker {worker} cannot see {path}. Put the file where every worker has "
                    "it under the same path, as on a shared disk, or omit --scheduler."
                )
