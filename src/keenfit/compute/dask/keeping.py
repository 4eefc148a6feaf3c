"""Dask arrays and frames as `Parts`, each of which is computed once and then stays where it is."""

import pickle
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.core import flatten, istask
from dask.optimization import cull
from dask.task_spec import Task, TaskRef
lazy from distributed import wait

from keenfit.compute.dask import MOST_HELD
from keenfit.compute.dask.fusion import fused, is_future
from keenfit.compute.dask.parts import DaskParts
from keenfit.compute.dask.rows import as_rows, column_names, counted, lined_up, needs_counts
from keenfit.compute.dask.tasks import Graph, client_of, current_get, new_name, on_threads
from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import FAN_IN, LocalParts, Parts
from keenfit.compute.rows.spill import Spill, Stored
from keenfit.errors import InputError


def dask_parts(X: Any, y: Any, weights: Any, *, keep: bool, n_jobs: int | None = None) -> Parts:
    """X is a Dask array or frame. Unless they are to `keep`, a pass may compute the parts anew."""
    get, names, X = current_get(n_jobs), column_names(X), as_rows(X)
    client = client_of(get)
    if needs_counts(X, y) or needs_counts(X, weights):
        X = counted(X.persist() if keep and client and np.isnan(X.size) else X)
    given = {"y": y, "sample_weight": weights}
    beside = [None if each is None else lined_up(X, each, name) for name, each in given.items()]
    graph = dict(X.dask)
    x_keys = _keys(X)
    # Rows that the workers hold already are used where they are, and not counted twice.
    is_held = all(is_future(graph[key]) for key in x_keys)
    keys = _add_blocks(graph, None if is_held else X, beside, X.numblocks[0])
    graph = fused(graph, keys) | {key: graph[key] for key in x_keys if is_held}
    parts = DaskParts(get, graph, keys, X.shape[1], names, x_keys if is_held else None)
    if not (keep or is_held or _shares_work(graph, keys)):
        return parts.changed(_checked)
    if client is not None:
        return _on_workers(parts, client, dict(X.dask), x_keys).changed(_checked)
    is_in_memory = all(isinstance(X.dask[key], np.ndarray) for key in x_keys)
    return _here(parts, is_in_memory or X.nbytes <= MOST_HELD, n_jobs).changed(_checked)


def _keys(array: da.Array) -> list[Any]:
    return list(flatten(array.__dask_keys__()))


def _shares_work(graph: Graph, keys: list[Any]) -> bool:
    """A pass goes a few parts at a time, and would repeat any such work for each few."""
    return len(keys) > FAN_IN and any(
        istask(graph[key]) for key in graph.keys() - keys if not is_future(graph[key])
    )


def _add_blocks(graph: Graph, X: Any, beside: list[Any], count: int) -> list[Any]:
    name, columns = new_name("part"), []
    for array in beside:
        graph.update({} if array is None else array.dask)
    for array in (X, *beside):
        columns.append([None] * count if array is None else list(map(TaskRef, _keys(array))))
    for number, pieces in enumerate(zip(*columns, strict=True)):
        graph[name, number] = Task((name, number), Block, *pieces)
    return [(name, number) for number in range(count)]


def _checked(part: Block) -> Block:
    rows = part.X.shape[0]
    for name, values in (("y", part.y), ("sample_weight", part.weights)):
        if values is not None and values.shape[0] != rows:
            raise InputError(
                f"One partition has {rows} rows of X but {values.shape[0]} of {name}. Take both "
                "from one frame, or give arrays after calling compute_chunk_sizes() on each."
            )
    return part._replace(y=np.empty((rows, 0))) if part.y is None else part


def _on_workers(parts: DaskParts, client: Any, x_graph: Graph, x_keys: list[Any]) -> DaskParts:
    """Persist each part, on the worker that holds the source of its X, if one does."""
    holders = {}
    if futures := list(filter(is_future, x_graph.values())):
        with client.as_current():
            wait(futures)
        holders = client.who_has(futures)
    groups = defaultdict(list)
    for key, x_key in zip(parts.keys, x_keys, strict=True):
        sources = [x_key] if x_key in holders else parts.graph[key].dependencies & holders.keys()
        homes = {min(holders[source]) for source in sources if holders[source]}
        groups[homes.pop() if len(homes) == 1 else None].append(key)
    kept = {key: parts.graph[key] for key in parts.x_keys or ()}
    # What parts share is sent first, so that it is tied to no worker. It goes when they are made.
    shared = list(set().union(*(parts.graph[key].dependencies for key in parts.keys)))
    inputs = client.get(cull(parts.graph, shared)[0], shared, sync=False) if shared else []
    for home, keys in groups.items():
        near = {} if home is None else {"workers": [home], "allow_other_workers": True}
        tasks = {key: parts.graph[key] for key in keys}
        kept.update(zip(keys, client.get(tasks, keys, sync=False, **near), strict=True))
    del inputs
    return replace(parts, graph=kept)


def _here(parts: DaskParts, in_memory: bool, n_jobs: int | None) -> LocalParts:
    if in_memory:
        loaders = [partial(Block, *part) for part in parts.get(parts.graph, list(parts.keys))]
    else:
        spill, name = _BlockSpill(), new_name("spill")
        writes = {
            (name, n): Task((name, n), spill.store, TaskRef(key))
            for n, key in enumerate(parts.keys)
        }
        get = parts.get if parts.get is dask.get else on_threads(n_jobs)  # the spill stays here
        loaders = get(parts.graph | writes, list(writes))
    return LocalParts(loaders, parts.n_columns, parts.names, n_jobs)


class _BlockSpill(Spill):
    """Takes sparse rows and labels too, and lasts as long as any loader that it gave."""

    def store(self, part: Block) -> Callable[[], Block]:
        buffers: list[pickle.PickleBuffer] = []
        rest = pickle.dumps(part, 5, buffer_callback=buffers.append)
        pieces = [memoryview(rest), *(buffer.raw() for buffer in buffers)]
        return partial(self._load, *(self.put(np.frombuffer(each, np.uint8)) for each in pieces))

    def _load(self, rest: Stored, *buffers: Stored) -> Block:
        return pickle.loads(rest().data, buffers=[buffer() for buffer in buffers])

    def __del__(self) -> None:
        self.close()
