"""Newton's method on a few dense rows, where passes in blocks would be mostly overhead."""

from typing import Any

import numpy as np

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import jit
from keenfit.compute.rows.blocks import ArrayBlocks
from keenfit.models.linear.logistic.budget import Budgeted
from keenfit.models.linear.logistic.dense import multiply
from keenfit.models.linear.logistic.hessians import as_hessian, roots_of, whole_model
from keenfit.models.linear.logistic.objective import Objective
from keenfit.models.linear.logistic.rows import Sums
from keenfit.models.linear.logistic.slopes import as_odds, to_slopes
from keenfit.optimize.curvature import Curvature

_MOST_WORK = 5e7  # multiplications for a Hessian
_STILL = 2e-3
_STRIP, _DEPTH = 12, 160  # variables and rows at a time: multiples of every target's tile


def problem_of(objective: Objective, passes: int = 0) -> Budgeted:
    """The objective as `quasi_newton.minimise` takes it."""
    rows, size = objective.rows, (objective.rows.columns + 1) * objective.rows.scores
    work = size * (rows.count * (size / 2 + 100) + size**2 / 6)
    small = work <= _MOST_WORK and isinstance(rows.blocks, ArrayBlocks) and not rows.sparse
    return (_Small if small else Budgeted)(objective, passes)


class _Small(Budgeted):
    """Its budget always pays for the exact Hessian."""

    def __init__(self, objective: Objective, passes: int) -> None:
        super().__init__(objective, passes)
        self._held: Any
        self._held, self._memo = objective.rows.held(objective.frame.origin)
        unit = np.repeat(objective.frame.unit, objective.rows.scores)
        self._units = unit * unit[:, None]
        self._last: np.ndarray | None = None

    def evaluate(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        self.passes += 1
        (columns, labels, weights), theta = self._held, self.objective.coefficients(x)
        slopes = columns.T @ theta
        self._last, self._scores = x, slopes.copy()
        loss = to_slopes(slopes, labels, weights, np.zeros(theta.shape[1]))
        return self.objective.value_from(x, theta, Sums(loss, columns.dot(slopes)))

    def curvature(self, x: np.ndarray, gradient: np.ndarray, fast: bool) -> Curvature:
        objective, (columns, _, weights) = self.objective, self._held
        scores = self._scores if x is self._last else columns.T @ objective.coefficients(x)
        # Where no score has moved by more than d, the Hessian is within a factor e**(2 d).
        if not self._memo or np.abs(scores - self._memo[0]).max() > _STILL:
            self._memo[:] = scores, _gram(columns, roots_of(as_odds(scores.copy()), weights).T)
        hessian = as_hessian(*objective.shape, Sums(0, self._memo[1] * self._units))
        self._model = whole_model(objective, hessian, objective.rows.count, 0.0)
        return self._model


def _gram(columns: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """As `grams.gram_of`, for rows and roots that are laid out by column."""
    size = len(columns) * len(roots)
    padded = -(-size // _STRIP) * _STRIP
    gram, stage = np.zeros((padded, padded)), aligned_zeros((padded, _DEPTH))
    _add_gram(columns, np.ascontiguousarray(roots), stage, gram)
    return gram[:size, :size]


@jit
def _add_gram(columns: np.ndarray, roots: np.ndarray, stage: np.ndarray, gram: np.ndarray) -> None:
    """BLAS would spend longer on packing so few columns than on multiplying them."""
    columns, roots, stage, gram = borrowed((columns, roots, stage, gram))
    for first in range(0, columns.shape[1], _DEPTH):
        count = min(_DEPTH, columns.shape[1] - first)
        for j in range(len(columns)):
            for k in range(len(roots)):
                line, column, root = stage[j * len(roots) + k], columns[j, first:], roots[k, first:]
                for i in range(np.uintp(count)):
                    line[i] = column[i] * root[i]
                for i in range(count, _DEPTH):
                    line[i] = 0.0
        for top in range(0, len(gram), _STRIP):
            end = top + _STRIP
            multiply(gram[top:end], stage[top:end], stage[:end], np.bool_(True))  # type: ignore[arg-type]
    for j in range(len(gram)):
        for k in range(j):
            gram[k, j] = gram[j, k]
