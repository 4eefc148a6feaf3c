"""A function of rows, applied to a Dask array or frame when its result is asked for."""

from collections.abc import Callable
from operator import getitem
from typing import Any

import dask.array as da
import numpy as np
from dask.core import flatten
from dask.task_spec import DataNode, Task, TaskRef

from keenfit.compute.dask.tasks import alone, new_name


def map_rows(function: Callable[[Any], Any], X: Any, example: Any, is_large: bool) -> Any:
    """Dask arrays like `example`, which is an array, or a tuple or list of them, for one row.

    X is cut between rows only. A function that `is_large` reaches each worker once.
    """
    graph, keys, name = dict(X.__dask_graph__()), list(flatten(X.__dask_keys__())), new_name("rows")
    rows = X.chunks[0] if isinstance(X, da.Array) else (np.nan,) * len(keys)
    several = isinstance(example, tuple | list)
    examples, given = list(example) if several else [example], function
    if is_large:
        given = TaskRef(source := new_name("model"))
        graph[source] = DataNode(source, function)
    for number, key in enumerate(keys):
        graph[name, number] = Task((name, number), alone, _apply, given, examples, TaskRef(key))
    arrays = []
    for place, like in enumerate(examples):
        own, rest = new_name("result"), (0,) * (like.ndim - 1)
        picks = {
            (own, number, *rest): Task(
                (own, number, *rest), getitem, TaskRef((name, number)), place
            )
            for number in range(len(keys))
        }
        chunks = (rows, *((size,) for size in like.shape[1:]))
        arrays.append(da.Array(graph | picks, own, chunks, meta=like[:0]))
    return type(example)(arrays) if several else arrays[0]


def map_rows_here(function: Callable[[Any], Any], X: Any, example: Any) -> Any:
    """As `map_rows`, but at once and in this process, to which X comes a chunk at a time."""
    several = isinstance(example, tuple | list)
    examples = list(example) if several else [example]
    results = [_apply(function, examples, chunk.compute()) for chunk in np.ravel(X.to_delayed())]
    arrays = [
        da.concatenate([da.from_array(chunk, -1, name=False) for chunk in chunks])
        for chunks in zip(*results, strict=True)
    ]
    return type(example)(arrays) if several else arrays[0]


def _apply(function: Callable[[Any], Any], examples: list[np.ndarray], rows: Any) -> list[Any]:
    if not rows.shape[0]:
        return [like[:0] for like in examples]
    result = function(rows)
    pairs = zip(result if isinstance(result, tuple | list) else [result], examples, strict=True)
    return [np.asarray(values, like.dtype) for values, like in pairs]
