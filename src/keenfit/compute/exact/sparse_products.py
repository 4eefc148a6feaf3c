"""The sums that `products` makes, from the stored entries of a sparse matrix.

Only a column with no zeros can be far from zero for its spread, so no shift fills in an entry.
"""

from typing import Any

import numpy as np

from keenfit.compute.exact.extended import add, multiply
from keenfit.compute.exact.products import HIGH, LOW, ORIGIN, SCALE, Products, reframe
from keenfit.compute.jit import frozen, jit
from keenfit.compute.threads import checkpoint, spans

_TURN = 2**26  # products in one call, at most: it must return for Ctrl-C


def sum_sparse_products(X: Any, Y: np.ndarray, weights: np.ndarray | None) -> Products:
    """One pass over X (n, p), a CSR matrix in canonical form, and Y (n, m)."""
    size = X.shape[1] + Y.shape[1] + 1
    starts, columns = (frozen(part.astype(np.intp, copy=False)) for part in (X.indptr, X.indices))
    values, Y = (frozen(np.ascontiguousarray(part, np.float64)) for part in (X.data, Y))
    weights = frozen(np.ones(len(Y)) if weights is None else np.ascontiguousarray(weights))
    frame, sums = _frame(columns, values, Y, size), np.zeros((size, size), np.complex128)
    longest = int(np.diff(starts).max()) + Y.shape[1] + 1
    for rows in spans(len(Y), _TURN // longest**2):
        checkpoint()
        _add_rows(starts[rows.start :], columns, values, Y[rows], weights[rows], frame, sums)
    return Products(np.stack([sums.real, sums.imag]), frame)


@jit
def _frame(columns: np.ndarray, values: np.ndarray, Y: np.ndarray, size: int) -> np.ndarray:
    frame, stored, inputs = np.empty((4, size)), np.zeros(size, np.intp), size - 1 - Y.shape[1]
    for j in range(size):
        frame[LOW, j], frame[HIGH, j], frame[ORIGIN, j], frame[SCALE, j] = np.inf, -np.inf, 0, 1
    for at in range(len(values)):
        j, value = columns[at], values[at]
        frame[LOW, j], frame[HIGH, j] = min(frame[LOW, j], value), max(frame[HIGH, j], value)
        stored[j] += 1
    for j in range(size - 1):
        for i in range(len(Y) if j >= inputs else int(stored[j] < len(Y))):
            value = Y[i, j - inputs] if j >= inputs else 0.0
            frame[LOW, j], frame[HIGH, j] = min(frame[LOW, j], value), max(frame[HIGH, j], value)
    reframe(frame, size - 1, True)
    return frame


@jit
def _add_rows(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    Y: np.ndarray,
    weights: np.ndarray,
    frame: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to the lower triangle of `sums` the products within each row."""
    size = len(sums)
    places, row = np.empty(size, np.uint64), np.empty(size)
    for i in range(len(Y)):
        stored = starts[i + 1] - starts[i]
        for k in range(stored + Y.shape[1] + 1):
            if k < stored:
                j, value = columns[starts[i] + k], values[starts[i] + k]
            else:
                j = size - 1 - Y.shape[1] + k - stored
                value = Y[i, k - stored] if j < size - 1 else 1.0
            places[k], row[k] = j, (value - frame[ORIGIN, j]) * frame[SCALE, j]
            weighted = multiply(complex(weights[i]), complex(row[k]))
            for other in range(k + 1):
                product = multiply(weighted, complex(row[other]))
                sums[j, places[other]] = add(sums[j, places[other]], product)
