"""The elastic net's path, given the Gram matrix Z'Z and the correlations Z't.

Coordinate descent is quick to find which coefficients are not zero, and their signs, but crawls
when columns are correlated. Once those are known the objective is a quadratic, which one Newton
step solves. The two take turns until the optimality conditions hold to within rounding.
"""

from typing import NamedTuple

import numpy as np

from keenfit.compute.jit import jit, jit_part
from keenfit.compute.threads import checkpoint
from keenfit.models.linear.penalised import cholesky
from keenfit.models.linear.penalised.cholesky import Factor, dot, subtract
from keenfit.models.linear.penalised.optimality import (
    Limits,
    Path,
    allowance,
    best_coordinate,
    certify,
    is_optimal,
    violation,
)

_TURN = 2**29  # multiply-adds after which a kernel returns, for Ctrl-C


class _State(NamedTuple):
    gram: np.ndarray
    correlations: np.ndarray
    coefs: np.ndarray
    slopes: np.ndarray  # correlations - gram @ coefs
    l1: np.ndarray  # each column's penalties at the current level
    l2: np.ndarray
    factor: Factor  # of the columns whose coefficients are not zero, as of the last Newton step


def gram_path(
    gram: np.ndarray,
    correlations: np.ndarray,
    factors: np.ndarray,
    levels: np.ndarray,
    start: np.ndarray,
    limits: Limits,
) -> Path:
    """Solve for each row (l1, l2) of `levels` in turn, each from the solution before it."""
    size = len(gram)
    slopes, l1, l2 = np.zeros((3, size))
    factor = Factor.of(gram, np.flatnonzero(start), levels[0, 1] * factors**2)
    state = _State(gram, correlations.copy(), start.copy(), slopes, l1, l2, factor)
    path, level = Path.blank(len(levels), size), 0
    while level < len(levels):
        checkpoint()
        level = _follow(state, factors, levels, limits, path, level)
    return path


@jit
def _follow(
    state: _State, factors: np.ndarray, levels: np.ndarray, limits: Limits, path: Path, level: int
) -> int:
    """Fill `path` from `level` on, for one turn. Gives the first level that is not finished."""
    coefs, slopes, l1, l2 = state.coefs, state.slopes, state.l1, state.l2
    work = _refresh(state)
    while level < len(levels) and work < _TURN:
        for j in range(len(coefs)):
            l1[j], l2[j] = levels[level, 0] * factors[j], levels[level, 1] * factors[j] * factors[j]
        rounds = path.rounds[level]
        if rounds < limits.max_iter and not is_optimal(coefs, slopes, l1, l2, limits.positive):
            work += _round(state, rounds, limits) + len(coefs)
            path.rounds[level] += 1
            continue
        error = 1.0 - dot(coefs, state.correlations) - dot(coefs, slopes)
        path.gaps[level], path.converged[level] = certify(coefs, slopes, error, l1, l2, limits)
        for j in range(len(coefs)):
            path.coefs[level, j] = coefs[j]
        level += 1
        if level < len(levels) and levels[level, 1] != levels[level - 1, 1]:
            cholesky.clear(state.factor)
    return level


@jit_part
def _round(state: _State, rounds: int, limits: Limits) -> int:
    """One sweep, or one Newton step once the sweeps have cost what its factor would."""
    size, active, missing = len(state.coefs), 0, 0
    for j in range(size):
        active += state.coefs[j] != 0
        missing += state.coefs[j] != 0 and not state.factor.holds[j]
    patient = 2 * rounds < limits.max_iter and 3 * (rounds + 4) * size < missing * active
    sweep_only = patient or active == 0
    work = _sweep(state, sweep_only, limits.positive) if sweep_only or rounds else 0
    return work if sweep_only else work + _newton(state) + _refresh(state)


@jit_part
def _refresh(state: _State) -> int:
    work = 0
    for j in range(len(state.coefs)):
        state.slopes[j] = state.correlations[j]
    for j in range(len(state.coefs)):
        if state.coefs[j] != 0:
            subtract(state.slopes, state.coefs[j], state.gram[j])
            work += len(state.coefs)
    return min(work, _TURN // 2)


@jit_part
def _sweep(state: _State, all_columns: bool, positive: bool) -> int:
    """Move each coordinate to its best value: all of them, or only those that are zero."""
    gram, _, coefs, slopes, l1, l2, _ = state
    allowed, work = allowance(coefs) / 2, 0
    for j in range(len(coefs)):
        old = coefs[j]
        if (all_columns or old == 0) and violation(
            old, slopes[j], l1[j], l2[j], positive
        ) > allowed:
            pull = slopes[j] + gram[j, j] * old
            coefs[j] = best_coordinate(pull, gram[j, j] + l2[j], l1[j], positive)
            subtract(slopes, coefs[j] - old, gram[j])
            work += len(coefs)
    return work


@jit_part
def _newton(state: _State) -> int:
    """Go to the least objective with these signs, leaving out each coefficient that meets zero."""
    gram, _, coefs, slopes, l1, l2, factor = state
    work, pulls, step = 0, np.empty(len(coefs)), np.empty(len(coefs))
    for j in range(len(coefs)):
        pulls[j] = slopes[j] - l2[j] * coefs[j] - (l1[j] if coefs[j] > 0 else -l1[j])
    share = 0.0
    while share < 1 and work < 4 * _TURN:
        for i in range(factor.size[0] - 1, -1, -1):
            if coefs[factor.columns[i]] == 0:
                cholesky.remove(factor, i)
        for j in range(len(coefs) if share == 0 else 0):
            if coefs[j] != 0 and not factor.holds[j] and work < 2 * _TURN:
                cholesky.append(factor, j, gram[j], l2[j])
                work += factor.size[0] * factor.size[0] // 2
        columns = factor.columns[: factor.size[0]]
        for i, j in enumerate(columns):
            step[i] = pulls[j]
        cholesky.solve(factor, step[: len(columns)])
        share, first = 1.0, -1
        for i, j in enumerate(columns):
            if step[i] * coefs[j] < 0 and abs(coefs[j]) < share * abs(step[i]):
                share, first = -coefs[j] / step[i], j
        for i, j in enumerate(columns):
            moved = coefs[j] + share * step[i]
            coefs[j] = moved if j != first and moved * coefs[j] > 0 else 0.0
            pulls[j] *= 1 - share
        work += 2 * len(columns) * len(columns)
    return work
