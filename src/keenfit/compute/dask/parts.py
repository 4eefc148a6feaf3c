"""Parts that are the results of Dask's tasks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from dask.optimization import cull
from dask.task_spec import Task, TaskRef

from keenfit.compute.dask.tasks import Get, Graph, alone, in_order, new_name
from keenfit.compute.rows.blocks import Block, Mergeable
from keenfit.compute.rows.parts import FAN_IN, Parts, merged, require_rows, summary_of
from keenfit.compute.threads import spans

_AHEAD = 1024  # tasks: neighbouring parts tend to be on one worker, and the others must not idle


@dataclass(frozen=True, eq=False)
class DaskParts(Parts):
    """Part i is the Block that `graph` gives for `keys[i]`, with the X of `x_keys[i]` if given.

    Where the graph holds futures, the workers keep those rows for as long as these parts live.
    """

    is_remote = True

    get: Get
    graph: Graph
    keys: Sequence[Any]
    n_columns: int
    names: tuple[str, ...] | None = None
    x_keys: Sequence[Any] | None = None
    changes: tuple[Callable[[Block], Block], ...] = ()

    def __len__(self) -> int:
        return len(self.keys)

    def load(self, number: int) -> Block:
        return self.get(*self._graph(Block._make, (), [number]))[0]

    def each[Result](
        self, function: Callable[..., Result], *beside: Sequence[Any]
    ) -> Iterator[Result]:
        return in_order(self.get, partial(self._graph, function, beside), len(self), _AHEAD, FAN_IN)

    def changed(self, change: Callable[[Block], Block], n_columns: int | None = None) -> Self:
        changed = replace(self, changes=(*self.changes, change))
        return changed if n_columns is None else replace(changed, n_columns=n_columns, names=None)

    def map_merge[Summary: Mergeable](
        self, summarise: Callable[[Block], Summary], rows: int
    ) -> Summary:
        """All but the last round of merging is on the workers."""
        graph, keys = self._graph(partial(summary_of, summarise, rows), (), range(len(self)))
        while len(keys) > FAN_IN:
            name, groups = new_name("merge"), [keys[span] for span in spans(len(keys), FAN_IN)]
            keys = [(name, number) for number in range(len(groups))]
            for key, group in zip(keys, groups, strict=True):
                graph[key] = Task(key, alone, _merged, *map(TaskRef, group))
        return require_rows(merged(self.get(graph, keys)))

    def _graph(
        self, function: Callable[..., Any], beside: Sequence[Sequence[Any]], numbers: Sequence[int]
    ) -> tuple[Graph, list[Any]]:
        # The function is in each task. As an input of its own it would draw rows to its worker.
        name, tasks, needed = new_name("pass"), {}, []
        for number in numbers:
            inputs = [keys[number] for keys in (self.keys, self.x_keys) if keys is not None]
            call = partial(_call, function, self.changes, [values[number] for values in beside])
            tasks[name, number] = Task((name, number), alone, call, *map(TaskRef, inputs))
            needed += inputs
        return cull(self.graph, needed)[0] | tasks, list(tasks)


def _call[Result](
    function: Callable[..., Result],
    changes: Sequence[Callable[[Block], Block]],
    arguments: Sequence[Any],
    part: Block,
    X: Any = None,
) -> Result:
    part = part if X is None else part._replace(X=X)
    for change in changes:
        part = change(part)
    return function(part, *arguments)


def _merged[Summary: Mergeable](*summaries: Summary | None) -> Summary | None:
    return merged(summaries)
