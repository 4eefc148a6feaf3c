"""Find each query's nearest rows: cut the work into tasks, and merge what they find."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from keenfit.compute.jit import frozen
from keenfit.compute.progress import progress
from keenfit.compute.search.best import Best, absorb, no_best, sort
from keenfit.compute.search.distances import COSINE, EUCLIDEAN
from keenfit.compute.search.scan import PAIR_OVERHEAD, scan_directly, scan_tiles
from keenfit.compute.search.screens import screens_for
from keenfit.compute.threads import ordered_map, spans, thread_count
from keenfit.compute.tile import ROWS

# Work is counted in columns compared.
_WORTH_TILING = 2**19
_WORTH_A_THREAD = {False: 2**21, True: 2**25}  # directly, and by tiles
_FEW = 4  # queries or rows: packing the other side costs more than measuring
_GROUP_BYTES = 2**22  # of queries that pass over each panel; they should stay in cache
_EXACT_IN_FLOAT64 = 2.0**53


def nearest(
    rows: np.ndarray, queries: np.ndarray, k: int, metric: int, n_jobs: int | None = None
) -> Best:
    """The `k` nearest rows to each query, nearest first. Euclidean distances are squared.

    Both matrices hold finite uint8, int64, float32 or float64, and `k <= len(rows)`.
    """
    best = _search(rows, queries, k, metric, n_jobs)
    whole = rows.dtype.kind != "f" and queries.dtype.kind != "f"
    if whole and metric != COSINE and best.distances[:, -1].max() >= _EXACT_IN_FLOAT64:
        _rank_as_integers(rows, queries, metric, best, n_jobs)
    return best


def within(
    rows: np.ndarray, queries: np.ndarray, radii: np.ndarray, metric: int, n_jobs: int | None = None
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each query, in no set order: its number, and the distances and rows inside its radius."""
    waiting, k = np.arange(len(queries)), 16
    while len(waiting):
        k, unfinished = min(k, len(rows)), []
        for span in spans(len(waiting), 2**22 // k):
            part = waiting[span]
            distances, indices = _search(rows, queries[part], k, metric, n_jobs)
            counts = (distances <= radii[part, None]).sum(axis=1)
            finished = (counts < k) | (k == len(rows))
            unfinished.append(part[~finished])
            for i in np.flatnonzero(finished):
                yield part[i], distances[i, : counts[i]].copy(), indices[i, : counts[i]].copy()
        waiting, k = np.concatenate(unfinished), 4 * k


def _rank_as_integers(
    rows: np.ndarray, queries: np.ndarray, metric: int, best: Best, n_jobs: int | None
) -> None:
    """Sums past 2**53 were rounded. Rank the rows that rounding could reorder in Python's ints."""
    far = np.flatnonzero(best.distances[:, -1] >= _EXACT_IN_FLOAT64)
    radii = best.distances[far, -1] * (1 + (rows.shape[1] + 4) * 2.0**-51)
    k = best.indices.shape[1]
    for i, _, close in within(rows, queries[far], radii, metric, n_jobs):
        gaps = abs(rows[close].astype(object) - queries[far[i]].astype(object))
        exact = (gaps * gaps if metric == EUCLIDEAN else gaps).sum(axis=1)
        ranked = sorted(zip(exact, close, strict=True))[:k]
        best.distances[far[i]], best.indices[far[i]] = zip(*ranked, strict=True)


def _search(rows: np.ndarray, queries: np.ndarray, k: int, metric: int, n_jobs: int | None) -> Best:
    rows, queries = frozen(np.ascontiguousarray(rows)), frozen(np.ascontiguousarray(queries))
    work = len(rows) * len(queries) * (rows.shape[1] + PAIR_OVERHEAD)
    tiled = work >= _WORTH_TILING and min(len(rows), len(queries)) > _FEW
    threads = min(thread_count(n_jobs), 1 + work // _WORTH_A_THREAD[tiled])
    scan = (
        partial(scan_tiles, screens_for(metric, rows, queries))
        if tiled
        else partial(scan_directly, metric)
    )
    groups, shards = _cut(rows, queries, k, threads)
    best = no_best(len(queries), k)

    def part_of_best(group: slice) -> Best:
        return Best(best.distances[group], best.indices[group])

    with progress("Searching", len(rows) * len(queries)) as advance:

        def run(task: tuple[slice, slice]) -> tuple[slice, Best]:
            group, shard = task
            found = part_of_best(group) if len(shards) == 1 else no_best(len(queries[group]), k)
            scan(rows, shard, queries[group], found, advance)
            if len(shards) == 1:
                sort(found)
            return group, found

        tasks = [(group, shard) for group in groups for shard in shards]
        for group, found in ordered_map(run, tasks, threads):
            if len(shards) > 1:
                absorb(part_of_best(group), found)
    if len(shards) > 1:
        sort(best)
    return best


def _cut(
    rows: np.ndarray, queries: np.ndarray, k: int, threads: int
) -> tuple[list[slice], list[slice]]:
    """Groups of queries and shards of rows. Each task packs its shard anew, so groups are large;
    when that leaves too few for the threads, the rows are shared out instead."""
    query_bytes = rows.shape[1] * min(queries.itemsize, 4) + 64 * k
    largest = min(max(_GROUP_BYTES // query_bytes, 256), 4096)
    groups, shards = -(-len(queries) // largest), 1
    if len(queries) >= 256 * threads or len(rows) < 4 * len(queries):
        groups += -groups % threads
    else:
        shards = -(-threads // groups)
    size = -(-len(queries) // groups)
    size += -size % ROWS
    return list(spans(len(queries), size)), list(spans(len(rows), -(-len(rows) // shards)))
