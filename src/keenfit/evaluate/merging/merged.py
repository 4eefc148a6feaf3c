"""The scores of answers that are Dask arrays, from one pass that brings back only sums."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from keenfit.compute.rows.blocks import Block, Mergeable
from keenfit.errors import InputError
from keenfit.evaluate.inputs import BLOCK_ROWS, as_weights, require_weight
from keenfit.evaluate.metrics.classification import accuracy_score
from keenfit.evaluate.metrics.regression import Squares, r2_of
from keenfit.evaluate.metrics.sums import Total
lazy from keenfit.compute.dask.keeping import dask_parts


def merged_r2(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    errors, spread, rows = _merged(Squares.of, y_pred, y_true, sample_weight)
    return r2_of(_weighty(errors).sum, spread.squares, rows)


def merged_accuracy(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """With several outputs, a row is right if all of them are."""
    return float(_weighty(_merged(_hits, y_pred, y_true, sample_weight)).mean)


def merged_total(values: Any, sample_weight: Any = None) -> Total:
    """Of a number that each row has."""
    return _weighty(_merged(_total, values, None, sample_weight))


def _merged[Summary: Mergeable](
    summarise: Callable[[Block], Summary], answers: Any, y: Any, weights: Any
) -> Summary:
    parts = dask_parts(answers if answers.ndim == 2 else answers[:, None], y, weights, keep=False)
    return parts.map_merge(partial(_weighed, summarise), BLOCK_ROWS)


def _weighed[Summary: Mergeable](summarise: Callable[[Block], Summary], block: Block) -> Summary:
    return summarise(block._replace(weights=as_weights(block.weights, len(block.X), some=False)))


def _weighty(total: Total) -> Total:
    require_weight(total.weight)
    return total


def _total(block: Block) -> Total:
    return Total.of(block.X[:, 0], block.weights)


def _hits(block: Block) -> Total:
    predicted, y, weights = block
    if y.size != predicted.size:
        raise InputError(f"y must have {predicted.shape[1]} label(s) for each row.")
    if predicted.shape[1] > 1:
        return Total.of(np.equal(predicted, y).all(axis=1), weights)
    weight = len(y) if weights is None else weights.sum()
    return Total(weight and weight * accuracy_score(y, predicted, sample_weight=weights), weight)
