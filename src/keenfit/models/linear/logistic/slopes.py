"""Cross-entropy of a batch of scores: one score a row is binary, and more are multinomial."""

import numpy as np

from keenfit.compute.jit import jit
from keenfit.optimize.losses import binary_cross_entropy, categorical_cross_entropy, softmax


@jit
def to_slopes(
    scores: np.ndarray, labels: np.ndarray, weights: np.ndarray, totals: np.ndarray
) -> float:
    """The weighted loss. Replaces scores (n, k) by weighted slopes, and adds those to `totals`."""
    if scores.shape[1] > 1:
        loss = categorical_cross_entropy(scores, labels, weights)
        for i in range(len(scores)):
            for k in range(scores.shape[1]):
                totals[k] += scores[i, k]
        return loss
    flat, losses = scores.reshape(scores.size), np.empty(len(scores))
    for i in range(len(flat)):  # kept apart from the sums, so that it runs in vectors
        value, slope, _ = binary_cross_entropy(flat[i], np.float64(labels[i]))
        losses[i], flat[i] = weights[i] * value, weights[i] * slope
    loss, total = 0.0, 0.0
    for i in range(len(flat)):
        loss, total = loss + losses[i], total + flat[i]
    totals[0] += total
    return loss


def as_odds(scores: np.ndarray) -> np.ndarray:
    """Scores (n, k) replaced by each class's probability or, if binary, by p (1 - p)."""
    if scores.shape[1] == 1:
        _to_variances(scores.ravel())
    else:
        softmax(scores)
    return scores


def bends_of(odds: np.ndarray) -> np.ndarray:
    """The second derivative of a row's loss by each of its scores."""
    return odds if odds.shape[1] == 1 else odds * (1 - odds)


def bend_of_rows(odds: np.ndarray) -> np.ndarray:
    """Those summed over the scores."""
    return odds[:, 0] if odds.shape[1] == 1 else np.einsum("ik,ik->i", odds, 1 - odds)


@jit
def _to_variances(scores: np.ndarray) -> None:
    for i in range(len(scores)):
        scores[i] = binary_cross_entropy(scores[i], 0.0)[2]
