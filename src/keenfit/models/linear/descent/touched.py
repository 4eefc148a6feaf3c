"""Steps on wide sparse rows, which cost only as much as the columns that they touch.

The touched parameters are gathered, stepped as usual and put back. A column's penalty is charged
only when it is touched, so the caller divides it by the chance of that (Leblond, Pedregosa and
Lacoste-Julien's sparse updates).
"""

import numpy as np

from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import jit, jit_part
from keenfit.compute.vector import LANES
from keenfit.models.linear.descent.gradients import Scaling, Scratch, add_gradient
from keenfit.models.linear.descent.rows import Piece
from keenfit.models.linear.descent.steps import Batching, State, take_step
from keenfit.optimize.losses import Loss
from keenfit.optimize.penalties import Penalty


@jit_part
def _list_columns(
    piece: Piece, start: int, stop: int, listed: np.ndarray, columns: np.ndarray
) -> int:
    """List the batch's columns once each, after the intercept's. Give the list's length."""
    X, count = piece.X, 1
    for place in range(start, stop):
        row = np.intp(piece.picks[place])
        for entry in range(X.indptr[row], X.indptr[row + 1]):
            j = X.indices[entry]
            if not listed[j]:
                listed[j], columns[count] = True, j
                count += 1
    for i in range(count):
        listed[columns[i]] = False
    return count


@jit
def run_touched(
    piece: Piece,
    batching: Batching,
    scaling: Scaling,
    loss: Loss,
    state: State,
    scratch: Scratch,
    rates: np.ndarray,
    taken: int,
) -> float:
    """As `run_batches`."""
    piece, scaling, state, scratch = borrowed((piece, scaling, state, scratch))
    w, gradient, memory, rule, (l1, l2, has_l1, has_l2), whitener, spare = state
    width, cost = len(scaling.scale), 0.0
    listed, columns = np.zeros(width, np.bool_), np.empty(width, np.intp)
    columns[0] = scaling.columns
    few, few_memory = np.empty((4, len(w))), np.empty((2, len(w)))
    for step in range(len(rates)):
        start = step * batching.size
        stop = min(start + batching.size, len(piece.picks))
        share = 1 / (batching.mean_weight * (stop - start))
        mean = add_gradient(piece, start, stop, share, scaling, loss, w, gradient, scratch)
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
        cost += (stop - start) * (mean + take_step(gathered, rates[step], taken + step + 1))
        size = 0
        for output in range(0, len(w), width):
            for i in range(count):
                j = output + columns[i]
                w[j] = few[0, size]
                memory[0, j], memory[1, j] = few_memory[0, size], few_memory[1, size]
                size += 1
    return cost
