"""The nearest centre by measuring them all, for sixteen rows at a time: quickest in few columns."""

import numpy as np

from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.pairwise import WIDTH, fill_squares
from keenfit.compute.search.distances import EUCLIDEAN, direct
from keenfit.compute.vector import (
    LANES,
    Vector,
    at_most,
    greater,
    lesser,
    load,
    prefetch_lines,
    root,
    splat,
    store,
    total,
    where_less,
)
from keenfit.models.cluster.bounds import ROUNDING, Bounds, expired_rows, settle

_CLEAR = 1 - 8 * ROUNDING  # a square below this share of another is so in any order of summing,
_UNDERFLOW = 1e-290  # unless they differ by less than this


@jit_leaf
def _rank(squares: np.ndarray, at: int) -> tuple[Vector, Vector, Vector]:
    """From `squares` (centres, WIDTH), eight rows' nearest centres and two least squares."""
    label, best, second = splat(0.0), splat(np.inf), splat(np.inf)
    for j in range(len(squares)):
        square = load(squares, j * WIDTH + at)
        label = where_less(square, best, splat(j), label)
        best, second = lesser(best, square), lesser(second, greater(best, square))
    return label, best, second


@jit_leaf
def _pack(X: np.ndarray, rows: np.ndarray, panel: np.ndarray) -> None:
    """Lay WIDTH of the `rows` side by side. Wide ones' next WIDTH are asked for early."""
    if X.shape[1] < LANES:  # a loop along so short a row would cost more than its copy
        for k in range(X.shape[1]):
            for i in range(WIDTH):
                panel[0, k, i] = X[np.uintp(rows[i]), k]
        return
    lines = (X.shape[1] * X.itemsize + 96) // 64
    for i in range(WIDTH):
        prefetch_lines(X, rows[WIDTH + i] * X.shape[1], lines)
        for k in range(X.shape[1]):
            panel[0, k, i] = X[np.uintp(rows[i]), k]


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
    panel, rankings = np.empty((1, X.shape[1], WIDTH)), np.empty((3, WIDTH))
    squares = np.empty((len(centres), WIDTH))
    for start in range(0, count, WIDTH):
        _pack(X, picks[start:], panel)
        fill_squares(centres, panel, squares)
        for at in range(0, WIDTH, LANES):
            label, best, second = _rank(squares, at)
            store(rankings, at, label)
            store(rankings, at + WIDTH, root(best))
            store(rankings, at + 2 * WIDTH, root(second))
        for i in range(min(WIDTH, count - start)):
            row, own, others = picks[start + i], rankings[1, i], rankings[2, i]
            if not settle(bounds, row, int(rankings[0, i]), own, others):
                bounds.labels[row] = _nearest(X, row, centres)  # rounding decides, so `direct` must
                bounds.expiry[row] = 0.0
    return count


@jit
def measure_once(X: np.ndarray, centres: np.ndarray, labels: np.ndarray) -> float:
    """Label WIDTH rows or more, keeping no bounds. Gives a bound above each one's least square.

    That is infinite if a value is not finite.
    """
    panel, squares = np.empty((1, X.shape[1], WIDTH)), np.empty((len(centres), WIDTH))
    rows, sums = np.empty(2 * WIDTH, np.intp), splat(0.0)
    for start in range(0, len(X), WIDTH):
        first = min(start, len(X) - WIDTH)
        for i in range(2 * WIDTH):
            rows[i] = first + i
        _pack(X, rows, panel)
        fill_squares(centres, panel, squares)
        for at in range(0, WIDTH, LANES):
            label, best, second = _rank(squares, at)
            store(labels, first + at, label)
            sums += best
            doubtful = at_most(second * splat(_CLEAR), best + splat(_UNDERFLOW))
            if doubtful != 0:
                for i in range(LANES):
                    if doubtful >> i & 1:
                        labels[first + at + i] = _nearest(X, first + at + i, centres)
    return total(sums)
