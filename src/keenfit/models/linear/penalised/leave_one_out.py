"""Ridge's residual at each row, had it been fitted without that row, for many penalties."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from keenfit.compute.progress import progress
from keenfit.compute.rows.blocks import ArrayBlocks, Block
from keenfit.compute.threads import ordered_map, serial_blas, spans
from keenfit.models.linear.least_squares.rows import ArrayRows, Rows
from keenfit.models.linear.penalised.columns import dense
from keenfit.models.linear.penalised.forms import Problem, predictions
from keenfit.models.linear.penalised.systems import solutions_of
from keenfit.models.linear.penalised.tall import Tall
from keenfit.models.linear.penalised.wide import Wide

_DOUBTFUL = 1e-7  # below this, 1 - leverage has lost too many digits to divide by


def left_out_residuals(
    problem: Problem, rows: ArrayRows, l2s: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    """Consecutive rows, and their residuals (rows, penalties, outputs) in the user's units."""
    if not isinstance(problem, Tall):
        yield slice(None), _from_dual(problem, l2s)
        return
    leverages, rows = _Leverages(problem, l2s), rows.by_rows()

    def residuals_of(span: slice) -> tuple[slice, np.ndarray]:
        return span, leverages.residuals(rows.block(span))

    with progress("Cross-validating", rows.count) as advance:
        tasks = spans(rows.count, leverages.step)
        for span, residuals in ordered_map(residuals_of, tasks, problem.setting.n_jobs):
            advance(len(residuals))
            yield span, residuals


def left_out_squares(problem: Tall, rows: Rows, l2s: np.ndarray) -> np.ndarray:
    """The weighted sums of the squares of those residuals: (penalties, outputs)."""
    leverages = _Leverages(problem, l2s)
    return rows.by_rows().map_merge(leverages.squares, 4 * leverages.step).total


class _Sum(NamedTuple):
    total: np.ndarray

    def merge(self, later: Self) -> Self:
        return type(self)(self.total + later.total)


class _Leverages:
    """residual / (1 - h), where a row's leverage is h = share * (1 + z' inverse z)."""

    def __init__(self, problem: Tall, l2s: np.ndarray) -> None:
        scaling, (m, p) = problem.scaling, problem.correlations.shape
        spectra = problem.system.spectra(l2s)
        gains = np.zeros((len(spectra), p, len(l2s)))
        for spectrum, gain in zip(spectra, gains, strict=True):
            gain[:, spectrum.places] = spectrum.gains.T
        basis = np.vstack([spectrum.basis for spectrum in spectra])
        self.problem, self.l2s, self.gains = problem, l2s, gains.reshape(-1, len(l2s))
        self.basis = basis.T / scaling.x_lengths[:, None]
        self.coef = scaling.to_user(solutions_of(spectra)).reshape(-1, p).T
        self.far = (np.abs(scaling.centre[:p]) > 64 * scaling.x_lengths).any()
        self.step = max(2**15 // (p + len(l2s) * m), 384)

    def squares(self, block: Block) -> _Sum:
        total = np.zeros(self.coef.shape[1])
        with serial_blas():
            for rows in map(ArrayBlocks(block).block, spans(len(block.y), self.step)):
                residuals = self.residuals(rows).reshape(len(rows.y), -1)
                weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
                total += weights @ np.square(residuals, out=residuals)
        return _Sum(total.reshape(len(self.l2s), -1))

    def residuals(self, block: Block) -> np.ndarray:
        (X, Y, weights), problem, l2s = block, self.problem, self.l2s
        scaling, p = problem.scaling, X.shape[1]
        centred = dense(X) - scaling.centre[:p]
        if self.far:
            centred -= scaling.remainder[:p]
        parts = centred @ self.basis
        room = np.square(parts, out=parts) @ self.gains
        room += problem.setting.fit_intercept
        room *= -(1.0 if weights is None else weights[:, None]) / scaling.weight
        room += 1
        residuals = (centred @ self.coef).reshape(len(Y), len(l2s), -1)
        np.subtract((Y - scaling.centre[p:] - scaling.remainder[p:])[:, None], residuals, residuals)
        doubtful = list(set(np.flatnonzero(room < _DOUBTFUL) // len(l2s)))
        room[doubtful] = 1.0
        residuals /= room[:, :, None]
        for row in doubtful:
            rest = problem.without(ArrayBlocks(block).block(slice(row, row + 1)))
            refitted = rest.ridge(l2s * (scaling.weight / rest.scaling.weight))
            residuals[row] = Y[row] - predictions(rest.scaling, X[row : row + 1], refitted)[0]
        return residuals


def _from_dual(problem: Wide, l2s: np.ndarray) -> np.ndarray:
    """a[i] / inverse[i, i], which cancels nothing however near to 1 the leverage is."""
    system, roots = problem.dual(l2s).system, problem.Z.roots
    X, Y, _ = problem.data
    residuals, used = np.empty((len(Y), len(l2s), Y.shape[1])), roots > 0
    for places, basis, gains, solutions in system.spectra(l2s):
        if problem.setting.fit_intercept:  # the intercept takes all that lies along the roots
            basis = basis - np.outer(basis @ roots, roots)
        divisors = gains @ basis**2 * np.where(used, roots, 1.0)
        residuals[:, places] = (solutions / divisors[:, None]).transpose(2, 0, 1)
    residuals *= problem.scaling.y_lengths
    if not used.all():
        unused = np.flatnonzero(~used)
        fitted = predictions(problem.scaling, X[unused], problem.ridge(l2s))
        residuals[unused] = Y[unused, None] - fitted
    return residuals
