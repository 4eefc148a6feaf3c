"""In few columns, a k-d tree skips most rows. Rows that last keep theirs from search to search."""

import weakref
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from keenfit.compute.progress import progress
from keenfit.compute.search.best import Best, no_best, sort
from keenfit.compute.search.distances import EUCLIDEAN, MANHATTAN
from keenfit.compute.search.kd import Tree, by_leaf, descend, tree_of
from keenfit.compute.threads import checkpoint, ordered_map, run_all, spans, thread_count

_MOST_ROWS = 2**21  # in one tree: building it must return for Ctrl-C
_TURN = 2**23  # rows measured in one call, likewise
_TASK = 2**18  # neighbours
_MOST_COLUMNS = 12

# Costs are counted in pairs that the tile could screen meanwhile.
_ROW_COST = 2000  # of building
_START_COST = 2**27  # of loading or compiling the kernels, spread over many searches
_WORTH_A_THREAD = 2**24


@dataclass
class _Ledger:
    """A tree is built once the searches without it have lost as much as it costs."""

    lost: float = 0.0
    trees: list[Tree] = field(default_factory=list)


_ledgers: dict[int, _Ledger] = {}  # by the identity of the rows, for as long as they live


def _ledger_of(rows: np.ndarray) -> _Ledger:
    if id(rows) not in _ledgers:
        weakref.finalize(rows, _ledgers.pop, id(rows), None)
    return _ledgers.setdefault(id(rows), _Ledger())


def _query_cost(columns: int, k: int) -> float:
    return 1500 * (k + 3) * 1.6 ** max(columns - 3, 0)


def _fits_float64(X: np.ndarray) -> bool:
    return X.dtype != np.int64 or max(-float(X.min()), float(X.max())) < 2.0**52


def trees_for(
    rows: np.ndarray, queries: np.ndarray, k: int, metric: int, lasting: bool, n_jobs: int | None
) -> list[Tree]:
    """Trees that hold the rows between them, or none if those would not pay."""
    count, columns = rows.shape
    if metric not in (EUCLIDEAN, MANHATTAN) or columns > _MOST_COLUMNS or count < 8 * k + 256:
        return []
    without = count * (len(queries) + 100) + len(queries) * 6000 * (k + 1)
    saving = without - len(queries) * _query_cost(columns, k) * -(-count // _MOST_ROWS)
    if saving <= 0 or not _fits_float64(queries):
        return []
    ledger = _ledger_of(rows) if lasting else _Ledger()
    ledger.lost += saving
    if not ledger.trees and ledger.lost > _START_COST + count * _ROW_COST and _fits_float64(rows):
        shards = spans(count, -(-count // -(-count // _MOST_ROWS)))
        ledger.trees = list(ordered_map(lambda s: tree_of(rows[s], s.start), shards, n_jobs))
    return ledger.trees


def search_trees(
    trees: list[Tree], queries: np.ndarray, k: int, metric: int, n_jobs: int | None
) -> Best:
    best = no_best(len(queries), k)
    with progress("Searching", len(queries)) as advance:

        def run(group: slice) -> None:
            own, order, _ = by_leaf(queries[group])  # each finds the last one's rows in the cache
            found = no_best(len(own), k)
            for tree in trees:
                follow, done = partial(descend, metric == MANHATTAN, tree, own, found), 0
                while done < len(own):
                    checkpoint()
                    done = follow(done, _TURN)
            sort(found)
            best.distances[group][order], best.indices[group][order] = found
            advance(len(own))

        least = int(_WORTH_A_THREAD / _query_cost(queries.shape[1], k))
        size = min(max(-(-len(queries) // thread_count(n_jobs)), least), _TASK // (k + 3))
        run_all(run, spans(len(queries), size), n_jobs)
    return best
