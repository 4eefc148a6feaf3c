"""Choose a polynomial's degree by cross-validation, all degrees from one pass over the data.

The terms are in order of degree, so one elimination holds the fit of every lower degree too. And
a fit's squared error on a fold can be read off that fold's moments.
"""

from collections.abc import Sequence

import numpy as np

from keenfit.compute.exact.extended import Extended
from keenfit.compute.exact.moments import Moments
from keenfit.models.linear.least_squares.normal_equations import NormalEquations
from keenfit.models.linear.monomials.basis import count_terms

_MOST_TERMS = 300  # that "auto" tries beyond degree 1
_CLOSE = 0.25  # a simpler fit's error may exceed the best by this share, if that could be chance


def degrees_to_try(inputs: int, training_rows: int, max_degree: int) -> list[int]:
    """From 1 up, while the terms are few and the rows more than pin them down."""
    most = min(training_rows - 2, _MOST_TERMS)
    return [d for d in range(1, max_degree + 1) if d == 1 or count_terms(inputs, d) <= most]


def nested_fits(equations: NormalEquations, counts: Sequence[int], n_jobs: int | None) -> Extended:
    """The fits on the first `counts[i]` columns alone, as `NormalEquations.unscaled` gives them."""
    elimination = equations.eliminate(n_jobs)
    used = np.arange(equations.inputs) < np.reshape(counts, (-1, 1, 1))
    multipliers = np.where(used, elimination.multipliers(equations.targets).pairs, 0)
    coef = elimination.substitute(Extended(np.concatenate(multipliers)))
    return equations.unscaled(Extended(coef.pairs.reshape(multipliers.shape)))


def mean_squared_errors(fits: Extended, moments: Moments, unit: float) -> np.ndarray:
    """The mean error over the outputs of each of `fits` (fits, outputs, 1 + terms), in `unit`²."""
    fits = fits * (1 / unit)
    count, outputs, _ = fits.pairs.shape
    targets = np.broadcast_to(-np.eye(outputs) / unit, (count, outputs, outputs))
    weights = np.concatenate([fits.pairs[..., 1:], targets], axis=2)
    residual = Extended(np.concatenate(weights)) / moments.scale  # as a combination of the columns
    bias = (residual @ moments.mean[:, None])[:, 0] + Extended(fits.pairs[..., 0].ravel())
    scatter = ((residual @ moments.scatter) * residual) @ np.ones((len(moments.scale), 1))
    errors = np.maximum(scatter.rounded[:, 0], 0) / moments.weight.real + np.square(bias.rounded)
    return errors.reshape(count, outputs).mean(axis=1)


def simplest_of_the_best(errors: np.ndarray, rounding: float) -> int:
    """The first row of `errors` (degrees, folds) within a standard error of the best.

    A higher degree often wins by chance, and it strays further outside the data.
    """
    errors = np.nan_to_num(errors, nan=np.inf, posinf=np.inf).clip(max=1e150)
    best = errors[errors.mean(axis=1).argmin()]
    excess, folds = errors - best, len(best)
    chance = excess.std(axis=1) / np.sqrt(max(folds - 1, 1))
    allowed = np.minimum(chance, _CLOSE * best.mean()) + rounding
    return int((excess.mean(axis=1) <= allowed).argmax())
