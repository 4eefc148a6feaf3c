"""Kernels that take steps. A `run_` kernel takes one for each rate, and sums rows x cost."""

from typing import NamedTuple

import numpy as np

from keenfit.compute.jit import jit, jit_part
from keenfit.compute.vector import LANES, fma, load, splat, store, total
from keenfit.models.linear.descent.gradients import (
    AHEAD,
    Scaling,
    Scratch,
    add_gradient,
    fetch,
    standardised,
)
from keenfit.models.linear.descent.rows import Piece
from keenfit.optimize.losses import Loss, value_and_slope
from keenfit.optimize.penalties import Penalty, penalise, penalty_terms, shrink, soft_threshold
from keenfit.optimize.updates import Rule, update


class State(NamedTuple):
    """What a step reads and changes."""

    w: np.ndarray
    gradient: np.ndarray  # zero between steps
    memory: np.ndarray
    rule: Rule
    penalty: Penalty
    whitener: np.ndarray  # symmetric, (width, width), or empty
    spare: np.ndarray  # room for a whitened gradient


class Batching(NamedTuple):
    size: int
    mean_weight: float
    even: bool  # a short last batch takes a step as short, rather than a full and noisy one


@jit_part
def _add_whitened(whitener: np.ndarray, source: np.ndarray, target: np.ndarray) -> None:
    """target += source @ whitener, for each output. Clears the source."""
    width = len(whitener)
    for start in range(0, len(source), width):
        for i in range(width):
            factor, source[start + i] = splat(source[start + i]), 0.0
            for j in range(0, width, LANES):
                sums = fma(factor, load(whitener, i * width + j), load(target, start + j))
                store(target, start + j, sums)


@jit
def take_step(state: State, rate: float, step: int) -> float:
    """Step by the loss's gradient and by the penalty. Give the penalty before the step."""
    w, gradient, memory, rule, penalty, whitener, spare = state
    value = penalise(penalty, w, gradient)
    if len(whitener):  # the rule moves from zero, in coordinates that are not correlated
        spare[:] = 0.0
        _add_whitened(whitener, gradient, spare)
        update(rule, gradient, spare, memory, rate, step)
        _add_whitened(whitener, gradient, w)
    else:
        update(rule, w, gradient, memory, rate, step)
        if penalty.has_l1:
            shrink(penalty, w, gradient)
        gradient[:] = 0.0
    return value


@jit
def run_batches(
    piece: Piece,
    batching: Batching,
    scaling: Scaling,
    loss: Loss,
    state: State,
    scratch: Scratch,
    rates: np.ndarray,
    taken: int,
) -> float:
    cost = 0.0
    for step in range(len(rates)):
        start = step * batching.size
        stop = min(start + batching.size, len(piece.picks))
        divisor = batching.size if batching.even else stop - start
        share = 1 / (batching.mean_weight * divisor)
        cost += divisor * add_gradient(
            piece, start, stop, share, scaling, loss, state.w, state.gradient, scratch
        )
        cost += (stop - start) * take_step(state, rates[step], taken + step + 1)
    return cost


@jit
def run_rows(
    piece: Piece,
    mean_weight: float,
    scaling: Scaling,
    loss: Loss,
    state: State,
    z: np.ndarray,
    rates: np.ndarray,
) -> float:
    """`run_batches` for plain steps on single dense rows with one score, fused into two loops."""
    X, y, weights, picks = piece
    w, (l1, l2, has_l1, has_l2) = state.w, state.penalty
    cost, penalties = 0.0, splat(0.0)
    for step in range(len(picks)):
        fetch(piece, step + AHEAD)
        row, products = np.intp(picks[step]), splat(0.0)
        for j in range(0, len(w), LANES):
            inputs = standardised(X, row, j, scaling)
            store(z, j, inputs)
            products = fma(inputs, load(w, j), products)
        target = (y[row] - scaling.y_centre) * scaling.y_scale
        value, slope = value_and_slope(loss, total(products), target)
        weight = weights[row] / mean_weight if len(weights) else 1.0
        cost += weight * value
        rate, move = splat(rates[step]), splat(-rates[step] * weight * slope)
        for j in range(0, len(w), LANES):
            moved = fma(move, load(z, j), load(w, j))
            if has_l1 or has_l2:
                terms, pull = penalty_terms(load(l1, j), load(l2, j), load(w, j))
                penalties += terms
                moved = soft_threshold(moved - rate * pull, rate * load(l1, j))
            store(w, j, moved)
    return cost + total(penalties)
