"""Passes over a block of dense rows, of any layout and element type.

A few rows at a time are centred into a float64 *stage* that stays in the cache, so the scores and
the gradient together read X once. The stage holds them as rows, or as columns where that gives
longer vectors. Coefficients are (columns + 1, scores), with the intercepts last.
"""

import numpy as np

from keenfit.compute.arrays import Strided, aligned_zeros, strided
from keenfit.compute.jit import jit, jit_part
from keenfit.compute.tiles.products import add_dots, add_product
from keenfit.models.linear.logistic.slopes import to_slopes

_STAGE = 1 << 15  # elements
_WIDTH = 32  # a multiple of every target's tile


class DenseRows:
    """Rows less `origin`."""

    def __init__(self, X: np.ndarray, origin: np.ndarray) -> None:
        self._X, self._origin = X, origin
        rows, columns = X.shape
        flat = strided(X)
        turned = columns < _WIDTH or (flat.down < flat.across and columns <= 1024)
        if turned:
            self._width = _padded(columns, 4)
            shape = self._width, min(256, _padded(rows, _WIDTH))
        else:
            self._width = _padded(columns, _WIDTH)
            shape = min(64, _padded(_STAGE // self._width + 1, 4)), self._width
        self._staging = flat, origin, aligned_zeros(shape), turned

    def _laid_out(self, coefficients: np.ndarray) -> np.ndarray:
        lines = aligned_zeros((coefficients.shape[1], self._width))
        lines[:, : len(coefficients)] = coefficients.T
        return lines

    def loss_and_gradient(
        self, theta: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> tuple[float, np.ndarray]:
        lines = self._laid_out(theta[:-1])
        sums, gradient = aligned_zeros(lines.shape), np.zeros(theta.shape)
        loss = _gradient(*self._staging, lines, theta[-1], labels, weights, sums, gradient[-1])
        gradient[:-1] = sums[:, : len(theta) - 1].T
        return loss, gradient

    def scores(self, theta: np.ndarray) -> np.ndarray:
        return self.scores_and_lengths(theta, np.empty(0))[0]

    def scores_and_lengths(self, theta: np.ndarray, unit: np.ndarray) -> tuple[np.ndarray, ...]:
        """Also each row's squared length, once its columns are multiplied by `unit`."""
        scores = np.empty((len(self._X), theta.shape[1]))
        lengths = np.empty(len(self._X) if len(unit) else 0)
        lines, squares = self._laid_out(theta[:-1]), self._laid_out(unit[:, None] ** 2)
        _scores(*self._staging, lines, theta[-1], squares, scores, lengths)
        return scores, lengths

    def moments(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weighted mean of X itself, and the weighted sum of squares about it."""
        flat, _, stage, turned = self._staging
        near = self._X[weights.argmax()].astype(np.float64)  # so a constant column gives exactly 0
        sums = aligned_zeros((2, 1, self._width))
        _power_sums(flat, near, stage, turned, weights, sums)
        first, second = sums[:, 0, : len(near)]
        step = first / weights.sum()
        return near + step, np.maximum(second - step * first, 0)


def _padded(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


@jit
def _fill(X: Strided, origin: np.ndarray, stage: np.ndarray, turned: bool, first: int) -> int:
    """Stage rows from `first` on, and count them. Any room left over keeps earlier rows."""
    count = min(stage.shape[int(turned)], X.rows - first)
    down, across = np.uintp(X.down), np.uintp(X.across)
    if turned:
        for j in range(X.columns):
            column, line, shift = X.flat[first * X.down + j * X.across :], stage[j], origin[j]
            for i in range(np.uintp(count)):
                line[i] = column[i * down] - shift
    else:
        for i in range(count):
            row, line = X.flat[(first + i) * X.down :], stage[i]
            for j in range(np.uintp(X.columns)):
                line[j] = row[j * across] - origin[j]
    return count


@jit
def multiply(out: np.ndarray, a: np.ndarray, stage: np.ndarray, transposed: bool) -> None:
    """out += a @ stage, or with the stage `transposed`."""
    if transposed:
        add_dots(out, a, stage)
    else:
        add_product(out, a, stage)


@jit_part
def _score_stage(
    stage: np.ndarray,
    turned: bool,
    lines: np.ndarray,
    intercepts: np.ndarray,
    by_class: np.ndarray,
    scores: np.ndarray,
) -> None:
    by_class.fill(0)
    multiply(by_class, lines, stage, not turned)
    for k in range(len(lines)):
        for i in range(len(scores)):
            scores[i, k] = by_class[k, i] + intercepts[k]


@jit_part
def _square(stage: np.ndarray) -> None:
    for i in range(len(stage)):
        for j in range(stage.shape[1]):
            stage[i, j] *= stage[i, j]


@jit
def _gradient(
    X: Strided,
    origin: np.ndarray,
    stage: np.ndarray,
    turned: bool,
    lines: np.ndarray,
    intercepts: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    totals: np.ndarray,
) -> float:
    """The loss. Adds its gradient by `lines` to `sums`, and by `intercepts` to `totals`."""
    loss, height = 0.0, stage.shape[int(turned)]
    by_class, by_row = np.empty((len(lines), height)), np.empty((height, len(lines)))
    for first in range(0, X.rows, height):
        count = _fill(X, origin, stage, turned, first)
        _score_stage(stage, turned, lines, intercepts, by_class, by_row[:count])
        loss += to_slopes(by_row[:count], labels[first:], weights[first:], totals)
        by_class.fill(0)
        for k in range(len(lines)):
            for i in range(count):
                by_class[k, i] = by_row[i, k]
        multiply(sums, by_class, stage, turned)
    return loss


@jit
def _scores(
    X: Strided,
    origin: np.ndarray,
    stage: np.ndarray,
    turned: bool,
    lines: np.ndarray,
    intercepts: np.ndarray,
    squares: np.ndarray,
    scores: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """Write `scores`. Unless `lengths` is empty, write there each row's squares times `squares`."""
    by_class = np.empty((len(lines), stage.shape[int(turned)]))
    for first in range(0, X.rows, by_class.shape[1]):
        count = _fill(X, origin, stage, turned, first)
        _score_stage(stage, turned, lines, intercepts, by_class, scores[first : first + count])
        if len(lengths):
            _square(stage)
            by_class.fill(0)
            multiply(by_class[:1], squares, stage, not turned)
            for i in range(count):
                lengths[first + i] = by_class[0, i]


@jit
def _power_sums(
    X: Strided,
    origin: np.ndarray,
    stage: np.ndarray,
    turned: bool,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add the weighted sum of the rows to `sums[0]`, and that of their squares to `sums[1]`."""
    staged_weights = np.empty((1, stage.shape[int(turned)]))
    for first in range(0, X.rows, staged_weights.size):
        if first + staged_weights.size > X.rows:
            stage.fill(0)  # or rows left over would be squared again, and 0 * inf is NaN
        count = _fill(X, origin, stage, turned, first)
        for i in range(staged_weights.size):
            staged_weights[0, i] = weights[first + i] if i < count else 0.0
        multiply(sums[0], staged_weights, stage, turned)
        _square(stage)
        multiply(sums[1], staged_weights, stage, turned)
