"""Metrics for predicted numbers."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from keenfit.compute.parameters import check_option
from keenfit.compute.rows.blocks import Block
from keenfit.errors import InputError, warn
from keenfit.evaluate.inputs import as_array, as_numbers, as_weights, summarise
from keenfit.evaluate.metrics.sums import Spread, Total, gaps


def mean_squared_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The mean of the squared errors.

    >>> mean_squared_error([1, 2], [2, 5])
    5.0
    """
    errors = _total(squared_errors, _pair(y_true, y_pred, sample_weight))
    return _over_outputs(errors.mean, multioutput)


def root_mean_squared_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The root of the mean squared error, which is in the target's units.

    >>> root_mean_squared_error([0, 0], [1, 7])
    5.0
    """
    block, unit = _pair(y_true, y_pred, sample_weight), 1.0
    if not _are_ordinary(squares := _total(squared_errors, block).mean):
        block, unit = in_safe_units(block)
        squares = _total(squared_errors, block).mean
    return _over_outputs(np.sqrt(squares) * unit, multioutput)


def mean_absolute_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The mean size of the errors.

    >>> mean_absolute_error([1, 2], [2, 5])
    2.0
    """
    errors = _total(absolute_errors, _pair(y_true, y_pred, sample_weight))
    return _over_outputs(errors.mean, multioutput)


def r2_score(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    multioutput: Any = "uniform_average",
    force_finite: bool = False,
) -> Any:
    """The share of the target's variance that the predictions explain.

    A constant target has none to explain, so its score is NaN. With `force_finite` it is 1 for
    perfect predictions and otherwise 0.

    >>> r2_score([1, 2, 3], [1, 2, 4])
    0.5
    """
    block = _pair(y_true, y_pred, sample_weight)
    with np.errstate(over="ignore", invalid="ignore"):
        errors, spread, rows = summarise(Squares.of, block)
        is_done = _are_ordinary(np.append(errors.mean, spread.squares / spread.weight))
    if not is_done:
        errors, spread, rows = summarise(Squares.of, in_safe_units(block)[0])
    return r2_of(errors.sum, spread.squares, rows, multioutput, force_finite)


class Squares(NamedTuple):
    """What R² needs of some rows."""

    errors: Total
    spread: Spread
    rows: int

    @classmethod
    def of(cls, block: Block) -> Squares:
        block = _pair(block.y, block.X, None)._replace(weights=block.weights)
        with np.errstate(over="ignore", invalid="ignore"):
            return cls(_checked_total(squared_errors, block), Spread.of(block), len(block.y))

    def merge(self, later: Squares) -> Squares:
        errors, spread = self.errors.merge(later.errors), self.spread.merge(later.spread)
        return Squares(errors, spread, self.rows + later.rows)


def r2_of(
    errors: np.ndarray,
    spread: np.ndarray,
    rows: int,
    multioutput: Any = "uniform_average",
    force_finite: bool = False,
) -> Any:
    """From each output's sum of squared errors, and its sum of squares about the mean."""
    constant = spread == 0
    scores = 1 - errors / np.where(constant, np.nan, spread)
    if isinstance(multioutput, str) and multioutput == "variance_weighted":
        multioutput = "uniform_average" if constant.all() else spread
    if force_finite and rows > 1:
        scores[constant] = errors[constant] == 0
    score = _over_outputs(scores, multioutput)
    if constant.any() and np.isnan(score).any():
        where = f" in column {constant.argmax()}" if len(constant) > 1 else ""
        why = "there is only one row" if rows == 1 else f"y_true is constant{where}"
        warn(f"R² is undefined, as {why}: there is no variance to explain. Use RMSE or MAE.")
    return score


def number_block(y_true: Any, y_pred: Any, sample_weight: Any) -> Block:
    """Predictions as `X` beside the targets as `y`, both of shape (rows, outputs)."""
    true, predicted = as_numbers(y_true, "y_true"), as_numbers(y_pred, "y_pred")
    X, y = predicted.reshape(len(predicted), -1), true.reshape(len(true), -1)
    if X.shape != y.shape:
        raise InputError(
            f"y_true has shape {true.shape}, but y_pred has shape {predicted.shape}. "
            "Give one prediction for each target."
        )
    return Block(X, y, as_weights(sample_weight, len(y)))


def _pair(y_true: Any, y_pred: Any, sample_weight: Any) -> Block:
    """As `number_block`, but arrays of floats are left as they are, for `_checked_total`."""
    true, predicted = as_array(y_true, "y_true"), as_array(y_pred, "y_pred")
    are_floats = true.dtype.kind == predicted.dtype.kind == "f"
    if not (are_floats and true.shape == predicted.shape and true.ndim <= 2):
        return number_block(true, predicted, sample_weight)
    rows = len(true)
    return Block(
        predicted.reshape(rows, -1), true.reshape(rows, -1), as_weights(sample_weight, rows)
    )


def _checked_total(errors: Callable[[Block], np.ndarray], block: Block) -> Total:
    with np.errstate(over="ignore", invalid="ignore"):
        summed = Total.of(errors(block), block.weights)
    if not np.isfinite(summed.sum).all():
        number_block(block.y, block.X, None)  # names the row that is not finite, if one is not
    return summed


def _total(errors: Callable[[Block], np.ndarray], whole: Block) -> Total:
    return summarise(partial(_checked_total, errors), whole)


def squared_errors(block: Block) -> np.ndarray:
    errors = gaps(block.y, block.X)
    return np.square(errors, out=errors)


def absolute_errors(block: Block) -> np.ndarray:
    errors = gaps(block.y, block.X)
    return np.abs(errors, out=errors)


def _are_ordinary(mean_squares: np.ndarray) -> bool:
    """Whether nothing that matters to them can have overflowed or vanished."""
    return bool(1e-100 < mean_squares.min() <= mean_squares.max() < 1e100)


def in_safe_units(block: Block) -> tuple[Block, float]:
    """The block in a unit whose squares neither overflow nor vanish, and that unit."""
    if (unit := safe_unit(block.y)) == 1:
        return block, unit
    return Block(block.X / np.float64(unit), block.y / np.float64(unit), block.weights), unit


def safe_unit(y: np.ndarray) -> float:
    """A power of two, mostly 1, in which even squared errors of y can be squared."""
    size = float(max(y.max(), -y.min()))
    is_extreme = 0 < size <= 1e-40 or 1e40 <= size < np.inf
    return 2.0 ** max(int(np.log2(size) - 1), -1000) if is_extreme else 1.0


def _over_outputs(scores: np.ndarray, multioutput: Any) -> Any:
    if isinstance(multioutput, str):
        check_option("multioutput", multioutput, ("raw_values", "uniform_average"))
        return scores if multioutput == "raw_values" else float(scores.sum() / len(scores))
    weights = as_numbers(multioutput, "multioutput")
    if weights.shape != scores.shape or weights.min() < 0 or weights.max() == 0:
        raise InputError(f"multioutput must give a weight to each of the {len(scores)} outputs.")
    return float(np.average(scores[weights > 0], weights=weights[weights > 0]))
