"""The elastic net and the lasso, with alpha chosen by cross-validation."""

from numbers import Integral
from typing import Any, Self

import numpy as np

from keenfit.models.base import afresh
from keenfit.models.linear.penalised.base import as_alphas
from keenfit.models.linear.penalised.elastic_net import Selects
from keenfit.models.linear.penalised.forms import Problem, is_tall
from keenfit.models.linear.penalised.optimality import Limits, Path
from keenfit.models.linear.penalised.paths import (
    alpha_grid,
    check_limits,
    entry_slopes,
    report_unfinished,
    solve_path,
)
from keenfit.models.linear.penalised.splits import Split, Splits

_EPS = 1e-3
_EXTENSIONS = 8


class ElasticNetCV(Selects):
    """An `ElasticNet` with the alpha, and the `l1_ratio` if given several, of least CV error.

    `alphas` is a list, or a count of values from the least that keeps no feature down to `eps`
    times it. With `eps=None` that is 1e-3, and the grid runs on while a useful column is still
    left out for its small units. `mse_path_` is (alphas, folds), and `coef_path_` is (features,
    alphas) on all rows.

    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> model = ElasticNetCV(l1_ratio=[0.5, 1]).fit(X, 2 * X[:, 1])
    >>> model.l1_ratio_, model.selected_features_
    (1.0, ['x1'])
    """

    _several_outputs = False

    def __init__(
        self,
        *,
        l1_ratio: Any = 0.5,
        eps: float | None = None,
        alphas: Any = 100,
        cv: Any = None,
        fit_intercept: bool = True,
        standardize: bool = False,
        positive: bool = False,
        max_iter: int = 1000,
        tol: float = 1e-10,
        n_jobs: int | None = None,
        precompute: Any = "auto",
        copy_X: bool = True,
        verbose: int = 0,
        random_state: Any = None,
        selection: str = "cyclic",
    ) -> None:
        self.l1_ratio, self.eps, self.alphas, self.cv = l1_ratio, eps, alphas, cv
        self.fit_intercept, self.standardize, self.positive = fit_intercept, standardize, positive
        self.max_iter, self.tol, self.n_jobs = max_iter, tol, n_jobs
        self.precompute, self.copy_X, self.verbose = precompute, copy_X, verbose
        self.random_state, self.selection = random_state, selection

    @afresh
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        ratios = as_alphas("l1_ratio", self.l1_ratio, most=1).tolist()
        limits = check_limits(self.positive, self.max_iter, self.tol)
        with self._fitting(X, y, sample_weight) as (rows, setting):
            tall = is_tall(rows, all_columns=False)
            splits = Splits.scorable(rows, self.cv, groups, setting, tall)
            grids, paths = self._whole_paths(splits.whole, ratios, limits)
            unfinished = [path.gaps[~path.converged] for path in paths]

            def errors_of(split: Split) -> list[np.ndarray]:
                errors = []
                for grid, ratio in zip(grids, ratios, strict=True):
                    path = solve_path(split.problem, grid, ratio, limits)
                    unfinished.append(path.gaps[~path.converged])
                    errors.append(split.errors(path.coefs[:, None])[:, 0])
                return errors

            errors = np.stack(splits.map(errors_of), axis=-1)  # (ratios, alphas, folds)
        report_unfinished(np.concatenate(unfinished), limits)
        which, level = np.unravel_index(errors.mean(axis=-1).argmin(), grids.shape)
        self._keep_moments(splits.whole, rows)
        path, scaling = paths[which], splits.whole.scaling
        self._keep(scaling, path.coefs[level, None])
        self.alpha_, self.l1_ratio_ = float(grids[which, level]), ratios[which]
        self.alphas_ = grids if len(ratios) > 1 and self._counts_alphas() else grids[0]
        self.mse_path_ = errors.squeeze()
        self.coef_path_ = scaling.to_user(path.coefs[:, None])[:, 0].T
        self.dual_gap_, self.n_iter_ = path.gaps[level], max(int(path.rounds[level]), 1)
        return self

    def _solve(self, problem: Problem) -> None:
        self._solve_at(problem, self.alpha_, self.l1_ratio_)

    def _counts_alphas(self) -> bool:
        return self.alphas is None or isinstance(self.alphas, Integral)

    def _whole_paths(
        self, problem: Problem, ratios: list[float], limits: Limits
    ) -> tuple[np.ndarray, list[Path]]:
        """The alphas for each ratio, and the paths along them on all rows."""
        alphas, eps = 100 if self.alphas is None else self.alphas, self.eps
        first = [
            alpha_grid(problem, alphas, _EPS if eps is None else eps, r, limits) for r in ratios
        ]
        grids = np.array(first)
        # A correlation with the residual that is neither slight nor likely to be chance.
        useful = max(0.03, 3 / np.sqrt(problem.count))
        for extension in range(1, _EXTENSIONS + 2):
            paths = [solve_path(problem, g, r, limits) for g, r in zip(grids, ratios, strict=True)]
            if eps is not None or not self._counts_alphas() or extension > _EXTENSIONS:
                break
            if all(entry_slopes(problem, path.coefs[-1], limits).max() < useful for path in paths):
                break
            grids = np.hstack([grids, np.array(first)[:, 1:] * _EPS**extension])
        return grids, paths


class LassoCV(ElasticNetCV):
    """A `Lasso` with the alpha of least cross-validated error. See `ElasticNetCV`.

    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> model = LassoCV(standardize=True).fit(X, 2 * X[:, 1])
    >>> model.selected_features_, model.coef_path_.shape
    (['x1'], (3, 100))
    """

    l1_ratio = 1.0

    def __init__(
        self,
        *,
        eps: float | None = None,
        alphas: Any = 100,
        cv: Any = None,
        fit_intercept: bool = True,
        standardize: bool = False,
        positive: bool = False,
        max_iter: int = 1000,
        tol: float = 1e-10,
        n_jobs: int | None = None,
        precompute: Any = "auto",
        copy_X: bool = True,
        verbose: int = 0,
        random_state: Any = None,
        selection: str = "cyclic",
    ) -> None:
        self.eps, self.alphas, self.cv = eps, alphas, cv
        self.fit_intercept, self.standardize, self.positive = fit_intercept, standardize, positive
        self.max_iter, self.tol, self.n_jobs = max_iter, tol, n_jobs
        self.precompute, self.copy_X, self.verbose = precompute, copy_X, verbose
        self.random_state, self.selection = random_state, selection
