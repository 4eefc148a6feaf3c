"""A training set, ready to be fitted with any penalty."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse

from keenfit.compute.blocks import Block
from keenfit.errors import InputError
from keenfit.models.inputs import require_finite
from keenfit.models.linear.classifier import require_two_classes, with_class_weights
from keenfit.models.linear.logistic.objective import Frame, Objective, Plane, Terms
from keenfit.models.linear.logistic.row_space import RowSpace, is_wide
from keenfit.models.linear.logistic.rows import Rows, spread_of
from keenfit.models.linear.logistic.solve import Limits, Solution, solve

_NEVER = 800.0  # a score this far below the others is a probability of 0


class Penalty(NamedTuple):
    C: float
    l1_ratio: float


class Training:
    """The solver sees only the classes that have weight, and weights whose mean is 1."""

    def __init__(self, model: Any, X: Any, codes: np.ndarray, weights: np.ndarray | None) -> None:
        classes = model.classes_
        weights = with_class_weights(model.class_weight, classes, codes, weights)
        self.intercept = bool(model.fit_intercept)
        self.totals = np.bincount(codes, weights, len(classes))
        self.present = self.totals > 0
        require_two_classes(classes[self.present])
        if not self.present.all():
            codes = (np.cumsum(self.present) - 1).clip(0)[codes]
        self.weight, self._lightest = 1.0, 1.0
        if weights is not None:
            require_finite(model, X)  # rows without weight may be passed over below
            self.weight = float(weights.sum() / np.count_nonzero(weights))
            weights = weights / self.weight
            self._lightest = float(weights.min(where=weights > 0, initial=1))
        self._shift = np.zeros(X.shape[1])
        stored = _near_zero(X.tocsr(), self._shift) if issparse(X) and self.intercept else X
        scores = 1 if len(classes) == 2 else int(self.present.sum())
        self.rows = Rows.of(Block(stored, codes, weights), scores, model.n_jobs)
        self.spread = spread_of(self.rows)
        if not ((np.abs(self.spread.mean) < 1e150) & (self.spread.squares < 1e300)).all():
            require_finite(model, X)
            raise InputError("X has values too large to square (over 1e140). Rescale them.")
        self._scale = np.ones(X.shape[1])  # of each column, as the penalty sees it
        if model.standardize:
            variance = self.spread.squares / self.spread.weight
            np.sqrt(variance, out=self._scale, where=variance > 0)

    def terms(self, penalty: Penalty) -> Terms:
        strength = 1 / (penalty.C * self.weight)
        l1, l2 = strength * penalty.l1_ratio, strength * (1 - penalty.l1_ratio)
        return Terms(l1 * self._scale, l2 * self._scale**2, self.intercept)

    def solve(self, penalty: Penalty, limits: Limits, start: Plane | None = None) -> Solution:
        terms, steps = self.terms(penalty), 0
        if np.inf > penalty.C and penalty.l1_ratio == 0 and is_wide(self.rows):
            strength = 1 / (penalty.C * self.weight)
            start, steps = self._row_space.optimum(strength, limits.tol / 10, limits.max_steps)
        left = Limits(limits.tol, max(limits.max_steps - steps, 0))
        found = solve(self.rows, self.spread, terms, left, start or self._null(), self._lightest)
        return found._replace(steps=steps + found.steps)

    @cached_property
    def _row_space(self) -> RowSpace:
        return RowSpace(self.rows, self.spread, self._scale, self._null(), self.intercept)

    def _null(self) -> Plane:
        """The best fit that uses no column."""
        logs = np.log(self.totals[self.present]) * self.intercept
        level = logs[1:] - logs[0] if self.rows.scores == 1 else logs - logs.mean()
        return Plane(np.zeros((self.rows.columns, self.rows.scores)), self.spread.mean, level)

    def for_user(self, plane: Plane) -> Plane:
        """The solver's plane on the columns as given, with a score for every class."""
        slopes, origin = plane.slopes, plane.origin + self._shift
        level = plane.at(origin - self._shift)  # that sum was rounded
        if self.rows.scores > 1:  # only differences matter, so the intercepts are made to sum to 0
            level = level - (level - origin @ slopes).mean()
        if self.present.all():
            return Plane(slopes, origin, level)
        every = np.zeros((len(slopes) + 1, len(self.present)))
        every[-1] = level.min() - _NEVER
        every[:, self.present] = np.vstack([slopes, level])
        return Plane(every[:-1], origin, every[-1])

    def as_start(self, plane: Plane) -> Plane | None:
        """A user's plane as the solver's, if it fits these rows better than using no column."""
        if plane.slopes.shape != (self.rows.columns, self.rows.scores):
            return None
        start = Plane(plane.slopes, plane.origin - self._shift, plane.level)
        terms = self.terms(Penalty(np.inf, 0))
        objective = Objective(self.rows, terms, Frame.of(self.spread, terms))
        new, null = (objective.evaluate(objective.variables(p))[0] for p in (start, self._null()))
        return start if new < null else None


def _near_zero(X: Any, shift: np.ndarray) -> Any:
    """X with its full columns of large values, such as times, less the `shift` written for them.

    Sparse rows are centred only after they are multiplied, which would cancel those digits.
    """
    shortest = X[[np.diff(X.indptr).argmin()]]
    large = np.abs(shortest.data) > 100
    if not large.any():
        return X
    full = np.bincount(X.indices, minlength=X.shape[1])[shortest.indices] == X.shape[0]
    shift[shortest.indices[large & full]] = shortest.data[large & full]
    return csr_array((X.data - shift[X.indices], X.indices, X.indptr), X.shape)
