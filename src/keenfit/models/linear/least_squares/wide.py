"""Least squares with more columns than rows, through the Gram matrix of the rows.

Let D be the rows less the first one (or, with no intercept, the rows themselves). The shortest
coefficients are a combination of them: w = D'a, where (D D') a holds the fitted values, less the
first likewise. When D's rows are independent the fitted values are just the targets.
"""

import numpy as np

from keenfit.compute.exact.elimination import Elimination
from keenfit.compute.exact.extended import Extended
from keenfit.compute.exact.moments import Moments, rounding_of
from keenfit.compute.rows.blocks import ArrayBlocks, Block
from keenfit.compute.threads import serial_blas, spans
from keenfit.models.linear.column_sums import column_sums
from keenfit.models.linear.least_squares.conditioned import WELL_CONDITIONED, Cholesky
from keenfit.models.linear.least_squares.normal_equations import (
    RESOLUTION,
    Line,
    NormalEquations,
    Solution,
)
from keenfit.models.linear.least_squares.passes import moments_of
from keenfit.models.linear.penalised.columns import Columns

# A column further than this below the widest is counted in larger units when "shortest" is judged.
# Otherwise its share of D D' would be lost in the rounding of the widest one's.
_RANGE = 2.0**-24


def solve_if_independent(rows: Block, centred: bool, n_jobs: int | None) -> Solution | None:
    """The fit in float64, if the rows prove far from dependent and the columns of like width."""
    X, Y, weights = rows
    centre, spreads, errors = _reach(X, centred, n_jobs)
    varying, widest = spreads > errors, spreads.max()
    alike = 1e-100 < widest < 1e100 and (spreads[varying] >= _RANGE * widest).all()
    if not alike or len(X) == centred or (weights is not None and not weights.all()):
        return None
    ones = np.ones(len(X) - centred)
    D = Columns(X[centred:].astype(np.float64, copy=False), ones, centre, varying * 1.0, n_jobs)
    if (np.abs(centre) > 16 * spreads)[varying].any():
        D = D._replace(X=D.X - centre, means=0 * centre)
    level = Y[0] * centred
    targets = (Y[centred:] - level).T
    with serial_blas():
        gram = D.kernel()
        factor = Cholesky.of(gram, gram.diagonal(), WELL_CONDITIONED)
        noise = np.square(errors[varying]).sum() * len(X)
        if not factor or noise * factor.unit.max() ** 2 * factor.condition > 0.01:
            return None
        coef = D.against(factor.solve(targets))
        coef += D.against(factor.solve(targets - D.times(coef)))
    line = Line(coef, centre, level, np.abs(Y).max(axis=0))
    return Solution(line, len(ones), np.full(X.shape[1], X.shape[1] > len(ones)))


def _reach(X: np.ndarray, centred: bool, n_jobs: int | None) -> tuple[np.ndarray, ...]:
    """The row that D is measured from, each column's greatest size in D, and its rounding."""
    first, _, _, low, high = column_sums(X, None, n_jobs)
    centre = first * centred
    errors = rounding_of(X.dtype) * np.maximum(high, -low)
    return centre, np.maximum(high - centre, centre - low), errors


def solve_wide(rows: Block, centred: bool, n_jobs: int | None) -> Solution:
    X, Y, weights = rows
    if weights is not None and not weights.all():
        X, Y, weights = X[weights > 0], Y[weights > 0], weights[weights > 0]
    centre, spreads, errors = _reach(X, centred, n_jobs)
    varying = spreads > errors

    def in_units(units: np.ndarray) -> tuple[np.ndarray, Extended, np.ndarray, np.ndarray]:
        """D', D D', the noise in each row of D, and the powers of two that scaled the columns."""
        scale = np.ldexp(varying.astype(float), -np.frexp(units)[1])
        columns = np.subtract(X.T, centre[:, None], order="C", dtype=np.float64)
        columns *= scale[:, None]
        gram = _gram(columns, n_jobs)
        floor = RESOLUTION * np.sqrt(gram.pairs.diagonal().real)
        return columns, gram, floor + np.sqrt(np.square(errors * scale).sum()), scale

    units = np.minimum(spreads / _RANGE, spreads.max(where=varying, initial=0.0))
    columns, gram, noise, scale = in_units(units)
    elimination, fitted = Elimination.of(gram, noise, n_jobs), Extended.of(Y.T)
    if elimination.kept.sum() < len(X) - centred:
        # Which rows depend on the others must not depend on the columns' units.
        even = Elimination.of(*in_units(spreads + 1e3 * errors)[1:3], n_jobs)
        fitted = _fitted_values(even, Block(X, Y, weights), centred, n_jobs)
        lengths = np.sqrt(gram.pairs.diagonal().real)  # noise this long sets a row aside
        elimination = Elimination.of(gram, 2 * lengths * ~even.kept, n_jobs)
    level = fitted[:, :1] * float(centred)
    combination = _solve(elimination, fitted - level)
    coef = np.empty((Y.shape[1], X.shape[1]))
    for span in spans(len(columns), 2**18 // len(X)):
        coef[:, span] = (combination @ columns[span].T).rounded * scale[span]
    line = Line(coef, centre, level.rounded[:, 0], np.abs(Y).max(axis=0))
    return Solution(line, int(elimination.kept.sum()), np.ones(X.shape[1], bool))


def _gram(columns: np.ndarray, n_jobs: int | None) -> Extended:
    moments = moments_of(ArrayBlocks(Block(columns, np.empty((len(columns), 0))), n_jobs))
    return moments.about_zero() / np.outer(moments.scale, moments.scale)


def _solve(elimination: Elimination, right: Extended) -> Extended:
    """Solve a G = row for each row of `right`, on the kept columns of G."""
    pivots = Extended(np.where(elimination.kept, elimination.remainders.pairs, 1))
    return elimination.substitute(elimination.forward(right) / pivots * elimination.kept)


def _fitted_values(rows: Elimination, data: Block, centred: bool, n_jobs: int | None) -> Extended:
    """D = L Q with Q's rows independent, so a fit on L's few columns has the same values."""
    count = len(data.y)
    L = (rows.multipliers(np.arange(count)) + np.eye(count))[:, rows.kept]
    moments = Moments.of(L.pairs.real, data.y, data.weights, L.pairs.imag, n_jobs)
    equations = NormalEquations.of(moments, L.pairs.shape[1], centred, 0.0)
    coef = equations.unscaled(equations.eliminate(n_jobs).express(equations.targets))
    return coef[:, 1:] @ L.T + coef[:, :1]
