"""Elastic-net paths in terms of alpha and l1_ratio."""

from numbers import Integral
from typing import Any

import numpy as np

from keenfit.compute.parameters import check_flag, check_number, check_whole
from keenfit.errors import InputError, warn
from keenfit.models.linear.penalised.base import as_alphas
from keenfit.models.linear.penalised.forms import Problem
from keenfit.models.linear.penalised.optimality import Limits, Path


def check_limits(positive: Any, max_iter: Any, tol: Any) -> Limits:
    return Limits(
        check_flag("positive", positive),
        check_whole("max_iter", max_iter, 1),
        check_number("tol", tol),
    )


def levels_of(problem: Problem, alphas: np.ndarray, l1_ratio: float, output: int = 0) -> np.ndarray:
    """The solvers' penalties: a row (l1, l2) for each alpha."""
    return np.outer(alphas, [l1_ratio / problem.scaling.y_lengths[output], 1 - l1_ratio])


def solve_path(
    problem: Problem, alphas: np.ndarray, l1_ratio: float, limits: Limits, output: int = 0
) -> Path:
    """At falling alphas. The gaps are in the user's units, and the coefficients are not."""
    length = problem.scaling.y_lengths[output]
    path = problem.path(output, levels_of(problem, alphas, l1_ratio, output), limits)
    with np.errstate(over="ignore"):
        return path._replace(gaps=path.gaps * length * length)


def report_unfinished(gaps: np.ndarray, limits: Limits) -> None:
    """Warn of the solutions that stopped short, given their duality gaps."""
    if len(gaps):
        warn(
            f"The fit did not converge in max_iter={limits.max_iter} rounds: its objective may be "
            f"up to {gaps.max():.3g} above the least. Raise max_iter or alpha."
        )


def entry_slopes(problem: Problem, coefs: np.ndarray, limits: Limits) -> np.ndarray:
    """How hard the residual pulls on each column that `coefs` leaves out."""
    slopes = problem.slopes(coefs[None])[0]
    return (np.maximum(slopes, 0) if limits.positive else np.abs(slopes)) * (coefs == 0)


def alpha_grid(
    problem: Problem, alphas: Any, eps: float, l1_ratio: float, limits: Limits
) -> np.ndarray:
    """The alphas given, or that many from the least that keeps no feature to `eps` times it."""
    if not isinstance(alphas, Integral):
        return np.sort(as_alphas("alphas", alphas))[::-1].copy()
    count, eps = check_whole("alphas", alphas, 1), check_number("eps", eps, 0, 1, above=True)
    if l1_ratio == 0:
        raise InputError("With l1_ratio=0 no alpha keeps no feature. List alphas, or use RidgeCV.")
    factors = problem.scaling.factors
    pulls = entry_slopes(problem, np.zeros(len(factors)), limits) / factors
    greatest = pulls.max() * problem.scaling.y_lengths[0] / l1_ratio
    return greatest * eps ** np.linspace(0, 1, count) if greatest else np.full(count, 1e-15)
