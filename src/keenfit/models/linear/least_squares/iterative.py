"""Least squares by LSMR, for a sparse matrix whose Gram matrix would be far larger than itself."""

from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsmr

from keenfit.compute.blocks import Block
from keenfit.compute.exact.moments import rounding_of
from keenfit.compute.threads import serial_blas
from keenfit.models.linear.least_squares.normal_equations import Line, Solution

_TOLERANCE = 1e-13
_CONVERGED = (0, 1, 2, 4, 5)  # LSMR's reasons to stop that certify a solution
_RANGE = 32.0  # see `_column_scale`


def solve_iteratively(rows: Block, centred: bool) -> tuple[Solution, bool]:
    """The fit, and whether it was certified. X is a CSR matrix, and is centred only implicitly."""
    X: Any = rows.X
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    shares, count = weights / weights.sum(), X.shape[1]
    # A column with no zeros may be far from zero. Shift it first, which fills in nothing.
    stored = np.bincount(X.indices, minlength=count)
    origin = (shares @ X) * (stored == X.shape[0]) * centred
    errors = rounding_of(X.dtype) * np.abs(origin)
    X = type(X)((X.data - origin[X.indices], X.indices, X.indptr), shape=X.shape)
    mean = (shares @ X) * centred
    spreads = np.sqrt(np.maximum(shares @ X.power(2) - mean * mean, 0.0))
    scale, roots = _column_scale(spreads, spreads > errors, X.shape), np.sqrt(shares)

    def forward(coef: np.ndarray) -> np.ndarray:
        coef = coef.ravel() * scale
        return roots * (X @ coef - mean @ coef)

    def backward(residuals: np.ndarray) -> np.ndarray:
        residuals = residuals.ravel() * roots
        return scale * (transposed @ residuals - mean * residuals.sum())

    transposed, operator = X.T, LinearOperator(X.shape, forward, backward, dtype=np.float64)
    limits = {"atol": _TOLERANCE, "btol": _TOLERANCE, "conlim": 0, "maxiter": 4 * min(X.shape) + 50}
    with serial_blas():
        level = (shares @ rows.y) * centred
        targets = (rows.y - level).T * roots
        sizes = np.abs(targets).max(axis=1) + np.finfo(np.float64).tiny
        results = [lsmr(operator, target, **limits) for target in targets / sizes[:, None]]
        coef = np.array([result[0] for result in results]) * scale * sizes[:, None]
        line = Line(coef, origin, level - coef @ mean, np.abs(rows.y).max(axis=0))
    dependent = (scale == 0) | (count > X.shape[0] - centred)
    return Solution(line, None, dependent), all(result[1] in _CONVERGED for result in results)


def _column_scale(spreads: np.ndarray, varying: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Columns of equal length converge fastest, but scaling changes which fit is the shortest.

    So when there are many fits, only columns in units far from the usual ones are scaled.
    """
    units = np.where(varying, spreads, 1.0)
    if shape[1] >= shape[0] and varying.any():
        usual = np.median(spreads[varying])
        units *= usual / np.clip(units, usual / _RANGE, usual * _RANGE)
    return varying / units
