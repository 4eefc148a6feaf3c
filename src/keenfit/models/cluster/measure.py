"""The nearest centre by measuring them all, for sixteen rows at a time: quickest in few columns."""

import numpy as np

from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.pairwise import WIDTH, add_squares
from keenfit.compute.search.distances import EUCLIDEAN, direct
from keenfit.compute.vector import (
    LANES,
    Vector,
    greater,
    lesser,
    load,
    prefetch_lines,
    splat,
    store,
    where_less,
)
from keenfit.models.cluster.bounds import Bounds, expired_rows, settle

Ranking = tuple[Vector, Vector, Vector]  # the nearest centre, its square, and the next least square


@jit_leaf
def _ranked(ranking: Ranking, centre: int, square: Vector) -> Ranking:
    label, best, second = ranking
    return (
        where_less(square, best, splat(centre), label),
        lesser(best, square),
        lesser(second, greater(best, square)),
    )


@jit_leaf
def _rank_panel(panel: np.ndarray, centres: np.ndarray, out: np.ndarray) -> None:
    """The rankings of a panel's rows (columns, WIDTH), written to `out` (3, WIDTH)."""
    left = right = splat(0.0), splat(np.inf), splat(np.inf)
    last = len(centres) - 1
    for j in range(0, len(centres), 4):  # four at once, or each sum would wait for the one before
        a = b = c = d = splat(0.0), splat(0.0)
        second, third, fourth = min(j + 1, last), min(j + 2, last), min(j + 3, last)
        for k in range(centres.shape[1]):
            low, high = load(panel, k * WIDTH), load(panel, k * WIDTH + LANES)
            a = add_squares(a, low, high, centres[np.uintp(j), k])
            b = add_squares(b, low, high, centres[np.uintp(second), k])
            c = add_squares(c, low, high, centres[np.uintp(third), k])
            d = add_squares(d, low, high, centres[np.uintp(fourth), k])
        for centre, squares in ((j, a), (j + 1, b), (j + 2, c), (j + 3, d)):
            if centre <= last:
                left, right = _ranked(left, centre, squares[0]), _ranked(right, centre, squares[1])
    for at, (label, best, next_best) in ((0, left), (LANES, right)):
        store(out, at, label)
        store(out, at + WIDTH, best)
        store(out, at + 2 * WIDTH, next_best)


@jit_leaf
def _nearest(X: np.ndarray, row: int, centres: np.ndarray) -> int:
    label, best = 0, np.inf
    for j in range(len(centres)):
        square = direct(EUCLIDEAN, X, row, centres, j)
        if square < best:
            label, best = j, square
    return label


@jit
def measure_rows(X: np.ndarray, centres: np.ndarray, bounds: Bounds, first: int, stop: int) -> int:
    """Label afresh those of the rows `first:stop` whose bounds have expired, and count them."""
    picks, count = expired_rows(bounds, first, stop, 2 * WIDTH)
    panel, rankings = np.empty((X.shape[1], WIDTH)), np.empty((3, WIDTH))
    lines = (X.shape[1] * X.itemsize + 96) // 64
    for start in range(0, count, WIDTH):
        for i in range(WIDTH):
            prefetch_lines(X, picks[np.uintp(start + WIDTH + i)] * X.shape[1], lines)
            for k in range(X.shape[1]):
                panel[k, i] = X[np.uintp(picks[np.uintp(start + i)]), k]
        _rank_panel(panel, centres, rankings)
        for i in range(min(WIDTH, count - start)):
            row, own, others = picks[start + i], np.sqrt(rankings[1, i]), np.sqrt(rankings[2, i])
            if not settle(bounds, row, int(rankings[0, i]), own, others):
                bounds.labels[row] = _nearest(X, row, centres)  # rounding decides, so `direct` must
                bounds.expiry[row] = 0.0
    return count
