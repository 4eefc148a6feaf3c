"""The sums that `products` makes, from the stored entries of a sparse matrix.

Only a column with no zeros can be far from zero for its spread, so no shift fills in an entry.
Most of a short row's products are those of an entry with Y, with 1 and with itself. They are each
column's `edge`, and are summed as vectors.
"""

from typing import Any

import numpy as np

from keenfit.compute.exact.extended import add, multiply
from keenfit.compute.exact.products import HIGH, LOW, ORIGIN, SCALE, Products, reframe
from keenfit.compute.jit import frozen, jit, jit_leaf, jit_part
from keenfit.compute.threads import checkpoint, spans
from keenfit.compute.vector import LANES, Vector, fma, load, splat, store

_TURN = 2**26  # products in one call, at most: it must return for Ctrl-C


def sum_sparse_products(X: Any, Y: np.ndarray, weights: np.ndarray | None) -> Products:
    """One pass over X (n, p), a CSR matrix in canonical form, and Y (n, m)."""
    size = X.shape[1] + Y.shape[1] + 1
    starts, columns = frozen(X.indptr), frozen(X.indices.view(f"u{X.indices.itemsize}"))
    values, Y = (frozen(np.ascontiguousarray(part, np.float64)) for part in (X.data, Y))
    weights = frozen(np.ones(len(Y)) if weights is None else np.ascontiguousarray(weights))
    frame, sums = _frame(columns, values, Y, size), np.zeros((2, size, size))
    edges = np.zeros((size, 2, -(-(Y.shape[1] + 2) // LANES) * LANES))
    longest = int(np.diff(starts).max()) + Y.shape[1] + 1
    for rows in spans(len(Y), _TURN // longest**2):
        checkpoint()
        _add_rows(starts[rows.start :], columns, values, Y[rows], weights[rows], frame, sums, edges)
    sums[:, X.shape[1] :] = edges[:, :, 1 : Y.shape[1] + 2].transpose(1, 2, 0)
    sums[:, *np.diag_indices(size)] = edges[:, :, 0].T
    return Products(sums, frame)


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


@jit_part
def _exact_sums(a: Vector, b: Vector) -> tuple[Vector, Vector]:
    high = a + b
    b_taken = high - a
    return high, (a - (high - b_taken)) + (b - b_taken)


@jit_leaf
def _add_to_edge(edges: np.ndarray, at: int, factor: complex, values: Vector) -> None:
    """`add` and `multiply`, in each lane. The low parts are a row after the high ones."""
    product, low_at = splat(factor.real) * values, at + edges.shape[2]
    lost = fma(splat(factor.imag), values, fma(splat(factor.real), values, splat(0.0) - product))
    high, low = _exact_sums(load(edges, at), product)
    high, low = _exact_sums(high, low + (load(edges, low_at) + lost))
    store(edges, at, high)
    store(edges, low_at, low)


@jit
def _add_rows(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    Y: np.ndarray,
    weights: np.ndarray,
    frame: np.ndarray,
    sums: np.ndarray,
    edges: np.ndarray,
) -> None:
    """Add to `edges` each column's products with [itself, Y, 1], and the others to `sums`."""
    (size, _, width), outputs = edges.shape, Y.shape[1]
    places, row = np.empty(size, np.uint64), np.empty(size)
    tail, own = np.zeros(width), np.zeros(width)
    tail[outputs + 1] = own[0] = 1.0
    for i in range(len(Y)):
        first, stored = np.uint64(starts[i]), starts[i + 1] - starts[i]
        for k in range(outputs):
            j = size - 1 - outputs + k
            tail[k + 1] = (Y[i, k] - frame[ORIGIN, j]) * frame[SCALE, j]
        for k in range(np.uint64(stored + outputs + 1)):
            if k < stored:
                at = np.uint64(columns[first + k])
                value = (values[first + k] - frame[ORIGIN, at]) * frame[SCALE, at]
            else:
                after = np.intp(k) - stored
                at, value = np.uint64(size - 1 - outputs + after), tail[after + 1]
            places[k], row[k] = at, value
            weighted = multiply(complex(weights[i]), complex(value))
            for lane in range(0, width, LANES):
                others = fma(load(own, lane), splat(value), load(tail, lane))
                _add_to_edge(edges, 2 * width * np.intp(at) + lane, weighted, others)
            for other in range(k if k < stored else np.uint64(0)):
                to, product = places[other], multiply(weighted, complex(row[other]))
                total = add(complex(sums[0, at, to], sums[1, at, to]), product)
                sums[0, at, to], sums[1, at, to] = total.real, total.imag
