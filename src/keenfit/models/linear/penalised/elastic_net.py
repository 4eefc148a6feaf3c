"""The elastic net and the lasso, at a given alpha or along a path."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.metadata_routing import UNUSED

from keenfit.compute.parameters import check_number
from keenfit.errors import InputError
from keenfit.models.base import require_fitted
from keenfit.models.inputs import input_names
from keenfit.models.linear.least_squares.rows import ArrayRows, Rows
from keenfit.models.linear.penalised.base import FixedPenalty, Penalised
from keenfit.models.linear.penalised.forms import Problem, has_costly_gram, is_tall, make_problem
from keenfit.models.linear.penalised.optimality import Path
from keenfit.models.linear.penalised.paths import (
    alpha_grid,
    check_limits,
    levels_of,
    report_unfinished,
    solve_path,
)
from keenfit.models.linear.penalised.ridge import ridge_coefs
from keenfit.models.linear.penalised.scaling import Setting
from keenfit.models.linear.penalised.wide import Wide


class Selects(Penalised):
    """A model that leaves some features out."""

    positive: bool
    max_iter: int
    tol: float

    def _solve_at(self, problem: Problem, alpha: float, l1_ratio: float) -> None:
        alphas, limits = np.array([alpha]), check_limits(self.positive, self.max_iter, self.tol)
        outputs = range(len(problem.scaling.y_lengths))
        if alpha * l1_ratio == 0 and not limits.positive:  # ridge, which has a direct solution
            coefs = ridge_coefs(problem, np.repeat(alphas * problem.scaling.weight, len(outputs)))
            paths = [Path(v[None], np.zeros(1), np.ones(1, int), np.ones(1, bool)) for v in coefs]
        else:
            paths = [solve_path(problem, alphas, l1_ratio, limits, output) for output in outputs]
        coefs, gaps, rounds, converged = map(np.concatenate, zip(*paths, strict=True))
        report_unfinished(gaps[~converged], limits)
        self._keep(problem.scaling, coefs)
        counts = np.maximum(rounds, 1).tolist()
        output = 0 if len(gaps) == 1 else slice(None)
        self.dual_gap_, self.n_iter_ = gaps[output], counts[output]

    @property
    def selected_features_(self) -> list[str]:
        """The names of the features whose coefficients are not zero, in the columns' order."""
        require_fitted(self)
        names = input_names(self)
        return [names[j] for j in np.flatnonzero(np.atleast_2d(self.coef_).any(axis=0))]


class ElasticNet(Selects, FixedPenalty):
    """Minimises mean((y - X w - b)^2) / 2 + alpha (l1_ratio |w|_1 + (1 - l1_ratio) |w|^2 / 2).

    With `standardize`, the penalty is on the coefficients of columns of unit variance; `coef_` is
    in the user's units either way. `dual_gap_` bounds the objective's excess over its least value.
    `precompute`, `copy_X`, `warm_start`, `random_state` and `selection` change nothing.

    >>> X, y = [[0, 1], [1, 1], [2, 0], [3, 0]], [1, 3, 5, 7]
    >>> ElasticNet(alpha=0.5).fit(X, y).coef_.round(3)
    array([1.5, 0. ])
    """

    __metadata_request__fit: ClassVar = {"check_input": UNUSED}

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        standardize: bool = False,
        positive: bool = False,
        max_iter: int = 1000,
        tol: float = 1e-10,
        n_jobs: int | None = None,
        precompute: Any = False,
        copy_X: bool = True,
        warm_start: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
    ) -> None:
        self.alpha, self.l1_ratio = alpha, l1_ratio
        self.fit_intercept, self.standardize, self.positive = fit_intercept, standardize, positive
        self.max_iter, self.tol, self.n_jobs = max_iter, tol, n_jobs
        self.precompute, self.copy_X, self.warm_start = precompute, copy_X, warm_start
        self.random_state, self.selection = random_state, selection

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, check_input: bool = True
    ) -> Self:
        """The input is checked, whatever `check_input` says."""
        return super().fit(X, y, sample_weight)

    @property
    def sparse_coef_(self) -> csr_array:
        """`coef_`, with a row for each output."""
        require_fitted(self)
        return csr_array(np.atleast_2d(self.coef_))

    def _problem(self, rows: Rows, setting: Setting) -> Problem:
        """A few passes can show that few columns matter, and so save a large Gram matrix."""
        if isinstance(rows, ArrayRows) and has_costly_gram(rows):
            problem, (alpha, l1_ratio) = Wide(rows.whole, setting), self._penalty()
            if problem.needs_few_columns(levels_of(problem, np.array([alpha]), l1_ratio)[0]):
                return problem
        return super()._problem(rows, setting)

    def _solve(self, problem: Problem) -> None:
        self._solve_at(problem, *self._penalty())

    def _penalty(self) -> tuple[float, float]:
        return check_number("alpha", self.alpha), check_number("l1_ratio", self.l1_ratio, 0, 1)


class Lasso(ElasticNet):
    """Minimises mean((y - X w - b)^2) / 2 + alpha |w|_1: an `ElasticNet` with `l1_ratio=1`.

    >>> X, y = [[0, 1], [1, 1], [2, 0], [3, 0]], [1, 3, 5, 7]
    >>> model = Lasso(alpha=0.5).fit(X, y)
    >>> model.equation(), model.selected_features_
    ('y = 1.6 + 1.6*x0', ['x0'])
    """

    l1_ratio = 1.0

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        standardize: bool = False,
        positive: bool = False,
        max_iter: int = 1000,
        tol: float = 1e-10,
        n_jobs: int | None = None,
        precompute: Any = False,
        copy_X: bool = True,
        warm_start: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
    ) -> None:
        self.alpha = alpha
        self.fit_intercept, self.standardize, self.positive = fit_intercept, standardize, positive
        self.max_iter, self.tol, self.n_jobs = max_iter, tol, n_jobs
        self.precompute, self.copy_X, self.warm_start = precompute, copy_X, warm_start
        self.random_state, self.selection = random_state, selection


def lasso_path(
    X: Any,
    y: Any = None,
    *,
    eps: float = 1e-3,
    alphas: Any = None,
    n_alphas: int = 100,
    positive: bool = False,
    fit_intercept: bool = False,
    standardize: bool = False,
    sample_weight: Any = None,
    max_iter: int = 1000,
    tol: float = 1e-10,
    return_n_iter: bool = False,
    n_jobs: int | None = None,
    precompute: Any = "auto",
    Xy: Any = None,
    copy_X: bool = True,
    coef_init: Any = None,
    verbose: Any = False,
    check_input: bool = True,
    random_state: Any = None,
    selection: str = "cyclic",
) -> tuple[Any, ...]:
    """The lasso at falling alphas: those alphas, the coefficients (features, alphas), the gaps.

    `alphas` is a list or a count. As in scikit-learn there is no intercept by default. The
    arguments from `precompute` on change nothing.

    >>> alphas, coefs, gaps = lasso_path([[1, 0], [0, 1]], [4, 1], alphas=[2, 1, 0.25])
    >>> coefs.round(6)
    array([[0. , 2. , 3.5],
           [0. , 0. , 0.5]])
    """
    limits = check_limits(positive, max_iter, tol)
    model = Lasso(fit_intercept=fit_intercept, standardize=standardize, n_jobs=n_jobs)
    with model._fitting(X, y, sample_weight) as (rows, setting):
        problem = make_problem(rows, setting, is_tall(rows, all_columns=False))
        if len(problem.scaling.y_lengths) > 1:
            raise InputError("lasso_path takes one output. Call it for each column of y.")
        grid = alpha_grid(problem, n_alphas if alphas is None else alphas, eps, 1.0, limits)
        path = solve_path(problem, grid, 1.0, limits)
    report_unfinished(path.gaps[~path.converged], limits)
    coefs = problem.scaling.to_user(path.coefs[:, None]).transpose(1, 2, 0)
    result = grid, coefs[0] if rows.flat else coefs, path.gaps
    return (*result, path.rounds.tolist()) if return_n_iter else result
