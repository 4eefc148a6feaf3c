"""R X for a few rows R and a large X, at the speed of reading X once.

BLAS would first copy X into panels, which for so few rows takes longer than multiplying.
"""

import numpy as np

from keenfit.compute.arrays import Strided, aligned_zeros, strided
from keenfit.compute.jit import jit
from keenfit.compute.target import TARGET
from keenfit.compute.threads import run_all, spans
from keenfit.compute.vector import LANES, fma, load, prefetch, splat, store

ROWS = 2 * LANES  # of R, at most
_BOTH = TARGET.bits == 512  # whether the registers hold the sums for both halves of those
_TASK = 2**20  # values of X


def thin_product(R: np.ndarray, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
    n, p = X.shape
    source, lanes = strided(X), aligned_zeros((2, n, LANES))
    for half, rows in zip(lanes, spans(len(R), LANES), strict=False):
        half[:, : rows.stop - rows.start] = R[rows].T
    products = np.empty((len(R), p))

    def multiply(span: slice) -> None:
        count = span.stop - span.start
        sums = aligned_zeros((count + 4, ROWS))
        _add_products(source, lanes, len(R), span.start, span.stop, sums)
        products[:, span] = sums[:count, : len(R)].T

    run_all(multiply, spans(p, max(_TASK // n, 64)), n_jobs)
    return products


@jit
def _add_products(
    X: Strided, lanes: np.ndarray, used: int, first: int, stop: int, sums: np.ndarray
) -> None:
    """sums[j - first] += X[:, j] @ lanes, for at least the `used` lanes.

    It takes four columns at a time, so up to three too many.
    """
    by_columns, flat, last = X.down < X.across, X.flat, X.columns - 1
    depth = X.rows if by_columns else 8  # so that X is read in the order in which it is stored
    ahead = 4 * X.across if by_columns else 64
    pace = 4 if by_columns else X.down
    for top in range(0, X.rows, depth):
        for j in range(first, stop, 4):
            a, b = j * X.across, min(j + 1, last) * X.across
            c, d = min(j + 2, last) * X.across, min(j + 3, last) * X.across
            for half in range(0, LANES if _BOTH else used, LANES):
                at, own = (j - first) * ROWS + half, half * X.rows
                a0, a1 = load(sums, at), load(sums, at + LANES)
                b0, b1 = load(sums, at + 2 * LANES), load(sums, at + 3 * LANES)
                c0, c1 = load(sums, at + 4 * LANES), load(sums, at + 5 * LANES)
                d0, d1 = load(sums, at + 6 * LANES), load(sums, at + 7 * LANES)
                for i in range(top, min(top + depth, X.rows)):
                    row, low = i * X.down, load(lanes, own + i * LANES)
                    high = load(lanes, (X.rows + i) * LANES)
                    prefetch(flat, a + ahead + i * pace)
                    x = splat(flat[np.uint64(a + row)])
                    a0, a1 = fma(x, low, a0), fma(x, high, a1)
                    x = splat(flat[np.uint64(b + row)])
                    b0, b1 = fma(x, low, b0), fma(x, high, b1)
                    x = splat(flat[np.uint64(c + row)])
                    c0, c1 = fma(x, low, c0), fma(x, high, c1)
                    x = splat(flat[np.uint64(d + row)])
                    d0, d1 = fma(x, low, d0), fma(x, high, d1)
                for k, vector in enumerate((a0, b0, c0, d0)):
                    store(sums, at + k * ROWS, vector)
                if _BOTH:  # otherwise they are never used, and so never made
                    for k, vector in enumerate((a1, b1, c1, d1)):
                        store(sums, at + k * ROWS + LANES, vector)
