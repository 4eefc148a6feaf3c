"""Backpropagation. With A a level's values and D the loss's slopes before the activation:

    forward     A[l] = activation(A[l-1] W[l] + b[l])
    backward    D[l-1] = D[l] W[l]' * activation'(A[l-1])
    gradients   A[l-1]' D[l] for W[l], and the column sums of D[l] for b[l]

A few rows of a gradient are made and used at once, so no whole one is ever stored.

A step has two rounds, each cut into a part for each thread. The first finds A and D, and is cut by
the batch's rows. The second is cut by the weights. No weight's sums depend on the cuts.
"""

from typing import Any, NamedTuple

import numpy as np

from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import inlined, jit, jit_part
from keenfit.compute.tiles.panels import Matrix, multiply, transpose
from keenfit.compute.tiles.tile import ROWS
from keenfit.compute.turns import claim, finish
from keenfit.compute.vector import LANES, load, splat, store, total
from keenfit.models.neural.activations import activate, drop, through_slope
from keenfit.models.neural.network import Network
from keenfit.optimize.losses import Loss, differentiate
from keenfit.optimize.penalties import Penalty, penalise_evenly, shrink
from keenfit.optimize.updates import Rule, update

_STIR = 0x2545F4914F6CDD1D  # odd, so multiplying by it gives each step and level its own key
_multiply, _differentiate, _update = inlined(multiply), inlined(differentiate), inlined(update)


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
    parts: int  # of each round


class Span(NamedTuple):
    first: int
    size: int


@jit_part
def _matrix(flat: np.ndarray, start: int, level: Any) -> Matrix:
    return Matrix(flat[start:], level.stride, 1)


@jit_part
def _rows_of(flat: np.ndarray, level: Any, rows: Span) -> Matrix:
    start = level.values + rows.first * level.stride
    return Matrix(flat[start : start + rows.size * level.stride], level.stride, 1)


@jit_part
def _part_of(count: int, unit: int, part: int, parts: int) -> Span:
    """One of nearly equal parts, each of which starts at a multiple of `unit`."""
    units = -(-count // unit)
    first = unit * (units * part // parts)
    return Span(first, min(count, unit * (units * (part + 1) // parts)) - first)


@jit_part
def _drop(flat: np.ndarray, level: Any, rows: Span, key: int) -> None:
    drop(_rows_of(flat, level, rows).flat, level.kept, key * _STIR, rows.first * level.stride)


@jit_part
def _copy(target: np.ndarray, source: np.ndarray, count: int) -> None:
    for j in range(count):
        target[j] = source[j]


@jit_part
def _load(net: Network, piece: Piece, picks: np.ndarray, rows: Span, batch: int) -> None:
    inputs = net.levels[0]
    for i in range(rows.first, rows.first + rows.size):
        _copy(net.values[i * inputs.stride :], piece.X[picks[i]], inputs.units)
        _copy(net.targets[i], piece.targets[picks[i]], net.targets.shape[1])
        net.shares[i] = piece.weights[picks[i]] / batch


@jit_part
def _forward(net: Network, method: Method, rows: Span, key: int, training: bool) -> None:
    for at in range(1, len(net.levels)):
        before, level = net.levels[at - 1], net.levels[at]
        if training:
            _drop(net.values, before, rows, key + at)
        values = _rows_of(net.values, level, rows)
        _multiply(
            values,
            _matrix(net.values, before.values + rows.first * before.stride, before),  # whole tiles
            _matrix(net.parameters, level.weights, level),
            net.parameters[level.biases :],
            (rows.size, before.units, level.units),
            net.places,
            method.sparse and at == 1,
        )
        activate(level.activation, values.flat)


@jit_part
def _loss(net: Network, loss: Loss, rows: Span) -> float:
    """These rows' share of the batch's loss. Leaves its slopes at the last level."""
    last, first, end = net.levels[-1], rows.first, rows.first + rows.size
    for i in range(first, end):
        _copy(net.scores[i], net.values[last.values + i * last.stride :], last.units)
    value = _differentiate(loss, net.scores[first:end], net.targets[first:end], net.shares[first:])
    for i in range(first, end):
        _copy(net.slopes[last.values + i * last.stride :], net.scores[i], last.units)
    return value


@jit_part
def _backward(net: Network, method: Method, rows: Span, key: int) -> None:
    for at in range(len(net.levels) - 1, 1, -1):
        before, level = net.levels[at - 1], net.levels[at]
        weights = _matrix(net.parameters, level.weights, level)
        slopes, transposed = _rows_of(net.slopes, before, rows), _matrix(net.transposed, 0, before)
        transpose(transposed, weights, before.units, level.units)
        _multiply(
            slopes,
            _rows_of(net.slopes, level, rows),
            transposed,
            net.zeros,
            (rows.size, level.units, before.units),
            net.places,
            method.sparse and at == 1,
        )
        _drop(net.slopes, before, rows, key + at)
        values = _rows_of(net.values, before, rows)
        through_slope(before.activation, slopes.flat, values.flat, before.kept)


@jit_part
def _learn(
    net: Network, method: Method, at: int, part: int, rows: int, rate: float, step: int
) -> None:
    """Update a part of the weights and biases that lead into a level. Adds to `net.penalties`."""
    before, level = net.levels[at - 1], net.levels[at]
    slopes = _matrix(net.slopes, level.values, level)
    l1, l2 = method.penalty.l1[0], method.penalty.l2[0]
    own = _part_of(before.units, level.chunk, part, method.parts)
    for first in range(own.first, own.first + own.size, level.chunk):
        count, start = min(level.chunk, before.units - first), level.weights + first * level.stride
        _multiply(
            _matrix(net.gradient, 0, level),
            Matrix(net.values[before.values + first :], 1, before.stride),
            slopes,
            net.zeros,
            (count, rows, level.units),
            net.places,
            method.sparse and at == 1,
        )
        for i in range(count):  # the product leaves the padding as it found it
            for j in range(np.uintp(level.units), np.uintp(level.stride)):
                net.gradient[np.uintp(i * level.stride) + j] = 0
        w = net.parameters[start : start + count * level.stride]
        if l1 or l2:
            penalise_evenly(l1, l2, w, net.gradient, net.penalties)
        _update(method.rule, w, net.gradient, _memory(net, start), rate, step)
        if method.penalty.has_l1:
            shrink(method.penalty, w, net.gradient)
    own = _part_of(level.units, 2 * LANES, part, method.parts)
    biases, sums = net.parameters[level.biases + own.first :][: own.size], net.gradient[: own.size]
    sums[:] = 0
    for i in range(rows):
        row = slopes.flat[i * level.stride + own.first :]
        for j in range(len(sums)):
            sums[j] += row[j]
    _update(method.rule, biases, sums, _memory(net, level.biases + own.first), rate, step)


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
def run_batches(
    thread: int,
    net: Network,
    method: Method,
    piece: Piece,
    rates: np.ndarray,
    taken: int,
    tally: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Take a step on each batch of the piece, with any other threads that have the same `tally`.

    `costs` (batches, rounds, parts) gets sums over the rows. With a single round there is no step:
    the losses are only measured, with nothing dropped out.
    """
    net, method, piece, tally = borrowed((net, method, piece, tally))
    rounds, parts = costs.shape[1], method.parts
    task = claim(tally, thread, parts, costs.size)
    while task >= 0:
        number, turn, part = task // (rounds * parts), task // parts % rounds, task % parts
        picks, step = piece.picks[number * method.batch :][: method.batch], taken + number + 1
        rows, key = _part_of(len(picks), ROWS, part, parts), method.seed + step * len(net.levels)
        if turn == 1:
            for at in range(1, len(net.levels)):
                _learn(net, method, at, part, len(picks), rates[number], step)
            costs[number, turn, part] = len(picks) * _emptied(net.penalties)
        elif rows.size:
            _load(net, piece, picks, rows, method.batch)
            _forward(net, method, rows, key, rounds == 2)
            costs[number, turn, part] = method.batch * _loss(net, method.loss, rows)
            if rounds == 2:
                _backward(net, method, rows, key)
        finish(tally)
        task = claim(tally, thread, parts, costs.size)
