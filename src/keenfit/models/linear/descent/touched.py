"""Steps on wide sparse rows, which cost only as much as the columns that they touch.

The touched parameters are gathered, stepped as usual and put back. A column's penalty is charged
only when it is touched, so the caller divides it by the chance of that (Leblond, Pedregosa and
Lacoste-Julien's sparse updates).
"""

import numpy as np

from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import inlined, jit, jit_part
from keenfit.compute.vector import LANES, fma
from keenfit.models.linear.descent.gradients import fetch_entries, target_of
from keenfit.models.linear.descent.rows import Piece, entries_of, weight_of
from keenfit.models.linear.descent.steps import State, Stretch, add_batch, take_step
from keenfit.optimize.losses import differentiate
from keenfit.optimize.penalties import Penalty

_differentiate = inlined(differentiate)


@jit_part
def _list_columns(
    piece: Piece, start: int, stop: int, listed: np.ndarray, columns: np.ndarray
) -> int:
    """List the batch's columns once each, after the intercept's. Give the list's length."""
    X, count = piece.X, 1
    for place in range(start, stop):
        first, end = entries_of(X, np.intp(piece.picks[place]))
        for entry in range(first, end):
            j = X.indices[entry]
            if not listed[j]:
                listed[j], columns[count] = True, j
                count += 1
    for i in range(count):
        listed[columns[i]] = False
    return count


@jit
def run_touched(stretch: Stretch, state: State) -> float:
    """As `steps.run_batches`."""
    stretch, state = borrowed((stretch, state))
    w, gradient, memory, rule, (l1, l2, has_l1, has_l2), whitener, spare = state
    piece, scaling = stretch.piece, stretch.scaling
    width, cost = len(scaling.scale), 0.0
    listed, columns = np.zeros(width, np.bool_), np.empty(width, np.intp)
    columns[0] = scaling.columns
    few, few_memory = np.empty((4, len(w))), np.empty((2, len(w)))
    for step, rate in enumerate(stretch.rates):
        start, stop, loss = add_batch(stretch, step, state)
        count, size = _list_columns(piece, start, stop, listed, columns), 0
        for output in range(0, len(w), width):
            for i in range(count):
                j = output + columns[i]
                few[0, size], few[1, size], gradient[j] = w[j], gradient[j], 0.0
                few[2, size], few[3, size] = l1[j], l2[j]
                few_memory[0, size], few_memory[1, size] = memory[0, j], memory[1, j]
                size += 1
        end = size + -size % LANES
        few[:, size:end], few_memory[:, size:end] = 0.0, 0.0
        penalty = Penalty(few[2, :end], few[3, :end], has_l1, has_l2)
        gathered = State(few[0, :end], few[1, :end], few_memory, rule, penalty, whitener, spare)
        cost += loss + (stop - start) * take_step(gathered, rate, stretch.taken + step + 1)
        size = 0
        for output in range(0, len(w), width):
            for i in range(count):
                j = output + columns[i]
                w[j] = few[0, size]
                memory[0, j], memory[1, j] = few_memory[0, size], few_memory[1, size]
                size += 1
    return cost


@jit
def run_entries(stretch: Stretch, state: State) -> float:
    """The same for plain steps on single rows with no L1 penalty, which gather nothing."""
    stretch, state = borrowed((stretch, state))
    piece, batching, scaling, loss, scratch, rates, _ = stretch
    X, p, width, scores = piece.X, scaling.columns, len(scaling.scale), scratch.scores[:1]
    outputs, one, cost = np.uintp(scores.shape[1]), scaling.scale[p], 0.0
    table = np.empty((width, 3 + scores.shape[1]))  # all that an entry needs, in one cache line
    for j in range(width):
        table[j, 0], table[j, 1] = scaling.centre[j], scaling.scale[j]
        table[j, 2] = state.penalty.l2[j]
        for k in range(scores.shape[1]):
            table[j, 3 + k] = state.w[k * width + j]
    for step, rate in enumerate(rates):
        fetch_entries(piece, step)
        row = np.intp(piece.picks[step])
        start, stop = entries_of(X, row)
        for k in range(outputs):
            own, score = k + np.uintp(3), 0.0
            for entry in range(start, stop):
                j = X.indices[entry]
                score += (X.data[entry] - table[j, 0]) * table[j, 1] * table[j, own]
            scores[0, k] = score + one * table[p, own]
        scratch.targets[0, 0] = target_of(piece, row, scaling)
        scratch.weights[0] = weight_of(piece, row) / batching.mean_weight
        cost += _differentiate(loss, scores, scratch.targets, scratch.weights)
        for k in range(outputs):
            own, slope, squares = k + np.uintp(3), scores[0, k], 0.0
            table[p, own] -= rate * slope * one
            for entry in range(start, stop):
                j = X.indices[entry]
                z, w = (X.data[entry] - table[j, 0]) * table[j, 1], table[j, own]
                pull = table[j, 2] * w
                squares += pull * w
                table[j, own] = w - rate * fma(slope, z, pull)
            cost += squares / 2
    for j in range(width):
        for k in range(scores.shape[1]):
            state.w[k * width + j] = table[j, 3 + k]
    return cost
