"""Least squares for a sparse matrix whose Gram matrix would be far larger than itself.

Conjugate gradients are quick where the columns are well conditioned. Elsewhere LSMR takes over,
which does not square the condition number.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsmr

from keenfit.compute.exact.moments import rounding_of
from keenfit.compute.rows.blocks import Block
from keenfit.compute.threads import serial_blas
from keenfit.models.linear.least_squares.normal_equations import Line, Solution
from keenfit.models.linear.penalised.columns import Columns, Statistics, statistics
from keenfit.models.linear.penalised.conjugate_gradients import conjugate_gradients

_TOLERANCE = 1e-13
_QUICK_STEPS = 150
_AMPLIFIED = 100  # a solution this many times as long as its side shows ill conditioning
_CONVERGED = (0, 1, 2, 4, 5)  # LSMR's reasons to stop that certify a solution
_RANGE = 32.0  # see `_column_scale`


def solve_iteratively(rows: Block, centred: bool, n_jobs: int | None) -> tuple[Solution, bool]:
    """The fit, and whether it was certified. X is a CSR matrix, and is centred only implicitly."""
    X, Y, weights = rows
    shares = np.full(len(Y), 1 / len(Y)) if weights is None else weights / weights.sum()
    centre = statistics(X, shares, n_jobs)
    varying = centre.deviations > rounding_of(X.dtype) * np.abs(centre.means)
    if not centred:
        zeros, lengths = np.zeros(X.shape[1]), np.hypot(centre.deviations, centre.means)
        centre, varying = Statistics(zeros, zeros, lengths), lengths > 0
    scale = _column_scale(centre.deviations, varying, X.shape)
    Z = Columns.of(X, shares, centre, scale, n_jobs)
    with serial_blas():
        level = (shares @ Y) * centred
        targets = (Y - level).T * Z.roots
        sizes = np.abs(targets).max(axis=1) + np.finfo(np.float64).tiny
        found, converged = zip(*(_solve(Z, t) for t in targets / sizes[:, None]), strict=True)
        coef = np.array(found) * scale * sizes[:, None]
        line = Line(coef, centre.means, level - coef @ centre.remainder, np.abs(Y).max(axis=0))
    dependent = (scale == 0) | (X.shape[1] > X.shape[0] - centred)
    return Solution(line, None, dependent), all(converged)


def _solve(Z: Columns, target: np.ndarray) -> tuple[np.ndarray, bool]:
    side = Z.against(target)
    start, converged = conjugate_gradients(Z, np.zeros(len(side)), side, _TOLERANCE, _QUICK_STEPS)
    if converged and start @ start <= _AMPLIFIED**2 * (side @ side):
        return start, True
    operator = LinearOperator(Z.X.shape, Z.times, Z.against, dtype=np.float64)
    limits = {"atol": _TOLERANCE, "btol": _TOLERANCE, "maxiter": 4 * min(Z.X.shape) + 50}
    solution, reason, *_ = lsmr(operator, target, conlim=0, x0=start, **limits)
    return solution, reason in _CONVERGED


def _column_scale(spreads: np.ndarray, varying: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Columns of equal length converge fastest, but scaling changes which fit is the shortest.

    So when there are many fits, only columns in units far from the usual ones are scaled.
    """
    units = np.where(varying, spreads, 1.0)
    if shape[1] >= shape[0] and varying.any():
        usual = np.median(spreads[varying])
        units *= usual / np.clip(units, usual / _RANGE, usual * _RANGE)
    return varying / units
