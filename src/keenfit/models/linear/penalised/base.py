"""What the penalised estimators share: their inputs, and keeping a fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from keenfit.compute.exact.moments import Moments
from keenfit.compute.parameters import check_flag, check_number
from keenfit.compute.threads import same_workers, serial_blas, thread_count
from keenfit.errors import InputError
from keenfit.models.base import afresh
from keenfit.models.linear.base import LinearRegressor
from keenfit.models.linear.least_squares.passes import moments_of
from keenfit.models.linear.least_squares.rows import (
    PartRows,
    Rows,
    require_few_columns,
    training_rows,
)
from keenfit.models.linear.least_squares.updates import Updatable, joined, sound
from keenfit.models.linear.penalised.forms import Problem, is_tall, make_problem
from keenfit.models.linear.penalised.scaling import Scaling, Setting
from keenfit.models.linear.penalised.splits import Split, Splits
from keenfit.models.linear.penalised.tall import Tall
from keenfit.models.linear.penalised.wide import NotFinite

_ALWAYS_SUMMED = 256  # columns: up to here, even a fit that has no use for moments keeps them
_MOST_KEPT = 1000  # columns, whose moments take 16 MB


def as_alphas(name: str, values: Any, most: float = np.inf, above: bool = False) -> np.ndarray:
    """One number or several, as a vector."""
    listed = np.ravel(np.asarray(values, dtype=object)).tolist()
    if not listed:
        raise InputError(f"{name} is empty. Give one value or more.")
    return np.array([check_number(name, value, 0, most, above=above) for value in listed])


class Penalised(Updatable, LinearRegressor):
    fit_intercept: bool
    standardize: bool
    n_jobs: int | None
    moments_: Moments | None

    _several_outputs = True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self._several_outputs
        return tags

    @contextmanager
    def _fitting(
        self, X: Any, y: Any, sample_weight: Any, fitting: bool = True
    ) -> Iterator[tuple[Rows, Setting]]:
        """The checked inputs. A NaN in X is named when a pass meets it."""
        flags = (check_flag(name, getattr(self, name)) for name in ("fit_intercept", "standardize"))
        setting = Setting(next(flags), next(flags), thread_count(self.n_jobs))
        rows = training_rows(
            self, X, y, sample_weight, fitting=fitting, several=self._several_outputs
        )
        was_column = np.ndim(getattr(self, "intercept_", 0.0)) > 0
        try:
            with serial_blas(), same_workers():
                yield rows, setting
        except NotFinite:
            rows.name_not_finite(self)
            raise InputError(
                "X, y or sample_weight has values beyond 1e150. Divide that column down."
            ) from None
        if hasattr(self, "intercept_") and (not rows.flat if fitting else was_column):
            self.intercept_ = np.atleast_1d(self.intercept_)  # shaped as in scikit-learn

    def _keep_moments(self, problem: Problem, rows: Rows) -> None:
        """For `partial_fit`, where they cost little time and room."""
        self.moments_ = None
        if isinstance(problem, Tall):
            self.moments_ = problem.moments if rows.n_columns <= _MOST_KEPT else None
        elif rows.n_columns <= _ALWAYS_SUMMED:
            self.moments_ = moments_of(rows.by_rows())

    def _kept_moments(self) -> Moments | None:
        return self.moments_

    def _start(self, X: Any, y: Any, sample_weight: Any) -> None:
        self.fit(X, y, sample_weight)
        if self.moments_ is None:
            with self._fitting(X, y, sample_weight) as (rows, _):
                self.moments_ = moments_of(require_few_columns(rows).by_rows())

    def _update(
        self, earlier: Moments, X: Any, y: Any, sample_weight: Any, forgetting: float
    ) -> None:
        with self._fitting(X, y, sample_weight, fitting=False) as (rows, setting):
            self.moments_ = joined(self, earlier, moments_of(rows.by_rows()), rows)
            self._solve(Tall(self.moments_, rows.n_columns, setting))

    def _solve(self, problem: Problem) -> None:
        """Fit at the penalty that was given, or that has been chosen."""
        raise NotImplementedError

    def _keep(self, scaling: Scaling, coefs: np.ndarray) -> None:
        """Keep a solver's coefficients (outputs, features). A lone output loses its axis."""
        coef, centre, level = scaling.line(coefs)
        output = 0 if len(coef) == 1 else slice(None)
        self._set_line(coef[output], centre, level[output], scaling.y_lengths[output])


class FixedPenalty(Penalised):
    """A model whose alpha is given."""

    _uses_all_columns = False

    @afresh
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        with self._fitting(X, y, sample_weight) as (rows, setting):
            problem = self._problem(rows, setting)
            self._solve(problem)
            self._keep_moments(problem, rows)
        return self

    def _problem(self, rows: Rows, setting: Setting) -> Problem:
        return make_problem(rows, setting, is_tall(rows, self._uses_all_columns))

    def _start(self, X: Any, y: Any, sample_weight: Any) -> None:
        with self._fitting(X, y, sample_weight) as (rows, setting):
            self.moments_ = sound(self, moments_of(require_few_columns(rows).by_rows()), rows)
            self._solve(Tall(self.moments_, rows.n_columns, setting))

    def fit_folds(self, X: Any, y: Any, folds: Any, sample_weight: Any = None) -> list[Self] | None:
        """A fitted copy for each fold's training rows, from one pass over tall data."""
        template = clone(self)

        def fitted(split: Split) -> Any:
            model = copy(template)
            model._solve(split.problem)
            model._keep_moments(split.problem, rows)
            return model

        with template._fitting(X, y, sample_weight) as (rows, setting):
            if not is_tall(rows, self._uses_all_columns):
                return None
            folds = rows.folds(folds, None) if isinstance(rows, PartRows) else folds
            return Splits(rows, folds, setting, tall=True).map(fitted)
