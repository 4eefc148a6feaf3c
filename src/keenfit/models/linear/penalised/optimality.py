"""How a solver knows that it is done, and the step that all coordinate descent shares.

`slopes` are Z'(t - Z v). `l1` and `l2` hold each column's own penalties.
"""

from typing import NamedTuple

import numpy as np

from keenfit.compute.jit import jit, jit_part

ROUNDING = 2.0**-46  # the error allowed in a slope, for each unit of 1 + sum |v|


class Limits(NamedTuple):
    positive: bool
    max_iter: int
    tol: float


class Path(NamedTuple):
    """One output's solutions, a row for each level of the penalties."""

    coefs: np.ndarray
    gaps: np.ndarray  # the duality gaps
    rounds: np.ndarray
    converged: np.ndarray

    @classmethod
    def blank(cls, levels: int, columns: int) -> Path:
        counts, flags = np.zeros(levels, np.int64), np.zeros(levels, np.bool_)
        return cls(np.zeros((levels, columns)), np.zeros(levels), counts, flags)


@jit_part
def allowance(coefs: np.ndarray) -> float:
    size = 1.0
    for j in range(len(coefs)):
        size += abs(coefs[j])
    return ROUNDING * size


@jit_part
def best_coordinate(pull: float, curvature: float, l1: float, positive: bool) -> float:
    """The v that minimises curvature v^2 / 2 - pull v + l1 |v|: a soft threshold."""
    if pull > l1:
        return (pull - l1) / curvature
    return (pull + l1) / curvature if pull < -l1 and not positive else 0.0


@jit_part
def violation(coef: float, slope: float, l1: float, l2: float, positive: bool) -> float:
    """How far one coordinate is from its optimality condition. At most 0 if it meets it."""
    if coef == 0:
        return (slope if positive else abs(slope)) - l1
    return abs(slope - l2 * coef - (l1 if coef > 0 else -l1))


@jit_part
def is_optimal(
    coefs: np.ndarray, slopes: np.ndarray, l1: np.ndarray, l2: np.ndarray, positive: bool
) -> bool:
    """Whether every condition holds to within rounding."""
    allowed, met = allowance(coefs), True
    for j in range(len(coefs)):
        met &= violation(coefs[j], slopes[j], l1[j], l2[j], positive) <= allowed
    return met


@jit
def certify(
    coefs: np.ndarray,
    slopes: np.ndarray,
    squared_error: float,
    l1: np.ndarray,
    l2: np.ndarray,
    limits: Limits,
) -> tuple[float, bool]:
    """A bound on the objective's excess over its least value, and whether that is small enough.

    The dual point is the residual, shrunk until it is feasible. With an L2 penalty, strong
    convexity gives a second bound. Slopes are forgiven their rounding.
    """
    allowed = allowance(coefs)
    squares, sizes, pulls, shrink, convex = max(squared_error, 0.0), 0.0, 0.0, 1.0, 0.0
    for j in range(len(coefs)):
        pull = slopes[j] - l2[j] * coefs[j]
        squares += l2[j] * coefs[j] * coefs[j]
        sizes += l1[j] * abs(coefs[j])
        pulls += pull * coefs[j]
        excess = violation(coefs[j], slopes[j], l1[j], l2[j], limits.positive) - allowed
        if not excess <= 0:
            convex += excess * excess / (2 * l2[j])
            reach = (pull if limits.positive else abs(pull)) - allowed
            shrink = min(shrink, l1[j] / reach) if reach > 0 else shrink
    gap = max((1 - shrink) * (1 - shrink) * squares / 2 + sizes - shrink * pulls, 0.0)
    if convex == 0:
        return gap, True
    gap = min(gap, convex)
    return gap, gap <= limits.tol * (squares / 2 + sizes)
