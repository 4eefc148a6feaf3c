"""Each query's nearest rows, or those within a radius.

Both matrices hold uint8, int64, float32 or float64, of magnitude `LARGEST` at most.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from keenfit.compute.search.best import Best
from keenfit.compute.search.distances import COSINE, EUCLIDEAN, HYPOT
from keenfit.compute.search.tasks import search
from keenfit.compute.threads import checkpoint, spans

LARGEST = 1e300  # distances between such values are still finite

_EXACT_IN_FLOAT64 = 2.0**53
_UNDERFLOWING = 2.0**-960  # a smaller sum of squares may have lost digits
_BLOCK_CELLS = 2**22

Found = Iterator[tuple[int, np.ndarray, np.ndarray]]  # a query's number, distances and rows


def nearest(
    rows: np.ndarray, queries: np.ndarray, k: int, metric: int, n_jobs: int | None = None
) -> Best:
    """The `k` nearest rows to each query, nearest first, for `k <= len(rows)`.

    >>> nearest(np.array([[0.0, 0], [3, 4], [9, 9]]), np.array([[3.0, 4]]), 2, EUCLIDEAN)
    Best(distances=array([[0., 5.]]), indices=array([[1, 0]]))
    """
    best = search(rows, queries, k, metric, n_jobs)
    if rows.dtype.kind != "f" and queries.dtype.kind != "f" and metric != COSINE:
        _rank_as_integers(rows, queries, metric, best, n_jobs)
    if metric == EUCLIDEAN:
        lost = _out_of_range(rows, queries, best)
        np.sqrt(best.distances, out=best.distances)
        if len(lost):
            best.distances[lost], best.indices[lost] = search(rows, queries[lost], k, HYPOT, n_jobs)
    return best


def within(
    rows: np.ndarray, queries: np.ndarray, radius: float, metric: int, n_jobs: int | None = None
) -> Found:
    """For each query, in no set order: the rows no farther than `radius`, nearest first."""
    find = partial(nearest, rows, metric=metric, n_jobs=n_jobs)
    return _widening(find, len(rows), queries, np.full(len(queries), radius))


def _widening(
    find: Callable[[np.ndarray, int], Best], most: int, queries: np.ndarray, radii: np.ndarray
) -> Found:
    """Ask for ever more neighbours, until the last is outside the query's radius."""
    waiting, k = np.arange(len(queries)), 16
    while len(waiting):
        k, unfinished = min(k, most), []
        for span in spans(len(waiting), _BLOCK_CELLS // max(k, queries.shape[1])):
            part = waiting[span]
            distances, indices = find(queries[part], k)
            counts = (distances <= radii[part, None]).sum(axis=1)
            finished = (counts < k) | (k == most)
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
    find, k = partial(search, rows, metric=metric, n_jobs=n_jobs), best.indices.shape[1]
    for i, _, close in _widening(find, len(rows), queries[far], radii):
        checkpoint()
        gaps = abs(rows[close].astype(object) - queries[far[i]].astype(object))
        exact = (gaps * gaps if metric == EUCLIDEAN else gaps).sum(axis=1)
        ranked = sorted(zip(exact, close, strict=True))[:k]
        best.distances[far[i]], best.indices[far[i]] = zip(*ranked, strict=True)


def _out_of_range(rows: np.ndarray, queries: np.ndarray, best: Best) -> np.ndarray:
    """The queries with a squared distance that overflowed, or vanished between unequal rows."""
    lost = best.distances[:, -1] == np.inf
    if np.float64 in (rows.dtype, queries.dtype):
        query, place = np.nonzero(best.distances < _UNDERFLOWING)
        for span in spans(len(query), _BLOCK_CELLS // 64 // rows.shape[1]):
            own = query[span]
            lost[own[(queries[own] != rows[best.indices[own, place[span]]]).any(axis=1)]] = True
    return np.flatnonzero(lost)
