"""What the penalised estimators share: their inputs, and keeping a fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from keenfit.compute.blocks import Block
from keenfit.compute.threads import serial_blas, thread_count
from keenfit.errors import InputError
from keenfit.evaluate.folds import Fold, make_folds
from keenfit.models.base import afresh
from keenfit.models.inputs import (
    as_matrix,
    as_targets,
    as_weights,
    note_target_name,
    require_finite,
)
from keenfit.models.linear.base import LinearRegressor
from keenfit.models.linear.penalised.forms import Problem, Split, Splits, is_tall, make_problem
from keenfit.models.linear.penalised.scaling import Scaling, Setting
from keenfit.models.linear.penalised.wide import NotFinite
from keenfit.models.parameters import check_flag, check_number


def as_alphas(name: str, values: Any, most: float = np.inf, above: bool = False) -> np.ndarray:
    """One number or several, as a vector."""
    listed = np.ravel(np.asarray(values, dtype=object)).tolist()
    if not listed:
        raise InputError(f"{name} is empty. Give one value or more.")
    return np.array([check_number(name, value, 0, most, above=above) for value in listed])


def scorable_folds(cv: Any, data: Block, groups: Any) -> list[Fold]:
    """The folds of `cv`, but for any whose validation rows all have weight 0."""
    X, Y, weights = data
    require_two_rows(data)
    cv = min(5, len(Y)) if cv is None else cv
    folds = make_folds(cv, X, Y[:, 0] if Y.shape[1] == 1 else Y, groups)
    folds = [fold for fold in folds if weights is None or weights[fold[1]].any()]
    if not folds:
        raise InputError("Every row that cv holds out has weight 0. Change cv.")
    return folds


def require_two_rows(data: Block) -> None:
    if (len(data.y) if data.weights is None else np.count_nonzero(data.weights)) < 2:
        raise InputError("Cross-validation needs two rows or more with weight, not 1 sample.")


class Penalised(LinearRegressor):
    fit_intercept: bool
    standardize: bool
    n_jobs: int | None

    _several_outputs = True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self._several_outputs
        return tags

    @contextmanager
    def _fitting(self, X: Any, y: Any, sample_weight: Any) -> Iterator[tuple[Block, Setting]]:
        """The checked inputs, with y as columns. A NaN in X is named when a pass meets it."""
        flags = (check_flag(name, getattr(self, name)) for name in ("fit_intercept", "standardize"))
        setting = Setting(next(flags), next(flags), thread_count(self.n_jobs))
        X = as_matrix(self, X, fitting=True, sparse=True, finite=False)
        n = X.shape[0]
        targets = as_targets(y, n, several=self._several_outputs)
        Y = targets.reshape(n, -1)
        note_target_name(self, y)
        if isinstance(sample_weight, Real):
            sample_weight = np.full(n, sample_weight)
        weights = as_weights(sample_weight, n)
        if weights is not None and not weights.all():  # no pass would look at those rows
            require_finite(self, X)
        try:
            with serial_blas():
                yield Block(X, Y, weights), setting
        except NotFinite:
            require_finite(self, X)
            raise InputError("X or y has values beyond 1e150. Divide that column down.") from None
        if targets.ndim == 2 and hasattr(self, "intercept_"):  # shaped as in scikit-learn
            self.intercept_ = np.atleast_1d(self.intercept_)

    def _keep(self, scaling: Scaling, coefs: np.ndarray) -> None:
        """Keep a solver's coefficients (outputs, features). A lone output loses its axis."""
        coef, centre, level = scaling.line(coefs)
        output = 0 if len(coef) == 1 else slice(None)
        self._set_line(coef[output], centre, level[output], scaling.y_lengths[output])


class FixedPenalty(Penalised):
    """A model whose alpha is given."""

    _uses_all_columns = False

    @afresh
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with self._fitting(X, y, sample_weight) as (data, setting):
            self._solve(make_problem(data, setting, is_tall(data.X, self._uses_all_columns)))
        return self

    def fit_folds(
        self, X: Any, y: Any, folds: list[Fold], sample_weight: Any = None
    ) -> list[Self] | None:
        """A fitted copy for each fold's training rows, from one pass over tall data."""
        template = clone(self)

        def fitted(split: Split) -> Any:
            model = clone(self)
            vars(model).update({k: v for k, v in vars(template).items() if k.endswith("_")})
            model._solve(split.problem)
            return model

        with template._fitting(X, y, sample_weight) as (data, setting):
            if not is_tall(data.X, self._uses_all_columns):
                return None
            return Splits(data, folds, setting, tall=True).map(fitted)

    def _solve(self, problem: Problem) -> None:
        raise NotImplementedError
