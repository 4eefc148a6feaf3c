"""Ridge regression, with alpha chosen by cross-validation."""

from itertools import chain
from typing import Any, Self

import numpy as np

from keenfit.compute.blocks import Block
from keenfit.errors import InputError
from keenfit.evaluate.folds import make_folds
from keenfit.evaluate.scoring import Scorer, is_several, make_scorers
from keenfit.models.base import afresh
from keenfit.models.linear.least_squares.normal_equations import MOST_COLUMNS
from keenfit.models.linear.penalised.base import (
    Penalised,
    as_alphas,
    require_two_rows,
    scorable_folds,
)
from keenfit.models.linear.penalised.forms import Problem, Splits, is_tall, make_problem
from keenfit.models.linear.penalised.leave_one_out import left_out_residuals
from keenfit.models.linear.penalised.ridge import ridge_coefs
from keenfit.models.linear.penalised.ridge_scores import (
    Residuals,
    fold_coefs,
    fold_scores,
    pooled_scores,
)
from keenfit.models.linear.penalised.scaling import Setting
from keenfit.models.parameters import check_flag

_FEW_ROWS = 100


class RidgeCV(Penalised):
    """A `Ridge` with the best of `alphas`, by exact leave-one-out or by the folds of `cv`.

    As in scikit-learn, the default score is minus the mean squared error for leave-one-out, and R²
    for folds. `cv_scores_` has each alpha's, and `coef_path_` is (features, alphas). Leave-one-out
    has no formula with `standardize`: up to 100 rows are then left out one by one, and more in ten
    folds. `gcv_mode` changes nothing.

    >>> X, y = [[0], [1], [2], [3], [4]], [0.0, 3.0, 1.0, 4.0, 3.0]
    >>> RidgeCV(alphas=[0.1, 10, 1000]).fit(X, y).alpha_
    10.0
    """

    def __init__(
        self,
        alphas: Any = (0.1, 1.0, 10.0),
        *,
        cv: Any = None,
        scoring: Any = None,
        fit_intercept: bool = True,
        standardize: bool = False,
        store_cv_results: bool = False,
        alpha_per_target: bool = False,
        n_jobs: int | None = None,
        gcv_mode: str | None = None,
    ) -> None:
        self.alphas, self.cv, self.scoring = alphas, cv, scoring
        self.fit_intercept, self.standardize = fit_intercept, standardize
        self.store_cv_results, self.alpha_per_target = store_cv_results, alpha_per_target
        self.n_jobs, self.gcv_mode = n_jobs, gcv_mode

    @afresh
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        alphas = as_alphas("alphas", self.alphas, above=self.cv is None)
        keep = check_flag("store_cv_results", self.store_cv_results)
        apart = check_flag("alpha_per_target", self.alpha_per_target)
        if self.cv is not None and (keep or apart):
            raise InputError("store_cv_results and alpha_per_target need leave-one-out: cv=None.")
        if self.cv is None and groups is not None:
            raise InputError("Leave-one-out does not keep groups together. Pass cv, such as cv=5.")
        with self._fitting(X, y, sample_weight) as (data, setting):
            scorer, kept = self._scorer(data.y), None
            if self.cv is None:
                problem, residuals = _left_out(data, setting, alphas)
                scores, kept = pooled_scores(residuals, data, len(alphas), scorer, apart, keep)
            else:
                folds = scorable_folds(self.cv, data, groups)
                splits = Splits(data, folds, setting, is_tall(data.X, all_columns=True))
                problem, scores = splits.whole, fold_scores(splits, alphas, scorer)[:, None]
            best, scaling = _best(scores, scorer), problem.scaling
            self._keep(
                scaling, ridge_coefs(problem, np.broadcast_to(alphas[best], data.y.shape[1]))
            )
            path = scaling.to_user(problem.ridge(alphas / scaling.weight)).transpose(1, 2, 0)
        output = 0 if len(path) == 1 else slice(None)
        self.alphas_, self.coef_path_ = alphas, path[output]
        if len(best) > 1:
            self.alpha_, self.cv_scores_ = alphas[best], scores
            self.best_score_ = scores[best, np.arange(len(best))]
        else:
            self.alpha_, self.cv_scores_ = alphas[best].item(), scores[:, 0]
            self.best_score_ = scores[best].item()
        if kept is not None:
            self.cv_results_ = kept.transpose(0, 2, 1)[:, output]
        return self

    def _scorer(self, Y: np.ndarray) -> Scorer | None:
        if is_several(self.scoring):
            raise InputError("scoring must be one metric, by which alpha is chosen.")
        return None if self.scoring is None else make_scorers(self.scoring, self, Y).popitem()[1]


def _best(scores: np.ndarray, scorer: Scorer | None) -> np.ndarray:
    if np.isnan(scores).all(axis=0).any():
        raise InputError("The score is NaN at every alpha. Choose another scoring, or fewer folds.")
    return np.nanargmax(scores if not scorer or scorer.greater_is_better else -scores, axis=0)


def _left_out(data: Block, setting: Setting, alphas: np.ndarray) -> tuple[Problem, Residuals]:
    """The problem of all rows, and each row's residual when it is left out."""
    require_two_rows(data)
    n, p = data.X.shape
    if setting.standardize:
        folds = make_folds(n if n <= _FEW_ROWS else 10, data.X, shuffle=True)
        splits = Splits(data, folds, setting, is_tall(data.X, all_columns=True))
        parts = splits.map(lambda split: list(split.residuals(fold_coefs(split, alphas))))
        return splits.whole, chain(*parts)
    if min(n, p) > MOST_COLUMNS:
        raise InputError(
            f"Leave-one-out needs at most {MOST_COLUMNS:,} rows or at most that many columns, and "
            f"X has shape {(n, p)}. Pass cv, such as cv=5."
        )
    problem = make_problem(data, setting, tall=n > p + 1)
    return problem, left_out_residuals(problem, alphas / problem.scaling.weight)
