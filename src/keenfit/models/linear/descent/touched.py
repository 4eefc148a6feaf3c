"""Steps on wide sparse rows, which cost only as much as the columns that they touch.

The touched parameters are gathered, stepped as usual and put back. A column's penalty is charged
only when it is touched, so the caller divides it by the chance of that (Leblond, Pedregosa and
Lacoste-Julien's sparse updates).
"""

import numpy as np

from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import jit, jit_part
from keenfit.compute.vector import LANES
from keenfit.models.linear.descent.gradients import find_slopes
from keenfit.models.linear.descent.rows import Piece, entries_of
from keenfit.models.linear.descent.steps import State, Stretch, add_batch, take_step
from keenfit.optimize.penalties import Penalty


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
    X, (centre, scale, p, _, _), w, l2 = piece.X, scaling, state.w, state.penalty.l2
    share, cost = 1 / batching.mean_weight, 0.0
    for step, rate in enumerate(rates):
        cost += find_slopes(piece, step, 1, share, scaling, loss, w, scratch)
        start, stop = entries_of(X, np.intp(piece.picks[step]))
        for k in range(scratch.scores.shape[1]):
            line, slope, squares = np.uintp(k * len(scale)), scratch.scores[0, k], 0.0
            w[k * len(scale) + p] -= rate * slope * scale[p]
            for entry in range(start, stop):
                j = X.indices[entry]
                weight = w[line + j]
                pull = l2[j] * weight
                squares += pull * weight
                w[line + j] = weight - rate * (
                    slope * (X.data[entry] - centre[j]) * scale[j] + pull
                )
            cost += squares / 2
    return cost
