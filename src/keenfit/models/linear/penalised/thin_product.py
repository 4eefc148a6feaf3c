"""R X for a few rows R and a large X, at the speed of reading X once.

BLAS would first copy X into panels, which for so few rows takes longer than multiplying.
"""

import numpy as np

from keenfit.compute.arrays import Strided, aligned_zeros, strided
from keenfit.compute.jit import jit
from keenfit.compute.threads import run_all, spans
from keenfit.compute.vector import LANES, fma, load, prefetch, splat, store

ROWS = 2 * LANES  # of R, at most
_TASK = 2**20  # values of X


def thin_product(R: np.ndarray, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
    n, p = X.shape
    source, lanes = strided(X), aligned_zeros((n, ROWS))
    lanes[:, : len(R)], products = R.T, np.empty((len(R), p))

    def multiply(span: slice) -> None:
        count = span.stop - span.start
        sums = aligned_zeros((count + 3, ROWS))
        _add_products(source, lanes, span.start, span.stop, sums)
        products[:, span] = sums[:count, : len(R)].T

    run_all(multiply, spans(p, max(_TASK // n, 64)), n_jobs)
    return products


@jit
def _add_products(X: Strided, lanes: np.ndarray, first: int, stop: int, sums: np.ndarray) -> None:
    """sums[j - first] += X[:, j] @ lanes, four columns at a time, so up to three too many."""
    by_columns, flat, last = X.down < X.across, X.flat, X.columns - 1
    depth = X.rows if by_columns else 8  # so that X is read in the order in which it is stored
    for top in range(0, X.rows, depth):
        for j in range(first, stop, 4):
            at, a, b = (j - first) * ROWS, j * X.across, min(j + 1, last) * X.across
            c, d = min(j + 2, last) * X.across, min(j + 3, last) * X.across
            a0, a1 = load(sums, at), load(sums, at + LANES)
            b0, b1 = load(sums, at + 2 * LANES), load(sums, at + 3 * LANES)
            c0, c1 = load(sums, at + 4 * LANES), load(sums, at + 5 * LANES)
            d0, d1 = load(sums, at + 6 * LANES), load(sums, at + 7 * LANES)
            for i in range(top, min(top + depth, X.rows)):
                row, low, high = i * X.down, load(lanes, i * ROWS), load(lanes, i * ROWS + LANES)
                prefetch(flat, a + 4 * (X.across + row) if by_columns else a + row + 64)
                x = splat(flat[np.uint64(a + row)])
                a0, a1 = fma(x, low, a0), fma(x, high, a1)
                x = splat(flat[np.uint64(b + row)])
                b0, b1 = fma(x, low, b0), fma(x, high, b1)
                x = splat(flat[np.uint64(c + row)])
                c0, c1 = fma(x, low, c0), fma(x, high, c1)
                x = splat(flat[np.uint64(d + row)])
                d0, d1 = fma(x, low, d0), fma(x, high, d1)
            for k, vector in enumerate((a0, a1, b0, b1, c0, c1, d0, d1)):
                store(sums, at + k * LANES, vector)
