"""Each query's nearest rows, or those within a radius.

Both matrices hold uint8, int64, float32 or float64, of magnitude `LARGEST` at most.
"""

from collections.abc import Iterator

import numpy as np

from keenfit.compute.search.best import Best
from keenfit.compute.search.distances import COSINE, EUCLIDEAN, HYPOT
from keenfit.compute.search.tasks import close_pairs, search
from keenfit.compute.threads import checkpoint, spans

LARGEST = 1e300  # distances between such values are still finite

_EXACT_IN_FLOAT64 = 2.0**53
_UNDERFLOWING = 2.0**-960  # a smaller sum of squares may have lost digits
_BLOCK_CELLS = 2**16


def nearest(
    rows: np.ndarray,
    queries: np.ndarray,
    k: int,
    metric: int,
    n_jobs: int | None = None,
    lasting: bool = False,
) -> Best:
    """The `k` nearest rows to each query, nearest first, for `k <= len(rows)`.

    Rows are `lasting` if this same array will be searched again, and never changes.

    >>> nearest(np.array([[0.0, 0], [3, 4], [9, 9]]), np.array([[3.0, 4]]), 2, EUCLIDEAN)
    Best(distances=array([[0., 5.]]), indices=array([[1, 0]]))
    """
    best = search(rows, queries, k, metric, n_jobs, lasting)
    if rows.dtype.kind != "f" and queries.dtype.kind != "f" and metric != COSINE:
        _rank_as_integers(rows, queries, metric, best, n_jobs)
    if metric == EUCLIDEAN:
        lost = _out_of_range(rows, queries, *best)
        np.sqrt(best.distances, out=best.distances)
        if len(lost):
            best.distances[lost], best.indices[lost] = search(rows, queries[lost], k, HYPOT, n_jobs)
    return best


def within(
    rows: np.ndarray, queries: np.ndarray, radius: float, metric: int, n_jobs: int | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each query in turn, the distances up to and at `radius`, and their rows, in row order."""
    radius = float(radius)
    bound = max(radius * radius * (1 + 2.0**-50), _UNDERFLOWING) if metric == EUCLIDEAN else radius
    found = close_pairs(rows, queries, np.full(len(queries), bound), metric, n_jobs)
    for query, (distances, indices) in zip(queries[:, None], found, strict=True):
        if metric == EUCLIDEAN:
            if len(_out_of_range(rows, query, distances[None], indices[None])):
                [(distances, indices)] = close_pairs(rows, query, np.array([radius]), HYPOT, n_jobs)
            else:
                distances = np.sqrt(distances)
        inside = distances <= radius
        yield distances[inside], indices[inside]


def _rank_as_integers(
    rows: np.ndarray, queries: np.ndarray, metric: int, best: Best, n_jobs: int | None
) -> None:
    """Sums past 2**53 were rounded. Rank the rows that rounding could reorder in Python's ints."""
    far = np.flatnonzero(best.distances[:, -1] >= _EXACT_IN_FLOAT64)
    if not len(far):
        return
    bounds = best.distances[far, -1] * (1 + (rows.shape[1] + 4) * 2.0**-51)
    found, k = close_pairs(rows, queries[far], bounds, metric, n_jobs), best.indices.shape[1]
    for query, (_, close) in zip(far, found, strict=True):
        checkpoint()
        gaps = abs(rows[close].astype(object) - queries[query].astype(object))
        exact = (gaps * gaps if metric == EUCLIDEAN else gaps).sum(axis=1)
        ranked = sorted(zip(exact, close, strict=True))[:k]
        best.distances[query], best.indices[query] = zip(*ranked, strict=True)


def _out_of_range(
    rows: np.ndarray, queries: np.ndarray, squares: np.ndarray, indices: np.ndarray
) -> np.ndarray:
    """The queries with a squared distance that overflowed, or vanished between unequal rows."""
    query, place = np.nonzero((squares < _UNDERFLOWING) | (squares == np.inf))
    if not len(query) or np.float64 not in (rows.dtype, queries.dtype):
        return query[:0]
    lost = np.zeros(len(queries), bool)
    for span in spans(len(query), _BLOCK_CELLS // rows.shape[1]):
        own = query[span]
        lost[own[(queries[own] != rows[indices[own, place[span]]]).any(axis=1)]] = True
    return np.flatnonzero(lost)
