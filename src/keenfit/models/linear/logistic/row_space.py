"""A short way for wide data under an L2 penalty, whose optimum is a combination of the rows.

With Z Z' = L L', the n rows of Z can be swapped for those of L, which has at most n columns. The
product Z Z' can lose the digits of small columns, so the answer serves only as a start.
"""

from functools import reduce

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf

from keenfit.compute.rows.blocks import Block
from keenfit.compute.threads import ordered_map, spans
from keenfit.models.linear.logistic.objective import Frame, Objective, Plane, Terms
from keenfit.models.linear.logistic.rows import Pieces, Rows, Spread, spread_of, weights_of
from keenfit.models.linear.logistic.small import problem_of
from keenfit.optimize.quasi_newton import minimise

_MOST_ROWS = 2500  # past this, Z Z' costs more than the passes that it saves
_COLUMNS = 1024  # multiplied at a time


def is_wide(rows: Rows) -> bool:
    dense = not (rows.sparse or rows.parts)
    return dense and rows.count <= _MOST_ROWS and rows.columns >= max(2 * rows.count, 100)


class RowSpace:
    """Z is the rows that have weight, centred, and over `scale`, which evens out the penalty."""

    def __init__(
        self, rows: Rows, spread: Spread, scale: np.ndarray, null: Plane, intercept: bool
    ) -> None:
        ((whole,),) = rows.map_merge(lambda block: Pieces([(block,)]), rows.count).pieces
        self._X, self._scale, self._intercept = whole.X, scale, intercept
        self._origin, self._jobs = spread.mean * intercept, rows.n_jobs
        kept = np.flatnonzero(weights_of(whole))
        self._kept = kept if len(kept) < rows.count else slice(None)
        products = ordered_map(self._product, spans(rows.columns, _COLUMNS), rows.n_jobs)
        factor, order, rank, _ = dpstrf(reduce(np.ndarray.__iadd__, products), lower=True)
        self._order, lower = order - 1, np.tril(factor[:, : max(rank, 1)])
        self._triangle, places = lower[: lower.shape[1]], kept[self._order]
        short = Block(np.ascontiguousarray(lower), whole.y[places], weights_of(whole)[places])
        self._rows = Rows.of(short, rows.scores, rows.n_jobs)
        self._spread = spread_of(self._rows)
        zeros = np.zeros((lower.shape[1], rows.scores))
        self._last = Plane(zeros, self._spread.mean, null.level)

    def _Z(self, span: slice) -> np.ndarray:
        Z = self._X[self._kept, span] - self._origin[span]
        Z /= self._scale[span]
        return Z

    def _product(self, span: slice) -> np.ndarray:
        Z = self._Z(span)
        return Z @ Z.T

    def optimum(self, strength: float, tol: float, max_steps: int) -> tuple[Plane, int]:
        """Under the penalty `strength` |w scale|² / 2, with the steps from the last optimum."""
        size = len(self._triangle)
        terms = Terms(np.zeros(size), np.full(size, strength), self._intercept)
        objective = Objective(self._rows, terms, Frame.of(self._spread, terms))
        found = minimise(problem_of(objective), objective.variables(self._last), tol, max_steps)
        self._last = objective.plane(found.x)
        shares = np.zeros((len(self._order), self._rows.scores))
        if self._triangle.diagonal().all():
            shares[self._order[:size]] = solve_triangular(
                self._triangle, self._last.slopes, "T", lower=True
            )
        parts = spans(len(self._scale), _COLUMNS)
        slopes = np.concatenate(
            list(ordered_map(lambda span: self._Z(span).T @ shares, parts, self._jobs))
        )
        return Plane(
            slopes / self._scale[:, None], self._origin, self._last.at(np.zeros(size))
        ), found.steps
