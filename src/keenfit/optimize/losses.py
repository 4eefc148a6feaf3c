"""The losses, each written once, as a function of the raw score.

A loss of one score gives (value, slope), where the slope is its derivative by the score.
`differentiate` applies any of them to a batch. Arrays are C-contiguous, float32 or float64.
"""

from typing import NamedTuple

import numpy as np

from keenfit.compute.jit import jit, jit_part
from keenfit.optimize.elementary import exp, log1p

SQUARED, ABSOLUTE, HUBER, BINARY, CATEGORICAL = range(5)


class Loss(NamedTuple):
    """Kernels branch on `kind` as they run, so one compilation serves every loss."""

    kind: int
    epsilon: float = 0.0  # where Huber's loss turns from squared to absolute


@jit_part
def squared(score: float, target: float) -> tuple[float, float]:
    """r² / 2, where r = score - target."""
    residual = score - target
    return 0.5 * residual * residual, residual


@jit_part
def absolute(score: float, target: float) -> tuple[float, float]:
    """|r|, with a slope of 0 at r = 0."""
    residual = score - target
    return abs(residual), np.sign(residual)


@jit_part
def huber(score: float, target: float, epsilon: float) -> tuple[float, float]:
    """r² / 2 up to |r| = epsilon, and epsilon (|r| - epsilon / 2) beyond."""
    residual = score - target
    slope = min(max(residual, -epsilon), epsilon)
    return slope * (residual - 0.5 * slope), slope


@jit_part
def binary_cross_entropy(score: float, target: float) -> tuple[float, float, float]:
    """log(1 + e**score) - target * score, its slope p - target, and its curvature p (1 - p).

    Here p = 1 / (1 + e**-score). All three are found from the less likely class, so they keep
    their digits at any score.
    """
    odds = exp(-abs(score))
    unlikely = odds / (1.0 + odds)
    miss = (1.0 if score > 0 else 0.0) - target
    slope = miss - (unlikely if score > 0 else -unlikely)
    return log1p(odds) + miss * score, slope, unlikely * (1.0 - unlikely)


@jit_part
def _lower_to_zero(scores: np.ndarray) -> None:
    """Subtract each row's largest score, which changes no probability and prevents overflow."""
    for i in range(len(scores)):
        largest = scores[i, 0]
        for k in range(1, scores.shape[1]):
            largest = max(largest, scores[i, k])
        for k in range(scores.shape[1]):
            scores[i, k] -= largest


@jit_part
def _exponentiate(scores: np.ndarray) -> None:
    flat = scores.reshape(scores.size)
    for i in range(len(flat)):
        flat[i] = exp(np.float64(flat[i]))


@jit
def softmax(scores: np.ndarray) -> None:
    """Replace scores (n, classes) by probabilities."""
    _lower_to_zero(scores)
    _exponentiate(scores)
    for i in range(len(scores)):
        total = 0.0
        for k in range(scores.shape[1]):
            total += scores[i, k]
        for k in range(scores.shape[1]):
            scores[i, k] /= total


@jit
def categorical_cross_entropy(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    """The sum of weight * (log(sum(e**scores)) - scores[label]) over the rows.

    Replaces scores (n, classes) by the slopes, weight * (p - onehot(label)), where p is their
    softmax. A row's curvature is weight * (diag(p) - p p').
    """
    _lower_to_zero(scores)
    value = 0.0
    for i in range(len(scores)):
        value -= weights[i] * scores[i, int(labels[i])]
    _exponentiate(scores)
    excess = 0.0  # rows of one weight share a logarithm: this is the product of their sums, less 1
    for i in range(len(scores)):
        label = int(labels[i])
        own, others = np.float64(scores[i, label]), 0.0
        for k in range(scores.shape[1]):
            others += 0.0 if k == label else scores[i, k]
        excess += (1.0 + excess) * (others + (own - 1.0))
        if i + 1 == len(scores) or weights[i + 1] != weights[i] or excess > 1e200:
            value, excess = value + weights[i] * np.log1p(excess), 0.0
        share = weights[i] / (own + others)
        for k in range(scores.shape[1]):
            scores[i, k] *= share
        scores[i, label] = -others * share
    return value


@jit_part
def value_and_slope(loss: Loss, score: float, target: float) -> tuple[float, float]:
    """Any loss of one score."""
    if loss.kind == SQUARED:
        return squared(score, target)
    if loss.kind == ABSOLUTE:
        return absolute(score, target)
    if loss.kind == HUBER:
        return huber(score, target, loss.epsilon)
    value, slope, _ = binary_cross_entropy(score, target)
    return value, slope


@jit
def differentiate(
    loss: Loss, scores: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> float:
    """The weighted sum of a batch's losses. Replaces scores (n, outputs) by weight * slope.

    Targets have the scores' shape, except that the categorical loss takes class numbers, (n, 1).
    """
    if loss.kind == CATEGORICAL:
        return categorical_cross_entropy(scores, targets.reshape(targets.size), weights)
    total = 0.0
    for i in range(len(scores)):
        for k in range(scores.shape[1]):
            value, slope = value_and_slope(loss, scores[i, k], targets[i, k])
            total += weights[i] * value
            scores[i, k] = weights[i] * slope
    return total
