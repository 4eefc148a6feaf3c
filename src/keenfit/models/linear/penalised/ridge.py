"""Ridge regression."""

from typing import Any

import numpy as np

from keenfit.compute.parameters import check_flag, check_option
from keenfit.errors import InputError
from keenfit.models.linear.penalised.base import FixedPenalty, as_alphas
from keenfit.models.linear.penalised.forms import Problem
from keenfit.models.linear.penalised.optimality import Limits
from keenfit.models.linear.penalised.paths import report_unfinished

_SOLVERS = ("auto", "svd", "cholesky", "lsqr", "sparse_cg", "sag", "saga", "lbfgs")


class Ridge(FixedPenalty):
    """Minimises sum((y - X w - b)^2) + alpha |w|^2, with one alpha or one for each output.

    With `standardize`, the penalty is on the coefficients of columns of unit variance; `coef_` is
    in the user's units either way. The fit has about nine correct digits or more, whatever
    `solver` and `tol` say; `max_iter`, `copy_X` and `random_state` change nothing either.

    >>> Ridge(alpha=5).fit([[0], [1], [2], [3]], [1, 3, 5, 7]).equation()
    'y = 2.5 + x'
    """

    _uses_all_columns = True

    def __init__(
        self,
        alpha: Any = 1.0,
        *,
        fit_intercept: bool = True,
        standardize: bool = False,
        positive: bool = False,
        n_jobs: int | None = None,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = 1e-4,
        solver: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.alpha, self.n_jobs = alpha, n_jobs
        self.fit_intercept, self.standardize, self.positive = fit_intercept, standardize, positive
        self.copy_X, self.max_iter, self.tol = copy_X, max_iter, tol
        self.solver, self.random_state = solver, random_state

    def _solve(self, problem: Problem) -> None:
        check_option("solver", self.solver, _SOLVERS)
        alphas, outputs = as_alphas("alpha", self.alpha), len(problem.scaling.y_lengths)
        if len(alphas) not in (1, outputs):
            raise InputError(f"Give one alpha or {outputs}, one an output, not {len(alphas)}.")
        alphas = alphas.repeat(outputs // len(alphas))
        positive = check_flag("positive", self.positive)
        self._keep(problem.scaling, (_positive if positive else ridge_coefs)(problem, alphas))
        self.n_iter_ = np.ones(outputs, int)


def ridge_coefs(problem: Problem, alphas: np.ndarray) -> np.ndarray:
    """The solver's coefficients (outputs, features), given an alpha for each output."""
    coefs = np.empty((len(alphas), len(problem.scaling.factors)))
    for alpha in set(alphas.tolist()):
        l2s = np.array([alpha / problem.scaling.weight])
        found = problem.ridge(l2s)[0] if alpha else _unpenalised(problem)
        coefs[alphas == alpha] = found[alphas == alpha]
    return coefs


def _unpenalised(problem: Problem) -> np.ndarray:
    return problem.unpenalised() * problem.scaling.x_lengths / problem.scaling.y_lengths[:, None]


def _positive(problem: Problem, alphas: np.ndarray) -> np.ndarray:
    """With no negative coefficients, it is an elastic net with no L1 penalty."""
    limits, levels = Limits(True, 10_000, 1e-12), np.outer(alphas, [0, 1 / problem.scaling.weight])
    paths = [problem.path(output, level[None], limits) for output, level in enumerate(levels)]
    coefs, gaps, _, converged = map(np.concatenate, zip(*paths, strict=True))
    report_unfinished(gaps[~converged] * problem.scaling.y_lengths[~converged] ** 2, limits)
    return coefs
