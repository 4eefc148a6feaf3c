"""The direct distances of the pairs that the sieve could not rule out."""

import numpy as np

from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import jit
from keenfit.compute.search.best import Best, offer
from keenfit.compute.search.distances import direct
from keenfit.compute.search.sieve import Limits, Room, Side, shrink
from keenfit.compute.search.sketches import Reach
from keenfit.compute.vector import prefetch, prefetch_lines

_AHEAD, _MOST_LINES = 24, 64  # cache lines of the coming rows that are asked for


def measure(
    metric: int,
    reach: Reach,
    values: tuple[np.ndarray, np.ndarray],
    rows: Side,
    first: int,
    queries: Side,
    limits: Limits,
    room: Room,
    best: Best,
    share: float,
) -> None:
    """Empty the list into `best`. `values` are the rows, numbered from `first`, and the queries.

    The upper bounds allowed for this `share` of the rounding.
    """
    taken = np.empty((room.waiting[0] + 1, 2), np.int32)
    # A radius from upper bounds is too wide by that share of the blur: likely pairs go first.
    likely = limits.fine - (1 + 0.8 * share) * np.minimum(limits.blurs[2], 1e30)
    for bounds in (likely, limits.fine):
        pairs = taken[: _take(room, bounds, taken)]
        _offer_pairs(metric, *values, rows.numbers, first, queries.numbers, pairs, best)
        _shrink_to(reach, queries, limits, best)
    room.waiting[0] = 0


@jit
def _take(room: Room, bounds: np.ndarray, taken: np.ndarray) -> int:
    """Move to `taken` the pairs whose gaps are within their query's bound, and count them."""
    pairs, gaps, count = room.pairs, room.gaps, 0
    for at in range(room.waiting[0]):
        near = gaps[at] <= bounds[pairs[at, 0]]
        taken[count, 0], taken[count, 1] = pairs[at, 0], pairs[at, 1]
        gaps[at], count = np.nan if near else gaps[at], count + near
    return count


@jit
def _offer_pairs(
    metric: int,
    X: np.ndarray,
    Q: np.ndarray,
    rows: np.ndarray,
    first: int,
    queries: np.ndarray,
    pairs: np.ndarray,
    best: Best,
) -> None:
    lines = min(1 + X.shape[1] * X.itemsize // 64, _MOST_LINES)
    ahead, best = 1 + _AHEAD // lines, borrowed(best)
    for at in range(len(pairs)):
        prefetch(rows, pairs[min(at + 3 * ahead, len(pairs) - 1), 1])
        prefetch_lines(X, rows[pairs[min(at + ahead, len(pairs) - 1), 1]] * X.shape[1], lines)
        query, row = pairs[at, 0], rows[pairs[at, 1]]
        offer(best, query, direct(metric, Q, queries[query], X, row), first + row)


@jit
def _shrink_to(reach: Reach, queries: Side, limits: Limits, best: Best) -> None:
    """Bring each radius down to what the k-th best direct distance proves."""
    for query in range(len(queries.numbers)):
        worst = best.distances[query, 0]
        radius = (np.sqrt(worst) if reach.squares else worst) * reach.scale
        limits.proven[query] = shrink(reach, queries, limits, query, radius)
