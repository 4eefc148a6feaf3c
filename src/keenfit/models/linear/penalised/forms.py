"""Which form suits the data; and cross-validation's folds, in that form."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csc_array, csr_array, issparse

from keenfit.compute.blocks import ArrayBlocks, Block
from keenfit.compute.exact.moments import Moments
from keenfit.compute.progress import progress
from keenfit.compute.threads import ordered_map, spans
from keenfit.errors import InputError
from keenfit.evaluate.folds import Fold
from keenfit.models.linear.base import shifted_product
from keenfit.models.linear.least_squares.normal_equations import MOST_COLUMNS
from keenfit.models.linear.least_squares.passes import moments_by_fold
from keenfit.models.linear.penalised.quick_moments import quick_moments
from keenfit.models.linear.penalised.scaling import Scaling, Setting
from keenfit.models.linear.penalised.tall import Tall
from keenfit.models.linear.penalised.wide import NotFinite, Wide

Problem = Tall | Wide
Result = TypeVar("Result")

_FEW_COLUMNS = 1000
_FOLD_BYTES = 2**29  # of moments held at once; beyond it each fold makes its own pass
_WORTH_THREADS = 32  # columns


def is_tall(X: Any, all_columns: bool) -> bool:
    """Whether to fit from moments. A solver that can skip columns gains less from them."""
    n, p = X.shape
    worth = not issparse(X) and p <= MOST_COLUMNS and (all_columns or n >= 50 * p)
    return n > p + 1 and (p <= _FEW_COLUMNS or worth)


def _arranged(data: Block, tall: bool) -> Block:
    if issparse(data.X):
        return data._replace(X=(csr_array if tall else csc_array)(data.X, dtype=np.float64))
    return data if tall else data._replace(X=data.X.astype(np.float64, copy=False))


def _checked(moments: Moments) -> Moments:
    if not moments.is_finite:
        raise NotFinite
    return moments


def make_problem(data: Block, setting: Setting, tall: bool) -> Problem:
    blocks = ArrayBlocks(_arranged(data, tall), setting.n_jobs)
    if not tall:
        return Wide(blocks.whole, setting)
    return Tall(blocks, _checked(quick_moments(blocks)), setting)


def predictions(scaling: Scaling, X: Any, coefs: np.ndarray) -> np.ndarray:
    """For coefficients (levels, outputs, features), shape (rows, levels, outputs)."""
    coef, centre, level = scaling.line(coefs)
    far = np.abs(centre) > 4 * scaling.x_lengths
    flat = shifted_product(X, centre * far if far.any() else None, coef.reshape(-1, len(far)), 1)
    return flat.reshape(-1, *level.shape) + (level - coef @ (centre * ~far))


class Split(NamedTuple):
    """One fold: the problem of its training rows, and the rows that it holds out."""

    problem: Problem
    held: ArrayBlocks
    moments: Moments | None  # of those rows

    def residuals(self, coefs: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The numbers of some held rows at a time, and their residuals (rows, levels, outputs)."""
        rows = np.asarray(self.held.chosen)
        for span in spans(len(rows), 2048):
            X, Y, _ = self.held.block(span)
            yield rows[span], Y[:, None] - predictions(self.problem.scaling, X, coefs)

    def errors(self, coefs: np.ndarray) -> np.ndarray:
        """Weighted mean squared errors (levels, outputs), from the moments unless they cancel."""
        scaling, p = self.problem.scaling, coefs.shape[-1]
        if self.moments and isinstance(self.problem, Tall):
            products, flat = self.problem.products(self.moments), coefs.reshape(-1, p)
            pulls = (flat @ products[:p, :p]).reshape(coefs.shape) - 2 * products[p:, :p]
            errors = products.diagonal()[p:] + (pulls * coefs).sum(axis=-1)
            sizes = np.sqrt(products.diagonal())
            if (errors >= 1e-8 * (coefs**2 @ sizes[:p] ** 2 + sizes[p:] ** 2)).all():
                return errors * scaling.y_lengths**2
        sums, weight, given = np.zeros(coefs.shape[:2]), 0.0, self.held.whole.weights
        for rows, residuals in self.residuals(coefs):
            weights = np.ones(len(rows)) if given is None else given[rows]
            sums += np.tensordot(weights, residuals**2, 1)
            weight += weights.sum()
        return sums / weight


class Splits:
    """The problem of all rows, and those of the folds. Tall data is passed over once."""

    def __init__(self, data: Block, folds: list[Fold], setting: Setting, tall: bool) -> None:
        for number, (train, _) in enumerate(folds):
            if data.weights is not None and not data.weights[train].any():
                raise InputError(f"Every training row of fold {number} has weight 0. Change cv.")
        self._blocks = blocks = ArrayBlocks(_arranged(data, tall), setting.n_jobs)
        self._folds, self._setting, self._moments = folds, setting, []
        if tall and 64 * len(folds) * (blocks.n_columns + data.y.shape[1]) ** 2 <= _FOLD_BYTES:
            self._moments = moments_by_fold(blocks, folds, quick_moments)
        self.whole: Problem
        if self._moments and (np.bincount(np.concatenate(folds[0]), None, len(data.y)) == 1).all():
            self.whole = Tall(blocks, _checked(Moments.merge(*self._moments[0])), setting)
        else:
            self.whole = make_problem(blocks.whole, setting, tall)

    def map(self, function: Callable[[Split], Result]) -> list[Result]:
        """The result for each fold, worked out on threads."""
        with progress("Cross-validating", len(self._folds)) as advance:

            def run(number: int) -> Result:
                result = function(self._split(number))
                advance(1)
                return result

            n_jobs = self._setting.n_jobs if self._blocks.n_columns >= _WORTH_THREADS else 1
            return list(ordered_map(run, range(len(self._folds)), n_jobs))

    def _split(self, number: int) -> Split:
        train, validation = (replace(self._blocks, chosen=rows) for rows in self._folds[number])
        if isinstance(self.whole, Tall):
            trained, held = self._moments[number] if self._moments else (quick_moments(train), None)
            return Split(Tall(train, trained, self._setting), validation, held)
        data = self._blocks.whole
        counts = np.bincount(self._folds[number][0], minlength=len(data.y)).astype(float)
        weights = counts if data.weights is None else counts * data.weights
        return Split(Wide(data._replace(weights=weights), self._setting), validation, None)
