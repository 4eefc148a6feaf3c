"""Passes over a block of sparse rows. They answer as `dense.DenseRows` does, but centre nothing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from keenfit.compute.jit import frozen, jit, jit_part
from keenfit.compute.vector import LANES, fma, load, splat, store
from keenfit.models.linear.logistic.slopes import to_slopes

_BATCH = 64  # rows whose entries are still in the cache when their slopes are known


@dataclass(frozen=True)
class SparseRows:
    """A CSR matrix whose slices are views. Row i is the entries `starts[i]` to `starts[i + 1]`."""

    values: np.ndarray
    columns: np.ndarray
    starts: np.ndarray
    shape: tuple[int, int]

    @classmethod
    def of(cls, X: Any) -> SparseRows:
        X = X.tocsr()
        # Unsigned numbers spare each look-up its test for a negative index.
        columns = X.indices.view(f"u{X.indices.itemsize}")
        return cls(frozen(X.data), frozen(columns), X.indptr.astype(np.uintp), X.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, span: slice) -> SparseRows:
        starts = self.starts[span.start : span.stop + 1]
        return SparseRows(self.values, self.columns, starts, (len(starts) - 1, self.shape[1]))

    def matrix(self) -> Any:
        entries = slice(self.starts[0], self.starts[-1])
        index = np.dtype(f"i{self.columns.itemsize}")
        starts = (self.starts - self.starts[0]).astype(index)
        arrays = self.values[entries], self.columns[entries].view(index), starts
        return csr_array(arrays, self.shape)

    @property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.values, self.columns, self.starts

    def loss_and_gradient(
        self, theta: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> tuple[float, np.ndarray]:
        gradient = np.zeros(theta.shape)
        return _gradient(*self._arrays, theta, labels, weights, gradient), gradient

    def scores(self, theta: np.ndarray) -> np.ndarray:
        scores = np.empty((len(self), theta.shape[1]))
        _scores(*self._arrays, theta, scores)
        return scores

    def scores_and_lengths(self, theta: np.ndarray, unit: np.ndarray) -> tuple[np.ndarray, ...]:
        lengths = self.matrix().power(2, np.float64) @ unit**2 if len(unit) else unit
        return self.scores(theta), lengths

    def moments(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _moments(*self._arrays, weights, self.shape[1])


@jit_part
def _add_scaled(to: np.ndarray, i: Any, factor: float, source: np.ndarray, j: Any) -> None:
    """to[i] += factor * source[j], for two matrices of one width."""
    width = to.shape[1]
    whole = width - width % LANES
    for k in range(0, whole, LANES):
        at = i * width + k
        store(to, at, fma(splat(factor), load(source, j * width + k), load(to, at)))
    for k in range(np.uintp(whole), np.uintp(width)):
        to[np.uintp(i), k] += factor * source[np.uintp(j), k]


@jit
def _scores(
    values: np.ndarray, columns: np.ndarray, starts: np.ndarray, theta: np.ndarray, out: np.ndarray
) -> None:
    """Write the scores of the first `len(out)` rows."""
    flat = theta.reshape(theta.size)
    for i in range(len(out)):
        if theta.shape[1] == 1:
            score = flat[-1]
            for at in range(starts[i], starts[i + 1]):
                score += values[at] * flat[columns[at]]
            out[i, 0] = score
            continue
        for k in range(theta.shape[1]):
            out[i, k] = theta[-1, k]
        for at in range(starts[i], starts[i + 1]):
            _add_scaled(out, i, np.float64(values[at]), theta, np.intp(columns[at]))


@jit
def _gradient(
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    theta: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """The loss. Adds its gradient to `gradient`, which is shaped like `theta`."""
    loss, room, flat = 0.0, np.empty((_BATCH, theta.shape[1])), gradient.reshape(gradient.size)
    for first in range(0, len(labels), _BATCH):
        batch = room[: len(labels) - first]
        _scores(values, columns, starts[first:], theta, batch)
        loss += to_slopes(batch, labels[first:], weights[first:], gradient[-1])
        for i in range(len(batch)):
            start, end, slope = starts[first + i], starts[first + i + 1], batch[i, 0]
            if theta.shape[1] == 1:
                for at in range(start, end):
                    flat[columns[at]] += values[at] * slope
            else:
                for at in range(start, end):
                    _add_scaled(gradient, np.intp(columns[at]), np.float64(values[at]), batch, i)
    return loss


@jit
def _moments(
    values: np.ndarray, columns: np.ndarray, starts: np.ndarray, weights: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's weighted mean, and its weighted sum of squares about that."""
    near, held, total = np.zeros(width), np.zeros(width), 0.0
    heaviest = weights.argmax()  # measured from one of its values, a constant column is exactly 0
    for at in range(starts[heaviest], starts[heaviest + 1]):
        near[columns[at]] = values[at]
    first, second = np.zeros(width), np.zeros(width)
    for i in range(len(weights)):
        total += weights[i]
        for at in range(starts[i], starts[i + 1]):
            j = columns[at]
            gap = values[at] - near[j]
            held[j] += weights[i]
            first[j] += weights[i] * gap
            second[j] += weights[i] * gap * gap
    for j in range(width):
        zeros = total - held[j]
        step = (first[j] - zeros * near[j]) / total
        second[j] = max(second[j] + zeros * near[j] * near[j] - total * step * step, 0.0)
        near[j] += step
    return near, second
