"""Ridge regression, with alpha chosen by cross-validation."""

from functools import partial
from itertools import chain
from typing import Any, Self

import numpy as np

from keenfit.compute.parameters import check_flag
from keenfit.errors import InputError
from keenfit.evaluate.validation.scoring import Scorer, is_several, make_scorers
from keenfit.models.base import afresh
from keenfit.models.linear.least_squares.normal_equations import MOST_COLUMNS
from keenfit.models.linear.least_squares.rows import ArrayRows, PartRows, Rows
from keenfit.models.linear.penalised.base import Penalised, as_alphas
from keenfit.models.linear.penalised.forms import Problem, is_tall, make_problem
from keenfit.models.linear.penalised.leave_one_out import left_out_residuals, left_out_squares
from keenfit.models.linear.penalised.ridge import ridge_coefs
from keenfit.models.linear.penalised.ridge_scores import (
    Residuals,
    fold_coefs,
    fold_scores,
    needs_rows,
    pooled_scores,
    scores_of_squares,
)
from keenfit.models.linear.penalised.scaling import Setting
from keenfit.models.linear.penalised.splits import Split, Splits, require_two_rows, target_variances
from keenfit.models.linear.penalised.tall import Tall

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
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        alphas = as_alphas("alphas", self.alphas, above=self.cv is None)
        keep = check_flag("store_cv_results", self.store_cv_results)
        apart = check_flag("alpha_per_target", self.alpha_per_target)
        if self.cv is not None and (keep or apart):
            raise InputError("store_cv_results and alpha_per_target need leave-one-out: cv=None.")
        if self.cv is None and groups is not None:
            raise InputError("Leave-one-out does not keep groups together. Pass cv, such as cv=5.")
        with self._fitting(X, y, sample_weight) as (rows, setting):
            scorer, kept = self._scorer(), None
            if isinstance(rows, PartRows) and (keep or needs_rows(scorer)):
                raise InputError(
                    "For rows in parts, scoring must be None, 'mse', 'rmse' or 'r2', and "
                    "store_cv_results must be False."
                )
            if self.cv is None:
                problem, scores, kept = _left_out(rows, setting, alphas, scorer, apart, keep)
            else:
                tall = is_tall(rows, all_columns=True)
                splits = Splits.scorable(rows, self.cv, groups, setting, tall)
                problem, scores = splits.whole, fold_scores(splits, alphas, scorer)[:, None]
            best, scaling = _best(scores, scorer), problem.scaling
            self.alpha_ = alphas[best] if len(best) > 1 else alphas[best].item()
            coefs = problem.ridge(alphas / scaling.weight)
            if alphas[best].all():
                self._keep(scaling, coefs[best, np.arange(coefs.shape[1])])
            else:
                self._solve(problem)
            self._keep_moments(problem, rows)
        path = scaling.to_user(coefs).transpose(1, 2, 0)
        output = 0 if len(path) == 1 else slice(None)
        self.alphas_, self.coef_path_ = alphas, path[output]
        if len(best) > 1:
            self.cv_scores_, self.best_score_ = scores, scores[best, np.arange(len(best))]
        else:
            self.cv_scores_, self.best_score_ = scores[:, 0], scores[best].item()
        if kept is not None:
            self.cv_results_ = kept[..., 0] if rows.flat else kept.transpose(0, 2, 1)
        return self

    def _solve(self, problem: Problem) -> None:
        alphas = np.broadcast_to(self.alpha_, len(problem.scaling.y_lengths))
        self._keep(problem.scaling, ridge_coefs(problem, alphas))

    def _scorer(self) -> Scorer | None:
        if is_several(self.scoring):
            raise InputError("scoring must be one metric, by which alpha is chosen.")
        if self.scoring is None:
            return None
        return make_scorers(self.scoring, self, np.empty((0, 1))).popitem()[1]


def _best(scores: np.ndarray, scorer: Scorer | None) -> np.ndarray:
    if np.isnan(scores).all(axis=0).any():
        raise InputError("The score is NaN at every alpha. Choose another scoring, or fewer folds.")
    return np.nanargmax(scores if not scorer or scorer.greater_is_better else -scores, axis=0)


def _left_out(
    rows: Rows, setting: Setting, alphas: np.ndarray, scorer: Scorer | None, apart: bool, keep: bool
) -> tuple[Problem, np.ndarray, np.ndarray | None]:
    """The problem of all rows, and what `pooled_scores` gives for each row being left out."""
    p = rows.n_columns
    # For parts, the pass that sums the rows also counts them.
    summed = make_problem(rows, setting, True) if _is_summed_first(rows, setting) else None
    if isinstance(rows, PartRows) and rows.count <= max(p + 1, _FEW_ROWS):
        rows, summed = rows.gathered(), None
    n = rows.count
    require_two_rows(n)
    if setting.standardize:
        folds = rows.folds(n if n <= _FEW_ROWS else 10, None, shuffle=True)
        splits = Splits(rows, folds, setting, is_tall(rows, all_columns=True))
        problem = splits.whole
    elif min(n, p) > MOST_COLUMNS:
        raise InputError(
            f"Leave-one-out needs at most {MOST_COLUMNS:,} rows or at most that many columns, and "
            f"X has shape {(n, p)}. Pass cv, such as cv=5."
        )
    else:
        problem = summed or make_problem(rows, setting, tall=n > p + 1)
    require_two_rows(problem.count)
    l2s = alphas / problem.scaling.weight
    by_leverages = isinstance(problem, Tall) and not (setting.standardize or keep or scorer)
    if isinstance(rows, ArrayRows) and not by_leverages:
        residuals: Residuals = left_out_residuals(problem, rows, l2s)
        if setting.standardize:
            residuals = chain(*splits.map(lambda s: list(s.residuals(fold_coefs(s, alphas)))))
        return problem, *pooled_scores(residuals, rows.whole, len(alphas), scorer, apart, keep)
    assert isinstance(problem, Tall)
    if setting.standardize:
        squares = np.sum(splits.map(partial(_held_squares, alphas)), axis=0)
    else:
        squares = left_out_squares(problem, rows, l2s)
    scores = -squares / n
    if scorer:
        variances = target_variances(problem.moments, p)
        scores = scores_of_squares(scorer, squares / problem.scaling.weight, variances)
    return problem, scores if apart else scores.mean(axis=1, keepdims=True), None


def _is_summed_first(rows: Rows, setting: Setting) -> bool:
    return isinstance(rows, PartRows) and not setting.standardize


def _held_squares(alphas: np.ndarray, split: Split) -> np.ndarray:
    assert split.moments
    weight = split.moments.weight.real
    outputs = len(split.problem.scaling.y_lengths)
    return (
        split.errors(fold_coefs(split, alphas)) * weight
        if weight
        else np.zeros((len(alphas), outputs))
    )
