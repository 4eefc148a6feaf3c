"""Kernels that take steps. `run_batches` takes one for each rate, and sums rows x cost."""

from typing import NamedTuple

import numpy as np

from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.vector import LANES, fma, load, splat, store
from keenfit.models.linear.descent.gradients import (
    Scaling,
    Scratch,
    add_gradient,
)
from keenfit.models.linear.descent.rows import Piece
from keenfit.optimize.losses import Loss
from keenfit.optimize.penalties import Penalty, penalise, shrink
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


@jit_leaf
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
    piece, scaling, state, scratch = borrowed((piece, scaling, state, scratch))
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
