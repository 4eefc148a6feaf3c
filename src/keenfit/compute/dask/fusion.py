"""One task for each part.

Dask would start a part's X and its y on different workers, and might then move X to y.
"""

from collections.abc import Sequence
from typing import Any

import dask.core
from dask.task_spec import Task, TaskRef
from dask.utils import key_split

from keenfit.compute.dask.tasks import Graph

_MOST_TASKS = 64  # in one: more are real work for several workers


def fused(graph: Graph, keys: Sequence[Any]) -> Graph:
    """What `keys` need of the graph, where each key's task also runs all that only it needs."""
    needs = _needs(graph, keys)
    users = dask.core.reverse_dict(needs)
    result = {key: graph[key] for key in needs}
    for key in keys:
        own, waiting = {key: graph[key]}, list(needs[key])
        while waiting and len(own) <= _MOST_TASKS:
            other = waiting.pop()
            if other not in own and users[other] <= own.keys() and _can_move(graph, other):
                own[other] = graph[other]
                waiting += needs[other]
        if len(own) <= _MOST_TASKS:
            shared = list(set().union(*map(needs.__getitem__, own)) - own.keys())
            for other in own:
                del result[other]
            result[key] = Task(key, _run, own, key, shared, *map(TaskRef, shared))
    return result


def is_future(task: Any) -> bool:
    return isinstance(task, TaskRef)


def _needs(graph: Graph, keys: Sequence[Any]) -> dict[Any, set[Any]]:
    needs: dict[Any, set[Any]] = {}
    waiting = list(keys)
    while waiting:
        if (key := waiting.pop()) not in needs:
            needs[key] = set() if is_future(graph[key]) else dask.core.get_dependencies(graph, key)
            waiting += needs[key]
    return needs


def _can_move(graph: Graph, key: Any) -> bool:
    """The scheduler must see a shuffle's barrier for itself."""
    return not is_future(graph[key]) and "barrier" not in key_split(key)


def _run(graph: Graph, key: Any, inputs: list[Any], *values: Any) -> Any:
    return dask.core.get(graph, [key], dict(zip(inputs, values, strict=True)))[0]
