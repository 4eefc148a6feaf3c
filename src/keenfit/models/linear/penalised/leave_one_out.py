"""Ridge's residual at each row, had it been fitted without that row, for many penalties."""

from collections.abc import Iterator

import numpy as np

from keenfit.compute.progress import progress
from keenfit.compute.threads import ordered_map, spans
from keenfit.models.linear.penalised.columns import dense
from keenfit.models.linear.penalised.forms import Problem, predictions
from keenfit.models.linear.penalised.systems import solutions_of
from keenfit.models.linear.penalised.tall import Tall
from keenfit.models.linear.penalised.wide import Wide

_DOUBTFUL = 1e-7  # below this, 1 - leverage has lost too many digits to divide by


def left_out_residuals(problem: Problem, l2s: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Consecutive rows, and their residuals (rows, penalties, outputs) in the user's units."""
    if isinstance(problem, Tall):
        yield from _from_leverages(problem, l2s)
    else:
        yield slice(None), _from_dual(problem, l2s)


def _from_leverages(problem: Tall, l2s: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """residual / (1 - h), where a row's leverage is h = share * (1 + z' inverse z)."""
    scaling, (n, p), m = problem.scaling, problem.data.X.shape, problem.data.y.shape[1]
    spectra = problem.system.spectra(l2s)
    coefs, gains = solutions_of(spectra), np.zeros((len(spectra), p, len(l2s)))
    for spectrum, gain in zip(spectra, gains, strict=True):
        gain[:, spectrum.places] = spectrum.gains.T
    basis = np.vstack([spectrum.basis for spectrum in spectra]).T / scaling.x_lengths[:, None]
    coef = scaling.to_user(coefs).reshape(-1, p).T
    far = (np.abs(scaling.centre[:p]) > 64 * scaling.x_lengths).any()

    def residuals_of(span: slice) -> tuple[slice, np.ndarray]:
        X, Y, weights = problem.blocks.block(span)
        centred = dense(X) - scaling.centre[:p]
        if far:
            centred -= scaling.remainder[:p]
        parts = centred @ basis
        room = np.square(parts, out=parts) @ gains.reshape(-1, len(l2s))
        room += problem.setting.fit_intercept
        room *= -(1.0 if weights is None else weights[:, None]) / scaling.weight
        room += 1
        residuals = (centred @ coef).reshape(-1, len(l2s), m)
        np.subtract((Y - scaling.centre[p:] - scaling.remainder[p:])[:, None], residuals, residuals)
        doubtful = list(set(np.flatnonzero(room < _DOUBTFUL) // len(l2s)))
        room[doubtful] = 1.0
        residuals /= room[:, :, None]
        for row in doubtful:
            rest = problem.without(span.start + row)
            refitted = rest.ridge(l2s * (scaling.weight / rest.scaling.weight))
            residuals[row] = Y[row] - predictions(rest.scaling, X[row : row + 1], refitted)[0]
        return span, residuals

    step = max(2**17 // (p + len(l2s) * m), 256)
    with progress("Cross-validating", n) as advance:
        for span, residuals in ordered_map(residuals_of, spans(n, step), problem.setting.n_jobs):
            advance(len(residuals))
            yield span, residuals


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
