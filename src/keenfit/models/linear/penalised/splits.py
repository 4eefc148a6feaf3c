"""Cross-validation's folds, in the form that suits the data."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from keenfit.compute.exact.extended import Extended
from keenfit.compute.exact.moments import Moments
from keenfit.compute.progress import progress
from keenfit.compute.rows.blocks import ArrayBlocks
from keenfit.compute.threads import ordered_map, spans
from keenfit.errors import InputError
from keenfit.evaluate.splitting.folds import Fold
from keenfit.models.linear.least_squares.passes import FoldMoments, moments_by_fold
from keenfit.models.linear.least_squares.quick_moments import quick_moments
from keenfit.models.linear.least_squares.rows import ArrayRows, PartRows, Rows
from keenfit.models.linear.penalised.forms import (
    Problem,
    arranged,
    make_problem,
    predictions,
    tall_problem,
)
from keenfit.models.linear.penalised.scaling import Setting
from keenfit.models.linear.penalised.tall import Tall
from keenfit.models.linear.penalised.wide import Wide
from keenfit.models.part_folds import PartFolds

_FOLD_BYTES = 2**29  # of moments held at once; beyond it each fold makes its own pass
_WORTH_THREADS = 32  # columns


class Split(NamedTuple):
    """One fold: the problem of its training rows, and the rows that it holds out."""

    problem: Problem
    held: ArrayBlocks | None  # if they are in memory
    moments: Moments | None  # of those rows: exact, if they are not

    def residuals(self, coefs: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The numbers of some held rows at a time, and their residuals (rows, levels, outputs)."""
        assert self.held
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
        if self.held is None:
            return self._exact_errors(coefs)
        sums, weight, given = np.zeros(coefs.shape[:2]), 0.0, self.held.whole.weights
        for rows, residuals in self.residuals(coefs):
            weights = np.ones(len(rows)) if given is None else given[rows]
            sums += np.tensordot(weights, residuals**2, 1)
            weight += weights.sum()
        return sums / weight

    def _exact_errors(self, coefs: np.ndarray) -> np.ndarray:
        assert self.moments
        (levels, outputs, _), scaling = coefs.shape, self.problem.scaling
        targets = np.broadcast_to(-np.eye(outputs), (levels, outputs, outputs))
        slopes = np.concatenate(np.concatenate([scaling.to_user(coefs), targets], axis=2))
        at_mean = Extended.of(slopes) @ (Extended.of(scaling.centre) + scaling.remainder)[:, None]
        residuals = Extended(np.hstack([-at_mean.pairs, slopes]))
        return self.moments.mean_squares(residuals).reshape(levels, outputs)

    def variances(self) -> np.ndarray:
        """Of the held rows' targets."""
        if self.moments:
            return target_variances(self.moments, len(self.problem.scaling.factors))
        assert self.held
        (_, Y, weights), rows = self.held.whole, self.held.chosen
        weights = None if weights is None else weights[rows]
        shifted = Y[rows] - Y[rows][0 if weights is None else weights.argmax()]
        return np.average((shifted - np.average(shifted, 0, weights)) ** 2, 0, weights)


def target_variances(moments: Moments, inputs: int) -> np.ndarray:
    squares, scale = moments.scatter.pairs.diagonal().real[inputs:], moments.scale[inputs:]
    return np.maximum(squares, 0) / moments.weight.real / scale / scale


def require_two_rows(count: float) -> None:
    if count < 2:
        raise InputError("Cross-validation needs two rows or more with weight, not 1 sample.")


class Splits:
    """The problem of all rows, and those of the folds. Tall data is passed over once."""

    def __init__(
        self, rows: Rows, folds: list[Fold] | PartFolds, setting: Setting, tall: bool
    ) -> None:
        self._moments: FoldMoments | None = None
        if isinstance(rows, PartRows):
            self._moments = moments_by_fold(rows, folds)
            weighted = [[side.rows > 0 for side in sides] for sides in self._moments[:2]]
        else:
            assert isinstance(folds, list)
            rows, (_, Y, weights) = arranged(rows, tall), rows.whole
            weighted = [
                [weights is None or bool(weights[fold[side]].any()) for fold in folds]
                for side in (0, 1)
            ]
            if tall and 64 * len(folds) * (rows.n_columns + Y.shape[1]) ** 2 <= _FOLD_BYTES:
                self._moments = moments_by_fold(rows, folds, quick_moments)
        self._rows, self._folds, self._setting, self._weighted = rows, folds, setting, weighted
        self._numbers = list(range(len(weighted[0])))
        self.whole: Problem
        if self._moments and self._moments.whole:
            self.whole = tall_problem(self._moments.whole, rows, setting)
        else:
            self.whole = make_problem(rows, setting, tall)

    @classmethod
    def scorable(cls, rows: Rows, cv: Any, groups: Any, setting: Setting, tall: bool) -> Self:
        """The folds of `cv`, but for any whose validation rows all have weight 0."""
        require_two_rows(rows.count)
        folds = rows.folds(min(5, rows.count) if cv is None else cv, groups)
        splits = cls(rows, folds, setting, tall)
        require_two_rows(splits.whole.count)
        splits._numbers = np.flatnonzero(splits._weighted[1]).tolist()
        if not splits._numbers:
            raise InputError("Every row that cv holds out has weight 0. Change cv.")
        return splits

    def map[Result](self, function: Callable[[Split], Result]) -> list[Result]:
        """The result for each fold, worked out on threads."""
        for number in self._numbers:
            if not self._weighted[0][number]:
                raise InputError(f"Every training row of fold {number} has weight 0. Change cv.")
        with progress("Cross-validating", len(self._numbers)) as advance:

            def run(number: int) -> Result:
                result = function(self._split(number))
                advance(1)
                return result

            n_jobs = self._setting.n_jobs if self._rows.n_columns >= _WORTH_THREADS else 1
            return list(ordered_map(run, self._numbers, n_jobs))

    def _split(self, number: int) -> Split:
        rows, moments, setting = self._rows, self._moments, self._setting
        trained = moments.training[number] if moments else None
        held = moments.validation[number] if moments else None
        if not isinstance(rows, ArrayRows):
            assert trained
            return Split(tall_problem(trained, rows, setting), None, held)
        assert isinstance(self._folds, list)
        train, validation = (replace(rows, chosen=chosen) for chosen in self._folds[number])
        if isinstance(self.whole, Tall):
            problem = tall_problem(trained or quick_moments(train), train, setting)
            return Split(problem, validation, held)
        data = rows.whole
        counts = np.bincount(self._folds[number][0], minlength=len(data.y)).astype(float)
        weights = counts if data.weights is None else counts * data.weights
        return Split(Wide(data._replace(weights=weights), setting), validation, None)
