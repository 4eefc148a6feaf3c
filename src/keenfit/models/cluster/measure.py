"""The nearest centre by measuring them all, for sixteen rows at a time: quickest in few columns."""

import numpy as np

from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.pairwise import WIDTH, fill_squares
from keenfit.compute.search.distances import EUCLIDEAN, direct
from keenfit.compute.vector import (
    LANES,
    greater,
    lesser,
    load,
    prefetch_lines,
    root,
    splat,
    store,
    where_less,
)
from keenfit.models.cluster.bounds import Bounds, expired_rows, settle


@jit_leaf
def _rank(squares: np.ndarray, out: np.ndarray) -> None:
    """From `squares` (centres, WIDTH), each row's nearest centre and its two least distances."""
    for at in range(0, WIDTH, LANES):
        label, best, second = splat(0.0), splat(np.inf), splat(np.inf)
        for j in range(len(squares)):
            square = load(squares, j * WIDTH + at)
            label = where_less(square, best, splat(j), label)
            best, second = lesser(best, square), lesser(second, greater(best, square))
        store(out, at, label)
        store(out, at + WIDTH, root(best))
        store(out, at + 2 * WIDTH, root(second))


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
    lines = (X.shape[1] * X.itemsize + 96) // 64
    for start in range(0, count, WIDTH):
        for i in range(WIDTH):
            prefetch_lines(X, picks[np.uintp(start + WIDTH + i)] * X.shape[1], lines)
            for k in range(X.shape[1]):
                panel[0, k, i] = X[np.uintp(picks[np.uintp(start + i)]), k]
        fill_squares(centres, panel, squares)
        _rank(squares, rankings)
        for i in range(min(WIDTH, count - start)):
            row, own, others = picks[start + i], rankings[1, i], rankings[2, i]
            if not settle(bounds, row, int(rankings[0, i]), own, others):
                bounds.labels[row] = _nearest(X, row, centres)  # rounding decides, so `direct` must
                bounds.expiry[row] = 0.0
    return count
