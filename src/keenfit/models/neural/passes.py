"""Backpropagation. With A a level's values and D the loss's slopes before the activation:

    forward     A[l] = activation(A[l-1] W[l] + b[l])
    backward    D[l-1] = D[l] W[l]' * activation'(A[l-1])
    gradients   A[l-1]' D[l] for W[l], and the column sums of D[l] for b[l]

A few rows of a gradient are made and used at once, so no whole one is ever stored.
"""

from typing import Any, NamedTuple

import numpy as np

from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import jit, jit_part
from keenfit.compute.panels import Matrix, multiply, transpose
from keenfit.compute.vector import LANES, load, splat, store, total
from keenfit.models.neural.activations import activate, drop, through_slope
from keenfit.models.neural.network import Network
from keenfit.optimize.losses import Loss, differentiate
from keenfit.optimize.penalties import Penalty, penalise_evenly, shrink
from keenfit.optimize.updates import Rule, update

_STIR = 0x2545F4914F6CDD1D  # odd, so multiplying by it gives each step and level its own key


class Piece(NamedTuple):
    """The rows `picks` of scaled float32 arrays. Weights average 1 over all the examples."""

    X: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    picks: np.ndarray


class Method(NamedTuple):
    loss: Loss
    penalty: Penalty  # with strengths for one chunk of weights
    rule: Rule
    batch: int
    sparse: bool  # are most inputs zero?
    seed: int


@jit_part
def _matrix(flat: np.ndarray, start: int, level: Any) -> Matrix:
    return Matrix(flat[start:], level.stride, 1)


@jit_part
def _batch_of(flat: np.ndarray, level: Any, rows: int) -> np.ndarray:
    return flat[level.values : level.values + rows * level.stride]


@jit_part
def _copy(target: np.ndarray, source: np.ndarray, count: int) -> None:
    for j in range(count):
        target[j] = source[j]


@jit_part
def _forward(net: Network, method: Method, rows: int, key: int, training: bool) -> None:
    for at in range(1, len(net.levels)):
        before, level = net.levels[at - 1], net.levels[at]
        if training:
            drop(_batch_of(net.values, before, rows), before.kept, (key + at) * _STIR)
        multiply(
            _matrix(net.values, level.values, level),
            _matrix(net.values, before.values, before),
            _matrix(net.parameters, level.weights, level),
            net.parameters[level.biases :],
            (rows, before.units, level.units),
            net.places,
            method.sparse and at == 1,
        )
        activate(level.activation, _batch_of(net.values, level, rows))


@jit_part
def _loss(net: Network, loss: Loss, rows: int) -> float:
    """The batch's loss. Leaves its slopes at the last level."""
    last = net.levels[-1]
    for i in range(rows):
        _copy(net.scores[i], net.values[last.values + i * last.stride :], last.units)
    value = differentiate(loss, net.scores[:rows], net.targets[:rows], net.shares)
    for i in range(rows):
        _copy(net.slopes[last.values + i * last.stride :], net.scores[i], last.units)
    return value


@jit_part
def _pass_back(net: Network, method: Method, at: int, rows: int, key: int) -> None:
    before, level = net.levels[at - 1], net.levels[at]
    transposed = _matrix(net.transposed, 0, before)
    transpose(transposed, _matrix(net.parameters, level.weights, level), before.units, level.units)
    multiply(
        _matrix(net.slopes, before.values, before),
        _matrix(net.slopes, level.values, level),
        transposed,
        net.zeros,
        (rows, level.units, before.units),
        net.places,
        method.sparse and at == 1,
    )
    slopes = _batch_of(net.slopes, before, rows)
    drop(slopes, before.kept, (key + at) * _STIR)
    through_slope(before.activation, slopes, net.values[before.values :], before.kept)


@jit_part
def _learn(net: Network, method: Method, at: int, rows: int, rate: float, step: int) -> None:
    """Update the weights and biases that lead into a level. Adds to `net.penalties`."""
    before, level = net.levels[at - 1], net.levels[at]
    slopes = _matrix(net.slopes, level.values, level)
    l1, l2 = method.penalty.l1[0], method.penalty.l2[0]
    for first in range(0, before.units, level.chunk):
        count, start = min(level.chunk, before.units - first), level.weights + first * level.stride
        multiply(
            _matrix(net.gradient, 0, level),
            Matrix(net.values[before.values + first :], 1, before.stride),
            slopes,
            net.zeros,
            (count, rows, level.units),
            net.places,
            method.sparse and at == 1,
        )
        for i in range(count):  # the product leaves the padding as it found it
            net.gradient[i * level.stride + level.units : (i + 1) * level.stride] = 0
        w = net.parameters[start : start + count * level.stride]
        if l1 or l2:
            penalise_evenly(l1, l2, w, net.gradient, net.penalties)
        update(method.rule, w, net.gradient, _memory(net, start), rate, step)
        if method.penalty.has_l1:
            shrink(method.penalty, w, net.gradient)
    biases, sums = net.parameters[level.biases :][: level.units], net.gradient[: level.units]
    sums[:] = 0
    for i in range(rows):
        row = slopes.flat[i * level.stride :]
        for j in range(len(sums)):
            sums[j] += row[j]
    update(method.rule, biases, sums, _memory(net, level.biases), rate, step)


@jit_part
def _memory(net: Network, start: int) -> tuple[np.ndarray, np.ndarray]:
    return net.memory[0][start:], net.memory[1][start:]


@jit_part
def _emptied(values: np.ndarray) -> float:
    """Their sum. They are left at zero."""
    sums = splat(0.0)
    for j in range(0, len(values), LANES):
        sums += load(values, j)
        store(values, j, splat(0.0))
    return total(sums)


@jit
def run_batches(net: Network, method: Method, piece: Piece, rates: np.ndarray, taken: int) -> float:
    """Take a step on each batch of the piece, and give the sum of its rows' costs.

    With no `rates`, only add up their losses, with nothing dropped out.
    """
    net, method, piece = borrowed((net, method, piece))
    cost, inputs, training = 0.0, net.levels[0], len(rates) > 0
    for number, first in enumerate(range(0, len(piece.picks), method.batch)):
        picks, step = piece.picks[first : first + method.batch], taken + number + 1
        rows, key = len(picks), method.seed + step * len(net.levels)
        for i, row in enumerate(picks):
            _copy(net.values[i * inputs.stride :], piece.X[row], inputs.units)
            _copy(net.targets[i], piece.targets[row], net.targets.shape[1])
            net.shares[i] = piece.weights[row] / method.batch
        _forward(net, method, rows, key, training)
        cost += method.batch * _loss(net, method.loss, rows)
        for at in range((len(net.levels) - 1) * training, 0, -1):
            if at > 1:
                _pass_back(net, method, at, rows, key)
            _learn(net, method, at, rows, rates[number], step)
        cost += rows * _emptied(net.penalties)
    return cost
