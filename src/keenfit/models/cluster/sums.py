"""Each cluster's weighted sum, changed only by the rows that join or leave it.

The sums are double-double, so a row that leaves takes its rounding with it. One thread adds to a
cluster, in row order, so the number of threads changes no bit.
"""

from typing import Any, NamedTuple

import numpy as np

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.exact.extended import Extended, add, divide, exact_sum
from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.threads import checkpoint, run_all, spans
from keenfit.compute.vector import LANES, Vector, fma, load, load_first, prefetch, splat, store
from keenfit.models.cluster.points import PAIR_OVERHEAD, Points
from keenfit.models.cluster.sparse_points import SparsePoints

_WORTH_THREADS = 2**18  # cells moved
_LONGEST_TURN = 2**27
_AHEAD = 3  # rows: memory is asked for this early


class Sums(NamedTuple):
    high: np.ndarray  # (clusters, columns padded to whole vectors)
    low: np.ndarray  # what rounding lost
    weights: np.ndarray  # (clusters,), double-double
    sizes: np.ndarray  # rows that weigh anything

    def means(self, centres: np.ndarray) -> np.ndarray:
        """Each cluster's mean, or its present centre if it is empty."""
        means = centres.copy()
        _average(self, means)
        return means

    def rounded_weights(self) -> np.ndarray:
        return np.where(self.sizes > 0, self.weights.real, 0.0)

    def merge(self, later: Sums) -> Sums:
        total = (Extended.of(self.high) + later.high + (self.low + later.low)).pairs
        weights = (Extended(self.weights) + Extended(later.weights)).pairs
        return Sums(total.real.copy(), total.imag.copy(), weights, self.sizes + later.sizes)

    def __neg__(self) -> Sums:
        return Sums(*(-part for part in self))


class Tally:
    """The `sums` of the clusters, under the labels that it was last given."""

    def __init__(self, points: Points, clusters: int) -> None:
        high, low = aligned_zeros((2, clusters, points.X.shape[1] + -points.X.shape[1] % LANES))
        self.sums = Sums(high, low, np.zeros(clusters, complex), np.zeros(clusters, np.intp))
        self._points, self._counted = points, np.full(len(points.X), -1, np.int32)

    def update(self, labels: np.ndarray) -> None:
        """Count the rows under these labels."""
        points, moved = self._points, (labels != self._counted).nonzero()[0]
        row_work = points.X.shape[1] + PAIR_OVERHEAD
        rows = points.X, points.weights, self._counted, labels
        if isinstance(points, SparsePoints):
            lists = points.X.values, points.X.columns, points.X.starts
            for span in spans(len(moved), _LONGEST_TURN * len(labels) // (len(lists[0]) + 1)):
                _transfer_sparse(*lists, *rows[1:], moved[span], self.sums)
        elif len(moved) * row_work < _WORTH_THREADS:
            _transfer(*rows, moved, self.sums, 0, len(self.sums.sizes))
        else:

            def transfer(own: slice) -> None:
                for span in spans(len(moved), _LONGEST_TURN // row_work):
                    checkpoint()
                    _transfer(*rows, moved[span], self.sums, own.start, own.stop)

            # With narrow rows, neighbouring clusters share the cache lines that threads write.
            threads, clusters = points.threads if row_work > 64 else 1, len(self.sums.sizes)
            run_all(transfer, spans(clusters, -(-clusters // threads)), threads)
        self._counted[moved] = labels[moved]


@jit_leaf
def _plus(before: Any, factor: Any, values: Any) -> tuple[Any, Any]:
    """before + factor * values, and what rounding lost: for numbers or vectors."""
    after = before + factor * values  # were this fused, `after + untaken` could be inexact
    untaken = before - after
    return after, (before - (after + untaken)) + fma(factor, values, untaken)


@jit_leaf
def _add_lanes(sums: Sums, at: int, factor: Vector, values: Vector) -> None:
    after, lost = _plus(load(sums.high, at), factor, values)
    store(sums.high, at, after)
    store(sums.low, at, load(sums.low, at) + lost)


@jit_leaf
def _add_row(sums: Sums, cluster: int, X: np.ndarray, row: int, weight: float, coming: int) -> None:
    columns, factor, at = X.shape[1], splat(weight), cluster * sums.high.shape[1]
    whole = columns - columns % LANES
    for k in range(0, whole, LANES):
        prefetch(X, coming * columns + k)
        _add_lanes(sums, at + k, factor, load(X, row * columns + k))
    if whole < columns:
        prefetch(X, coming * columns + whole)
        _add_lanes(sums, at + whole, factor, load_first(X, row * columns + whole, columns - whole))
    _add_weight(sums, cluster, weight)


@jit_leaf
def _add_weight(sums: Sums, cluster: int, weight: float) -> None:
    sums.weights[cluster] = add(sums.weights[cluster], complex(weight))
    sums.sizes[cluster] += (weight > 0) - (weight < 0)


@jit
def _transfer(
    X: np.ndarray,
    weights: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    moved: np.ndarray,
    sums: Sums,
    first: int,
    stop: int,
) -> None:
    """Carry the `moved` rows from cluster to cluster, in the sums of clusters `first:stop`."""
    rows, count = np.empty(len(moved), np.intp), 0
    for row in moved:
        rows[count] = row
        count += (first <= before[row] < stop) | (first <= after[row] < stop)
    for i in range(count):
        row, coming = rows[i], rows[min(i + _AHEAD, count - 1)]
        for cluster, weight in ((before[row], -weights[row]), (after[row], weights[row])):
            if first <= cluster < stop:
                _add_row(sums, cluster, X, row, weight, coming)


@jit
def _transfer_sparse(
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    moved: np.ndarray,
    sums: Sums,
) -> None:
    for row in moved:
        for cluster, weight in ((before[row], -weights[row]), (after[row], weights[row])):
            if cluster >= 0:
                _add_weight(sums, cluster, weight)
                for at in range(starts[row], starts[row + 1]):
                    cell = cluster, columns[at]
                    sums.high[cell], lost = _plus(sums.high[cell], weight, values[at])
                    sums.low[cell] += lost


@jit
def _average(sums: Sums, means: np.ndarray) -> None:
    for j in range(len(means)):
        weight = sums.weights[j]
        if sums.sizes[j] > 0 and weight.real > 0:
            for k in range(means.shape[1]):
                means[j, k] = divide(exact_sum(sums.high[j, k], sums.low[j, k]), weight).real
