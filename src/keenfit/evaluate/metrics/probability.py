"""Metrics for predicted probabilities."""

from typing import Any

import numpy as np

from keenfit.compute.parameters import check_option
from keenfit.compute.rows.blocks import Block
from keenfit.errors import InputError, warn
from keenfit.evaluate.inputs import as_array, as_column, as_numbers, as_weights, check_rows
from keenfit.evaluate.labels import as_labels, encode, find, positive_index
from keenfit.evaluate.metrics.sums import Total, total


def log_loss(
    y_true: Any,
    y_proba: Any = None,
    *,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
    y_pred: Any = None,
) -> float:
    """The mean of -log(the probability given to the true class), or the sum if not `normalize`.

    `y_proba` (also called `y_pred`) has a column for each class in sorted order, or with two
    classes only the second one's. `labels` lists the classes if `y_true` lacks some.

    >>> round(log_loss(["ham", "spam"], [[0.5, 0.5], [0.5, 0.5]]), 4)
    0.6931
    """
    losses = log_losses(y_true, y_pred if y_proba is None else y_proba, labels)
    summed = Total.of(losses, as_weights(sample_weight, len(losses)))
    return float(summed.mean if normalize else summed.sum)


def brier_score_loss(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The mean squared error of probabilities, summed over the classes and halved if there are two.

    One column holds the probabilities of `pos_label`.

    >>> brier_score_loss([0, 1], [0.5, 1.0])
    0.125
    """
    check_option("scale_by_half", scale_by_half, ("auto", True, False))
    chances = as_probabilities(y_proba, "y_proba")
    if chances.size == len(chances):
        chances, width, true = chances.reshape(-1), 2, is_positive(y_true, pos_label)
    else:
        width, true = chances.shape[1], class_columns(y_true, labels, chances.shape[1])[1]
    check_rows(len(true), chances, "y_proba")
    block = Block(chances, true, as_weights(sample_weight, len(true)))
    halved = width == 2 if scale_by_half == "auto" else scale_by_half
    return float(total(_brier_losses, block).mean / (2 if halved else 1))


def _brier_losses(block: Block) -> np.ndarray:
    if block.X.ndim == 1:
        return 2 * np.square(block.X - block.y)
    misses = block.X.copy()
    misses[np.arange(len(misses)), block.y] -= 1
    return np.einsum("ij,ij->i", misses, misses)


def log_losses(y_true: Any, y_proba: Any, labels: Any = None) -> np.ndarray:
    """Each row's loss. It is finite, as probabilities are kept one rounding error from 0 and 1."""
    given = as_array(y_proba, "y_proba")
    eps = float(np.finfo(given.dtype if given.dtype in (np.float16, np.float32) else float).eps)
    chances = as_probabilities(given, "y_proba").reshape(len(given), -1)
    _, columns = class_columns(y_true, labels, max(2, chances.shape[1]))
    check_rows(len(columns), chances, "y_proba")
    if chances.shape[1] == 1:
        right = np.where(columns == 1, chances[:, 0], 1 - chances[:, 0])
    else:
        right = chances[np.arange(len(chances)), columns]
        gaps = np.abs(np.einsum("ij->i", chances) - 1)
        if gaps.max() > max(eps**0.5, 1e-6):
            warn(f"Row {gaps.argmax()} of y_proba does not sum to 1. Pass probabilities.")
    return -np.log(right.clip(eps, 1 - eps))


def class_columns(y_true: Any, labels: Any, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The class of each column of scores, and the column of each row's true class."""
    true = as_array(y_true, "y_true")
    if true.shape[1:] == (n_columns,) and np.isin(true, (0, 1)).all() and (true.sum(1) == 1).all():
        return np.arange(n_columns), true.argmax(axis=1)  # one-hot rows
    classes, columns = encode(as_column(true, "y_true"), "y_true")
    if labels is not None:
        given = as_labels(labels)
        ordered = np.sort(given)
        if (given != ordered).any():
            warn(f"labels is not sorted. The columns are taken to be {ordered.tolist()}.")
        places = find(classes, ordered)
        if places.min() < 0:
            raise InputError(f"y_true holds {classes[places < 0].tolist()}. Add that to labels.")
        if len(ordered) > len(classes):
            classes, columns = ordered, places.take(columns)
    if len(classes) != n_columns:
        raise InputError(
            f"The scores are for {n_columns} classes, but {len(classes)} are known. "
            "Give a column for each class, and list the classes in labels."
        )
    return classes, columns


def as_probabilities(values: Any, name: str) -> np.ndarray:
    chances = as_numbers(values, name, finite=False)
    if not 0 <= chances.min() <= chances.max() <= 1:
        as_numbers(chances, name)
        row = np.argwhere((chances < 0) | (chances > 1))[0, 0]
        raise InputError(f"Row {row} of {name} is outside 0 to 1. Pass probabilities.")
    return chances


def is_positive(y_true: Any, pos_label: Any) -> np.ndarray:
    classes, codes = encode(as_column(y_true, "y_true"), "y_true")
    return codes == positive_index(classes, pos_label)
