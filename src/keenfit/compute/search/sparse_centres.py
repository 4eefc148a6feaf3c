"""The nearest of a few dense rows, for each of many sparse ones.

One product settles most. In d columns it and the direct formula are each off by less than
4 (d + 8) u (|x|² + |centre|²). The rows that this leaves in doubt are searched exactly.
"""

import numpy as np

from keenfit.compute.jit import jit
from keenfit.compute.search.distances import EUCLIDEAN
from keenfit.compute.search.nearest import nearest
from keenfit.compute.search.sparse import nearest_sparse
from keenfit.compute.search.sparse_rows import SparseRows
from keenfit.compute.threads import run_all, spans
from keenfit.compute.vector import LANES, fma, load, splat, store

_UNDERFLOW = 1e-260
_DENSE_CELLS = 2**22
_TASK = 2**23  # products
_THIN = 1 / 16  # centres with fewer values than this are searched as sparse


def nearest_centre(centres: np.ndarray, X: SparseRows, n_jobs: int | None = None) -> np.ndarray:
    """The number of the dense row that is nearest, by Euclid, to each row of X."""
    (count, columns), labels = centres.shape, np.empty(len(X), np.int32)
    factors = np.zeros((columns, count + -count % LANES))
    factors[:, :count] = centres.T
    with np.errstate(over="ignore"):  # which leaves every row in doubt
        sizes = np.einsum("ij,ij->i", centres, centres)

    def label(span: slice) -> None:
        _label(X.values, X.columns, X.starts[span.start :], factors, sizes, labels[span])

    tasks = -(-(len(X.values) + len(X)) * factors.shape[1] // _TASK)
    run_all(label, spans(len(X), -(-len(X) // tasks)), n_jobs)
    if len(doubtful := np.flatnonzero(labels < 0)):
        labels[doubtful] = _searched(centres, X[doubtful], n_jobs)
    return labels


def _searched(centres: np.ndarray, X: SparseRows, n_jobs: int | None) -> np.ndarray:
    # Centres that are rows of X, as at the start of k-means, tie for most of the others.
    if np.count_nonzero(centres) < _THIN * centres.size:
        return nearest_sparse(SparseRows.of(centres), X, 1, EUCLIDEAN, n_jobs).indices[:, 0]
    blocks = (X.matrix[span].toarray() for span in spans(len(X), _DENSE_CELLS // X.width))
    return np.concatenate([nearest(centres, b, 1, EUCLIDEAN, n_jobs).indices[:, 0] for b in blocks])


@jit
def _label(
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    factors: np.ndarray,
    sizes: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Give each row its centre, or -1 if it is in doubt. `factors` are the centres, transposed."""
    width, slack = factors.shape[1], (len(factors) + 8) * 2.0**-48
    products, largest = np.empty(width), 0.0
    for j in range(len(sizes)):
        largest = max(largest, sizes[j])
    for row in range(len(labels)):
        size, first, stop = 0.0, np.uintp(starts[row]), np.uintp(starts[row + 1])
        for j in range(0, width, LANES):
            size, sums = 0.0, splat(0.0)
            for at in range(first, stop):
                sums = fma(splat(values[at]), load(factors, columns[at] * width + j), sums)
                size += values[at] * values[at]
            store(products, j, sums)
        label, best, second = 0, np.inf, np.inf
        for j in range(len(sizes)):
            score = sizes[j] - 2 * products[j]
            label, second = j if score < best else label, min(second, max(best, score))
            best = min(best, score)
        reach = size + largest
        labels[row] = label if reach < 1e300 and second - best > slack * reach + _UNDERFLOW else -1
