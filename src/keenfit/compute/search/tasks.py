"""Cut a search into tasks, and merge what they find."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, pairwise

import numpy as np

from keenfit.compute.jit import frozen
from keenfit.compute.progress import progress
from keenfit.compute.search.best import Best, absorb, no_best, sort
from keenfit.compute.search.distances import HYPOT
from keenfit.compute.search.kept import no_pairs
from keenfit.compute.search.pruned import search_sieve, suits_a_sieve
from keenfit.compute.search.scan import PAIR_OVERHEAD, scan_directly, scan_tiles
from keenfit.compute.search.screens import screens_for
from keenfit.compute.search.tree import search_trees, trees_for
from keenfit.compute.threads import ordered_map, spans, thread_count
from keenfit.compute.tiles.tile import ROWS

# Work is counted in columns compared.
_WORTH_TILING = 2**19
_WORTH_A_THREAD = {False: 2**21, True: 2**25}  # directly, and by tiles
_FEW = 4  # queries or rows: packing the other side costs more than measuring
_GROUP_BYTES = 2**22  # of queries that pass over each panel; they should stay in cache
_ROOM = 2**22  # for a group's close pairs; with more than this, it is scanned again


def search(
    rows: np.ndarray,
    queries: np.ndarray,
    k: int,
    metric: int,
    n_jobs: int | None,
    lasting: bool = False,
) -> Best:
    """The `k` rows that `distances.direct` puts nearest to each query, nearest first."""
    if trees := trees_for(rows, queries, k, metric, lasting, n_jobs):
        return search_trees(trees, queries, k, metric, n_jobs)
    rows, queries = frozen(np.ascontiguousarray(rows)), frozen(np.ascontiguousarray(queries))
    if not suits_a_sieve(rows, queries, k, metric):
        return _scan_all(rows, queries, k, metric, n_jobs)
    best = no_best(len(queries), k)
    if len(left := search_sieve(rows, queries, metric, best, n_jobs)):
        scanned = _scan_all(rows, frozen(queries[left]), k, metric, n_jobs)
        best.distances[left], best.indices[left] = scanned
    return best


def _scan_all(
    rows: np.ndarray, queries: np.ndarray, k: int, metric: int, n_jobs: int | None
) -> Best:
    scan, threads = _plan(rows, queries, metric, n_jobs, k)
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


def close_pairs(
    rows: np.ndarray, queries: np.ndarray, bounds: np.ndarray, metric: int, n_jobs: int | None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each query in turn, the direct distances up to its bound and their rows, by row."""
    rows, queries = frozen(np.ascontiguousarray(rows)), frozen(np.ascontiguousarray(queries))
    scan, threads = _plan(rows, queries, metric, n_jobs)
    with progress("Searching", len(rows) * len(queries)) as advance:

        def run(group: slice) -> list[tuple[np.ndarray, np.ndarray]]:
            own = queries[group]
            pairs = no_pairs(bounds[group], min(_ROOM, len(rows) * len(own)))
            scan(rows, slice(0, len(rows)), own, pairs, advance)
            if (count := pairs.seen[0]) > len(pairs.gaps):
                pairs = no_pairs(bounds[group], count)
                scan(rows, slice(0, len(rows)), own, pairs, lambda _: None)
            order = (pairs.queries[:count] * len(rows) + pairs.rows[:count]).argsort()
            ends = np.bincount(pairs.queries[:count], minlength=len(own)).cumsum().tolist()
            gaps, found = pairs.gaps[order], pairs.rows[order]
            return [(gaps[a:b], found[a:b]) for a, b in pairwise([0, *ends])]

        size = min(-(-len(queries) // threads), 64 * ROWS)
        yield from chain.from_iterable(ordered_map(run, spans(len(queries), size), threads))


def _plan(
    rows: np.ndarray, queries: np.ndarray, metric: int, n_jobs: int | None, k: int = 0
) -> tuple[Callable[..., None], int]:
    """The scan that suits this much work, and the threads that it can keep busy."""
    work = len(rows) * len(queries) * (rows.shape[1] + PAIR_OVERHEAD)
    can_discard = metric != HYPOT and k < len(rows)
    tiled = can_discard and work >= _WORTH_TILING and min(len(rows), len(queries)) > _FEW
    threads = min(thread_count(n_jobs), 1 + work // _WORTH_A_THREAD[tiled])
    if tiled:
        return partial(scan_tiles, screens_for(metric, rows, queries)), threads
    return partial(scan_directly, metric), threads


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
