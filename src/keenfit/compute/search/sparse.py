"""Search among sparse rows, with the answer of their dense copies.

An index by column gives each query the sum S over the columns that it shares with each row:

    Euclidean   |q|² + |x|² - S,          S = sum of 2 q x
    Manhattan   |q|  + |x|  - S,          S = sum of |q| + |x| - |q - x|
    cosine      1/2  + 1/2  - S,          S as for Euclidean, with |q|² and |x|² scaled to 1/2

Call the first two terms the *sizes*. With m values in the two rows and unit roundoff u, this
estimate and the direct formula are each within 4 (m + 8) u times the sizes of the true distance.
The slack is twice their sum. Only rows whose lower bound is within the k least upper bounds are
measured. Values whose squares could leave float64's range get no estimate: every pair is measured.
"""

from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.progress import progress
from keenfit.compute.search.best import Best, no_best, offer, sort
from keenfit.compute.search.distances import COSINE, EUCLIDEAN, HYPOT, MANHATTAN, direct
from keenfit.compute.search.sparse_rows import SparseRows
from keenfit.compute.threads import checkpoint, ordered_map, run_all, spans
from keenfit.compute.vector import LANES

_SQUARABLE = 1e130
_TASK = 2**22  # pairs and values: it must return for Ctrl-C


class _Lists(NamedTuple):
    values: np.ndarray
    places: np.ndarray
    starts: np.ndarray


class _Side(NamedTuple):
    rows: _Lists
    scaled: _Lists  # what S is summed from: for the queries by row, and for the rows by column
    sizes: np.ndarray
    in_range: bool
    longest: int  # the most values in a row


def _side(X: SparseRows, metric: int, by_column: bool) -> _Side:
    rows, sizes = _Lists(X.values, X.columns, X.starts), np.empty(len(X))
    values = np.empty_like(X.values) if metric == COSINE else X.values
    in_range, scaled = _size_up(metric, rows, sizes, values), rows._replace(values=values)
    if by_column:
        starts = np.r_[0, np.bincount(X.columns, minlength=X.width).cumsum()]
        scaled = _Lists(np.empty_like(values), np.empty_like(X.columns), starts)
        _transpose(rows._replace(values=values), scaled, starts.copy())
    return _Side(rows, scaled, sizes, in_range, int(np.diff(X.starts).max()))


@jit
def _size_up(metric: int, X: _Lists, sizes: np.ndarray, scaled: np.ndarray) -> bool:
    """Fill `sizes`, and for cosine `scaled`. Says whether every value can be squared."""
    in_range = True
    for row in range(len(sizes)):
        size, own = 0.0, range(np.uintp(X.starts[row]), np.uintp(X.starts[row + 1]))
        for at in own:
            value = abs(X.values[at])
            size += value if metric == MANHATTAN else value * value
            in_range &= (value > 1 / _SQUARABLE) & (value < _SQUARABLE)
        sizes[row] = 0.5 if metric == COSINE else size
        if metric == COSINE:
            for at in own:
                scaled[at] = X.values[at] / np.sqrt(2 * size)
    return in_range


@jit
def _transpose(X: _Lists, out: _Lists, ends: np.ndarray) -> None:
    for row in range(len(X.starts) - 1):
        for at in range(np.uintp(X.starts[row]), np.uintp(X.starts[row + 1])):
            column = np.uintp(X.places[at])
            place, ends[column] = np.uintp(ends[column]), ends[column] + 1
            out.values[place], out.places[place] = X.values[at], row


# Rows never change, so they keep their index for as long as they live.
_indexes: WeakKeyDictionary[SparseRows, dict[int, _Side]] = WeakKeyDictionary()


class _Search(NamedTuple):
    metric: int
    width: int
    longest: int  # the most values in a pair of rows
    slack: float
    rows: _Side
    queries: _Side


def _prepared(rows: SparseRows, queries: SparseRows, metric: int) -> tuple[_Search, int]:
    """The search, and the queries in a task."""
    if metric not in (known := _indexes.setdefault(rows, {})):
        known[metric] = _side(rows, metric, True)
    sides = known[metric], _side(queries, metric, False)
    longest = sum(side.longest for side in sides)
    slack = (longest + 8) * 2.0**-49
    if not all(side.in_range for side in sides):
        metric, slack = HYPOT if metric == EUCLIDEAN else metric, np.nan
    step = _TASK // (len(rows) + len(rows.values) // 8)
    return _Search(metric, rows.width, longest, slack, *sides), step


def nearest_sparse(
    rows: SparseRows, queries: SparseRows, k: int, metric: int, n_jobs: int | None = None
) -> Best:
    """As `nearest`."""
    (search, step), best = _prepared(rows, queries, metric), no_best(len(queries), k)
    with progress("Searching", len(queries)) as advance:

        def run(span: slice) -> None:
            uppers = no_best(span.stop - span.start, k)
            found = Best(best.distances[span], best.indices[span])
            _search(search, span.start, 0.0, uppers, found, np.empty(len(rows)))
            sort(found)
            advance(len(found.indices))

        run_all(run, spans(len(queries), step), n_jobs)
    return best._replace(distances=np.sqrt(best.distances)) if search.metric == EUCLIDEAN else best


def within_sparse(
    rows: SparseRows, queries: SparseRows, radius: float, metric: int, n_jobs: int | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """As `within`."""
    (search, step), radius = _prepared(rows, queries, metric), float(radius)
    squared = search.metric == EUCLIDEAN
    bound = radius * radius * (1 + 2.0**-50) if squared else radius

    def run(span: slice) -> list[tuple[np.ndarray, np.ndarray]]:
        found, gaps = [], np.empty(len(rows))
        for query in range(span.start, span.stop):
            checkpoint()
            _search(search, query, bound, no_best(1, 1), no_best(1, 1), gaps)
            distances = np.sqrt(gaps) if squared else gaps
            inside = np.flatnonzero(distances <= radius)
            found.append((distances[inside], inside))
        return found

    for found in ordered_map(run, spans(len(queries), step), n_jobs):
        yield from found


@jit_leaf
def _squeeze(search: _Search, query: int, row: int, pair: np.ndarray, depths: np.ndarray) -> int:
    """Copy two rows to `pair` without the columns where both are 0, and give the width left.

    Each value stays in its lane and its order, so the direct formula gives the same bits.
    """
    (q, q_places, q_starts), (x, x_places, x_starts) = search.queries.rows, search.rows.rows
    i, j, whole = q_starts[query], x_starts[row], search.width - search.width % LANES
    q_end, x_end, cleared, tail = q_starts[query + 1], x_starts[row + 1], 0, 0
    for lane in range(LANES):
        depths[lane] = 0
    while i < q_end or j < x_end:
        a, b = (
            q_places[i] if i < q_end else search.width,
            x_places[j] if j < x_end else search.width,
        )
        column = min(a, b)
        if column >= whole:
            at, tail = cleared + tail, tail + 1
        else:
            at = depths[column % LANES] + column % LANES
            depths[column % LANES] += LANES
            if at >= cleared:
                for lane in range(cleared, cleared + LANES):
                    pair[0, lane] = pair[1, lane] = 0.0
                cleared += LANES
        pair[0, at], pair[1, at] = q[i] if a == column else 0.0, x[j] if b == column else 0.0
        i, j = i + (a == column), j + (b == column)
    return cleared + tail


@jit_leaf
def _shared_sums(search: _Search, query: int, sums: np.ndarray) -> None:
    (q, columns, q_starts), (x, rows, x_starts) = search.queries.scaled, search.rows.scaled
    for row in range(len(sums)):
        sums[row] = 0.0
    for i in range(q_starts[query], q_starts[query + 1]):
        a, first, stop = q[i], np.uintp(x_starts[columns[i]]), np.uintp(x_starts[columns[i] + 1])
        for j in range(first, stop):
            term = (
                abs(a) + abs(x[j]) - abs(a - x[j]) if search.metric == MANHATTAN else 2 * a * x[j]
            )
            sums[np.uintp(rows[j])] += term


@jit
def _search(
    search: _Search, first: int, bound: float, uppers: Best, best: Best, gaps: np.ndarray
) -> None:
    """Fill `best` for the queries from `first` on.

    `gaps` is left with the last one's distances: all those up to `bound`, and NaN for most others.
    """
    pair, depths = np.empty((2, LANES * (search.longest + 1))), np.empty(LANES, np.intp)
    sizes, slack = search.rows.sizes, search.slack
    for place in range(len(best.indices)):
        query = first + place
        _shared_sums(search, query, gaps)
        size, limit = search.queries.sizes[query], uppers.distances[place, 0]
        for row in range(len(gaps)):
            upper = (size + sizes[row]) * (1 + slack) - gaps[row]
            if upper < limit and offer(uppers, place, upper, row):
                limit = uppers.distances[place, 0]
        for row in range(len(gaps)):
            lower, gaps[row] = (size + sizes[row]) * (1 - slack) - gaps[row], np.nan
            if not lower > max(limit, bound):
                width = _squeeze(search, query, row, pair, depths)
                gaps[row] = direct(search.metric, pair[:1, :width], 0, pair[1:, :width], 0)
                offer(best, place, gaps[row], row)
