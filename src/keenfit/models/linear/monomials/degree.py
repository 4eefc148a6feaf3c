"""Choose a polynomial's degree by cross-validation, all degrees from one pass over the data.

The terms are in order of degree, so one elimination holds the fit of every lower degree too. And
a fit's squared error on a fold can be read off that fold's moments.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from keenfit.compute.exact.extended import Extended
from keenfit.compute.exact.moments import PEAK, Moments
from keenfit.compute.parameters import check_whole
from keenfit.errors import InputError
from keenfit.evaluate.metrics.regression import safe_unit
from keenfit.evaluate.splitting.folds import Fold
from keenfit.models.linear.least_squares.normal_equations import MOST_COLUMNS, NormalEquations
from keenfit.models.linear.least_squares.passes import moments_by_fold
from keenfit.models.linear.least_squares.rows import Rows
from keenfit.models.linear.monomials.basis import Monomials, count_terms
from keenfit.models.linear.monomials.expansion import moments_of_monomials
from keenfit.models.part_folds import PartFolds

MOST_DEGREE = 100
_MOST_TERMS = 300  # that "auto" tries beyond degree 1
_CLOSE = 0.25  # a simpler fit's error may exceed the best by this share, if that could be chance


class Contest(NamedTuple):
    degrees: list[int]
    errors: np.ndarray  # (2, degrees, folds): mean squares on the training and validation rows
    winner: int
    moments: Moments | None  # of the winner's terms on all rows, if the folds gave them


def checked_degree(name: str, value: Any, least: int, inputs: int) -> int:
    degree = check_whole(name, value, least)
    if degree > MOST_DEGREE or count_terms(inputs, degree) > MOST_COLUMNS:
        raise InputError(
            f"Degree {degree} in {inputs} variable(s) is past the limit of degree {MOST_DEGREE} "
            f"and {MOST_COLUMNS:,} terms. Lower the degree, or use fewer columns."
        )
    return degree


def equations_of(basis: Monomials, moments: Moments, rounding: float) -> NormalEquations:
    terms = len(basis.terms.parents) - 1
    return NormalEquations.of(moments, terms, basis.intercept, basis.rounding(rounding))


def compare_degrees(
    rows: Rows, folds: list[Fold] | PartFolds, basis: Monomials, rounding: float
) -> Contest:
    """The degrees from 1 to that of `basis`, on these folds."""
    inputs = rows.n_columns
    if isinstance(folds, PartFolds):
        fewest = folds.fewest_training
    else:
        fewest = min(len(train) for train, _ in folds)
    degrees = _degrees_to_try(inputs, fewest, basis.degree)
    basis = replace(basis, degree=checked_degree("degree", degrees[-1], 1, inputs))
    counts = [count_terms(inputs, degree) for degree in degrees]
    training, held, whole = moments_by_fold(rows, folds, partial(moments_of_monomials, basis))
    pairs = [pair for pair in zip(training, held, strict=True) if pair[0].rows and pair[1].rows]
    if not pairs:
        raise InputError("degree='auto' needs rows with weight on both sides of some fold.")
    peaks = np.array([side.columns[PEAK, counts[-1] :] for pair in pairs for side in pair])
    errors, unit = [], safe_unit(peaks)
    for pair in pairs:
        fits = nested_fits(equations_of(basis, pair[0], rounding), counts, rows.n_jobs)
        errors.append([mean_squared_errors(fits, side, unit) for side in pair])
    train, validation = table = np.transpose(errors, (1, 2, 0))
    floor = np.square(4 * np.finfo(float).eps * peaks.max() / unit) + 1e-20 * train[0].mean()
    best = simplest_of_the_best(validation, floor)
    if whole is not None:
        whole = whole.of_columns(np.r_[: counts[best], counts[-1] : len(whole.scale)])
    with np.errstate(over="ignore"):
        return Contest(degrees, table * unit * unit, degrees[best], whole)


def _degrees_to_try(inputs: int, training_rows: int, max_degree: int) -> list[int]:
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
    residuals = np.concatenate(np.concatenate([fits.pairs, targets], axis=2))
    errors = moments.mean_squares(Extended(residuals))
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
