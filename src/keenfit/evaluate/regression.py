"""Metrics for predicted numbers."""

from typing import Any

import numpy as np

from keenfit.compute.blocks import Block
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_numbers, as_weights, check_option, summarise, warn
from keenfit.evaluate.sums import Spread, total


def mean_squared_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The mean of the squared errors.

    >>> mean_squared_error([1, 2], [2, 5])
    5.0
    """
    errors = total(squared_errors, number_block(y_true, y_pred, sample_weight))
    return _over_outputs(errors.mean, multioutput)


def root_mean_squared_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The root of the mean squared error, which is in the target's units.

    >>> root_mean_squared_error([0, 0], [1, 7])
    5.0
    """
    block, unit = in_safe_units(number_block(y_true, y_pred, sample_weight))
    return _over_outputs(np.sqrt(total(squared_errors, block).mean) * unit, multioutput)


def mean_absolute_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The mean size of the errors.

    >>> mean_absolute_error([1, 2], [2, 5])
    2.0
    """
    errors = total(absolute_errors, number_block(y_true, y_pred, sample_weight))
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
    block, _ = in_safe_units(number_block(y_true, y_pred, sample_weight))
    errors, spread = total(squared_errors, block).sum, summarise(Spread.of, block).squares
    return r2_of(errors, spread, len(block.y), multioutput, force_finite)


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


def squared_errors(block: Block) -> np.ndarray:
    return np.square(block.y - block.X)


def absolute_errors(block: Block) -> np.ndarray:
    return np.abs(block.y - block.X)


def in_safe_units(block: Block) -> tuple[Block, float]:
    """The block in a unit whose squares neither overflow nor vanish, and that unit."""
    if (unit := safe_unit(block.y)) == 1:
        return block, unit
    return Block(block.X / unit, block.y / unit, block.weights), unit


def safe_unit(y: np.ndarray) -> float:
    """A power of two, mostly 1, in which even squared errors of y can be squared."""
    size = max(y.max(), -y.min())
    return 1.0 if size == 0 or 1e-40 < size < 1e40 else 2.0 ** max(int(np.log2(size) - 1), -1000)


def _over_outputs(scores: np.ndarray, multioutput: Any) -> Any:
    if isinstance(multioutput, str):
        check_option("multioutput", multioutput, ("raw_values", "uniform_average"))
        return scores if multioutput == "raw_values" else float(scores.sum() / len(scores))
    weights = as_numbers(multioutput, "multioutput")
    if weights.shape != scores.shape or weights.min() < 0 or weights.max() == 0:
        raise InputError(f"multioutput must give a weight to each of the {len(scores)} outputs.")
    return float(np.average(scores[weights > 0], weights=weights[weights > 0]))
