"""Ordinary least squares."""

from copy import copy
from itertools import compress
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import MultiOutputMixin, clone

from keenfit.compute.exact.extended import Extended
from keenfit.compute.exact.moments import PEAK, Moments
from keenfit.compute.parameters import check_flag
from keenfit.compute.rows.blocks import ArrayBlocks
from keenfit.compute.threads import ordered_map, same_workers, serial_blas
from keenfit.errors import InputError, warn
from keenfit.models.base import afresh, require_fitted
from keenfit.models.inputs import as_matrix, input_names, require_finite
from keenfit.models.linear.base import LinearRegressor
from keenfit.models.linear.equation import as_factor, write_sum
from keenfit.models.linear.least_squares.inference import Uncertainty
from keenfit.models.linear.least_squares.model import LeastSquares
from keenfit.models.linear.least_squares.normal_equations import (
    MOST_COLUMNS,
    Line,
    NormalEquations,
    Solution,
)
from keenfit.models.linear.least_squares.passes import moments_by_fold, moments_of
from keenfit.models.linear.least_squares.quick_moments import is_rounded, quick_moments
from keenfit.models.linear.least_squares.rows import (
    ArrayRows,
    Rows,
    require_few_columns,
    training_rows,
)
from keenfit.models.linear.least_squares.updates import joined, sound
lazy from keenfit.models.linear.least_squares.iterative import solve_iteratively
lazy from keenfit.models.linear.least_squares.nonnegative import solve_nonnegative
lazy from keenfit.models.linear.least_squares.wide import solve_if_independent, solve_wide

_TINY = 32  # columns: up to here, eliminating in double-double takes no time
_FEW_COLUMNS = 256  # up to here the normal equations are quick, however few the rows
_FEW_SPARSE_COLUMNS = 1024  # past this, try iterating before making their Gram matrix
_FOLD_BYTES = 2**29  # of moments held at once by `fit_folds`
_RELATIONS_SHOWN = 10


class LinearRegression(MultiOutputMixin, LeastSquares, LinearRegressor):
    """The plane that minimises the weighted sum of squared errors, in any units.

    Where dependent columns allow several best fits, `coef_` is the shortest, and
    `dependent_columns_` names them. `copy_X` and `tol` change nothing: X is never modified, and
    the fit is exact but for float64's last few digits.

    >>> model = LinearRegression().fit([[1, 0], [2, 1], [3, 0], [4, 1]], [5, 4, 9, 8])
    >>> model.equation(["area", "noisy"], "price")
    'price = 3 + 2*area - 3*noisy'
    """

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        tol: float = 1e-6,
        n_jobs: int | None = None,
        positive: bool = False,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.tol = tol
        self.n_jobs = n_jobs
        self.positive = positive

    @afresh
    @same_workers()
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        rows = self._rows(X, y, sample_weight)
        solution = self._in_memory(rows) if isinstance(rows, ArrayRows) else None
        self._keep(solution or self._by_moments(sound(self, moments_of(rows), rows)), rows.flat)
        return self

    def _in_memory(self, rows: ArrayRows) -> Solution | None:
        """The fit, if there is a shorter way to it than from exact moments."""
        self.normal_equations_, (n, p) = None, rows.whole.X.shape
        if not self._suits_moments(rows, n):
            return self._by_rows(rows)
        if self.positive or issparse(rows.whole.X) or (p <= _TINY and not is_rounded(rows)):
            return None
        if p >= n:
            self._equations(sound(self, moments_of(rows), rows))
            return solve_if_independent(rows.whole, bool(self.fit_intercept), self.n_jobs)
        if not is_rounded(rows):
            return None
        return self._equations(sound(self, quick_moments(rows), rows)).solve_if_conditioned()

    def _start(self, X: Any, y: Any, sample_weight: Any) -> None:
        rows = self._rows(X, y, sample_weight)
        require_few_columns(rows)
        self._keep(self._by_moments(sound(self, moments_of(rows), rows)), rows.flat)

    def _update(
        self, earlier: Moments, X: Any, y: Any, sample_weight: Any, forgetting: float
    ) -> None:
        rows = self._rows(X, y, sample_weight, fitting=False)
        moments = joined(self, earlier, moments_of(rows), rows)
        self._keep(self._by_moments(moments), self.coef_.ndim == 1)

    @same_workers()
    def fit_folds(self, X: Any, y: Any, folds: Any, sample_weight: Any = None) -> list[Self] | None:
        """A fitted copy for each fold's training rows, from one pass; None if that is no gain."""
        first = clone(self)
        rows = first._rows(X, y, sample_weight)
        if isinstance(rows, ArrayRows):
            size = 64 * len(folds) * (rows.n_columns + rows.whole.y.shape[1]) ** 2
            fewest = min(len(fold[0]) for fold in folds)
            if size > _FOLD_BYTES or not self._suits_moments(rows, fewest):
                return None
        else:
            folds = rows.folds(folds, None)
        rounded = isinstance(rows, ArrayRows) and is_rounded(rows) and not self.positive
        if rounded and (models := first._copies(rows, folds, rounded=True)):
            return models
        return first._copies(rows, folds, rounded=False)

    def _copies(self, rows: Rows, folds: Any, rounded: bool) -> list[Self] | None:
        """None if a fold has no weight, or if its moments are `rounded` and that will not do."""
        training = moments_by_fold(rows, folds, quick_moments if rounded else moments_of).training
        if not all(moments.rows for moments in training):
            return None

        def fitted(moments: Moments) -> Any:
            model, moments = copy(self), sound(self, moments, rows)
            if not rounded:
                model._keep(model._by_moments(moments), rows.flat)
            elif solution := model._equations(moments).solve_if_conditioned():
                model._keep(solution, rows.flat)
            else:
                return None
            return model

        models = list(ordered_map(fitted, training, self.n_jobs if rows.n_columns > 100 else 1))
        return None if None in models else models

    def _rows(self, X: Any, y: Any, sample_weight: Any, fitting: bool = True) -> Rows:
        check_flag("fit_intercept", self.fit_intercept)
        check_flag("positive", self.positive)
        rows = training_rows(self, X, y, sample_weight, fitting=fitting)
        if isinstance(rows, ArrayRows):
            X, Y, _ = rows.whole
            gram_side = X.shape[1] if self.positive else 0 if issparse(X) else min(X.shape)
            if max(gram_side, Y.shape[1]) > MOST_COLUMNS:
                raise InputError(
                    f"Least squares takes at most {MOST_COLUMNS:,} columns of y, and of X unless X "
                    f"is sparse or has at most that many rows; X has shape {X.shape}. Drop some "
                    "columns."
                )
        return rows.by_rows()

    def _suits_moments(self, rows: ArrayRows, count: int) -> bool:
        most = min(count, _FEW_SPARSE_COLUMNS) if issparse(rows.whole.X) else count
        return self.positive or rows.n_columns <= max(most, _FEW_COLUMNS)

    def _equations(self, moments: Moments) -> NormalEquations:
        equations = NormalEquations.of(moments, self.n_features_in_, bool(self.fit_intercept))
        self.normal_equations_ = equations
        return equations

    def _by_moments(self, moments: Moments) -> Solution:
        equations = self._equations(moments)
        if not self.positive:
            quick = equations.solve_if_conditioned() if equations.inputs > _TINY else None
            return quick or equations.solve(self.n_jobs)
        return solve_nonnegative(equations, self.n_jobs)

    def _by_rows(self, blocks: ArrayBlocks) -> Solution | None:
        """The fit without the columns' Gram matrix, or None if it must be made after all."""
        X, centred = blocks.whole.X, bool(self.fit_intercept)
        require_finite(self, X)
        if not issparse(X):
            arguments = blocks.whole, centred, self.n_jobs
            return solve_if_independent(*arguments) or solve_wide(*arguments)
        solution, converged = solve_iteratively(blocks.whole, centred, self.n_jobs)
        if not converged and X.shape[1] <= min(MOST_COLUMNS, 2 * X.shape[0]):
            return None
        if not converged:
            warn("Least squares did not converge: the columns are nearly dependent. Try Ridge.")
        return solution

    def _keep(self, solution: Solution, flat: bool) -> None:
        line = solution.line
        if not np.isfinite(line.coef).all():
            raise InputError("The coefficients are too large for float64. Change X's or y's units.")
        if flat:
            known = None if line.intercept is None else line.intercept[0]
            line = Line(line.coef[0], line.centre, line.level[0], line.spread[0], known)
        self._set_line(*line)
        self.rank_, self.dependent_columns_ = solution.rank, []
        if solution.dependent.any():
            names = input_names(self)
            self.dependent_columns_ = list(compress(names, solution.dependent.tolist()))

    @property
    def singular_(self) -> np.ndarray:
        """The singular values of the centred, weighted X, worked out on request."""
        require_fitted(self)
        if (equations := self.normal_equations_) is None:
            raise AttributeError("singular_ is not kept for a fit with so many columns.")
        inputs, moments = equations.inputs, equations.moments
        root = equations.root(equations.eliminate())[:, :inputs] / moments.scale[:inputs]
        with serial_blas():
            values = np.linalg.svd(root, compute_uv=False)
        return np.pad(values, (0, max(min(inputs, int(moments.rows)) - len(values), 0)))

    def _reach(self) -> tuple[np.ndarray, np.ndarray] | None:
        if (equations := self.normal_equations_) is None:
            return super()._reach()
        peaks = equations.moments.columns[PEAK]
        return peaks[: equations.inputs], peaks[equations.inputs :]

    def _checked(self, X: Any) -> Any:
        X = as_matrix(self, X, sparse=True)
        return X.tocsr() if issparse(X) else X

    def _values(self, X: Any) -> np.ndarray:
        return self._scores_of(X)

    def _design(self, X: Any) -> np.ndarray:
        return X.toarray() if issparse(X) else X

    def _reported(self) -> Extended:
        return Extended.of(np.eye(self.n_features_in_ + 1))

    def _terms(self, names: list[str]) -> list[str]:
        return names

    def _obstacle(self) -> str | None:
        if self.positive:
            return "With positive=True there are no standard errors: the constraint biases the fit."
        if self.normal_equations_ is None:
            return (
                "There are no standard errors for a fit with more columns than rows, or for a "
                f"sparse one with more than {_FEW_SPARSE_COLUMNS:,} columns. Use fewer columns."
            )
        return None

    def _dependence(self, uncertainty: Uncertainty, terms: list[str]) -> list[str]:
        factors = ["", *map(as_factor, terms)]
        shown = zip(range(_RELATIONS_SHOWN), uncertainty.relations(), strict=False)
        relations = [f"  {terms[j]} = {write_sum(row, factors, 6)}" for _, (j, row) in shown]
        others = ", ".join(terms[j] for j in uncertainty.aside[_RELATIONS_SHOWN:])
        return [
            "Some columns are dependent, so other coefficients would fit as well; these are the "
            "smallest. Drop each column on the left to get the missing standard errors:",
            *relations,
            *([f"  and likewise {others}"] if others else []),
        ]
