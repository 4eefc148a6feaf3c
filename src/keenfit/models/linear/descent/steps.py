"""Kernels that take steps, by any rule and on batches of any size."""

from typing import NamedTuple

import numpy as np

from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import jit, jit_leaf, jit_part
from keenfit.compute.vector import LANES, fma, load, splat, store
from keenfit.models.linear.descent.gradients import Scaling, Scratch, add_gradient, bundled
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


class Stretch(NamedTuple):
    """Steps to take: one for each of the `rates`, on the piece's batches in turn."""

    piece: Piece
    batching: Batching
    scaling: Scaling
    loss: Loss
    scratch: Scratch
    rates: np.ndarray
    taken: int  # before these


@jit_leaf
def add_whitened(whitener: np.ndarray, source: np.ndarray, target: np.ndarray) -> None:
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
        add_whitened(whitener, gradient, spare)
        update(rule, gradient, spare, memory, rate, step)
        add_whitened(whitener, gradient, w)
    else:
        update(rule, w, gradient, memory, rate, step)
        if penalty.has_l1:
            shrink(penalty, w, gradient)
        gradient[:] = 0.0
    return value


@jit_part
def add_batch(stretch: Stretch, step: int, state: State) -> tuple[int, int, float]:
    """Add a batch's gradient to the state's. Give its start, its stop and its summed loss."""
    piece, batching, scaling, loss, scratch, _, _ = stretch
    start = step * batching.size
    stop = min(start + batching.size, len(piece.picks))
    divisor = batching.size if batching.even else stop - start
    share = 1 / (batching.mean_weight * divisor)
    bundle = bundled(piece, scaling, loss, scratch)
    mean = add_gradient(bundle, start, stop, share, state.w, state.gradient)
    return start, stop, divisor * mean


@jit
def run_batches(stretch: Stretch, state: State) -> float:
    """Take the steps. Give the sum over the batches of their rows times their cost."""
    stretch, state = borrowed((stretch, state))
    cost = 0.0
    for step, rate in enumerate(stretch.rates):
        start, stop, loss = add_batch(stretch, step, state)
        cost += loss + (stop - start) * take_step(state, rate, stretch.taken + step + 1)
    return cost
