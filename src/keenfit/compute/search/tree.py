"""In few columns, SciPy's k-d tree proposes each query's neighbours, to be measured directly.

The tree's distances are direct sums too, so they differ from ours by far less than `_MARGIN`. If
its last proposal is further than its k-th by that margin, no other row can be among the k nearest.
A query with too many ties for that is left to the scan.
"""

from functools import partial
from typing import Any

import numpy as np

from keenfit.compute.jit import frozen, jit
from keenfit.compute.progress import progress
from keenfit.compute.search.best import Best, offer, sort
from keenfit.compute.search.distances import EUCLIDEAN, MANHATTAN, direct
from keenfit.compute.threads import ordered_map, spans

_MARGIN = 1e-9
_UNDERFLOW = 1e-140  # squares of smaller distances lose digits
_MOST_ROWS = 2**21  # in one tree: building it must return for Ctrl-C
_TASK = 2**27  # in the units of `_query_cost`

# What the tree costs, counted in pairs that the tile could screen meanwhile.
_ROW_COST = 3000
_IMPORT_COST = 2**27


def _query_cost(columns: int, k: int) -> int:
    return 750 * (k + 6) << min(max(columns - 2, 0), 40)


def suits_a_tree(rows: np.ndarray, queries: np.ndarray, k: int, metric: int) -> bool:
    cost = _IMPORT_COST + len(rows) * _ROW_COST + len(queries) * _query_cost(rows.shape[1], k)
    if metric not in (EUCLIDEAN, MANHATTAN) or cost > len(rows) * len(queries):
        return False
    # The tree works in float64, which must hold the values exactly and their squares at all.
    return all(
        max(-float(X.min()), float(X.max())) < (1e140 if X.dtype.kind == "f" else 2.0**52)
        for X in (rows, queries)
    )


def search_tree(
    rows: np.ndarray, queries: np.ndarray, metric: int, best: Best, n_jobs: int | None
) -> np.ndarray:
    """Fill `best`, nearest first. Gives the queries that it could not settle."""
    from scipy.spatial import KDTree

    k, unsettled = best.indices.shape[1], np.zeros(len(queries), bool)
    groups = list(spans(len(queries), _TASK // _query_cost(rows.shape[1], k)))
    shards = list(spans(len(rows), -(-len(rows) // -(-len(rows) // _MOST_ROWS))))

    def settle(tree: Any, first: int, group: slice) -> slice:
        waiting = np.arange(group.start, group.stop)
        for count in (k + 1, 4 * k + 16):
            gaps, proposed = tree.query(queries[waiting], count, p=2 if metric == EUCLIDEAN else 1)
            clear = gaps[:, -1] > gaps[:, k - 1] * (1 + _MARGIN) + _UNDERFLOW
            proposed = frozen(proposed[clear, : tree.n] + first)
            _offer_all(metric, rows, proposed, queries, frozen(waiting[clear]), best)
            waiting = waiting[~clear]
        unsettled[waiting] = True
        return group

    with progress("Searching", len(shards) * len(queries)) as advance:
        for shard in shards:
            tree = KDTree(rows[shard], 16, compact_nodes=False, balanced_tree=False)
            # Among many equal rows the tree is slow and settles little, so try it on a few first.
            trial = settle(tree, shard.start, slice(0, min(32, groups[0].stop)))
            if unsettled[trial].mean() > 0.25:
                return np.arange(len(queries))
            rest = [slice(trial.stop, groups[0].stop), *groups[1:]]
            for group in ordered_map(partial(settle, tree, shard.start), rest, n_jobs):
                advance(group.stop - group.start)
    sort(best)
    return np.flatnonzero(unsettled)


@jit
def _offer_all(
    metric: int,
    rows: np.ndarray,
    proposed: np.ndarray,
    queries: np.ndarray,
    numbers: np.ndarray,
    best: Best,
) -> None:
    """Offer to the query `numbers[i]` each of the rows `proposed[i]`."""
    for i, query in enumerate(numbers):
        for row in proposed[i]:
            offer(best, query, direct(metric, queries, query, rows, row), row)
