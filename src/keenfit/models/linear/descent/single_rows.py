"""Stochastic descent at its fastest: plain steps on single dense rows, with one score.

Fetching a shuffled row takes longer than its step. So threads run a relay: each standardises a
*leg* of rows into its own cache, and steps through them when its turn comes.

Each step must wait for the one before, so rows are read in pairs. The first one's step adds a
multiple of z1 to w, which adds the same multiple of z1 . z2 to the second one's score: the steps
are the same as if they were taken one by one, on any number of threads.
"""

from typing import NamedTuple

import numpy as np

from keenfit.compute.arrays import aligned_zeros
from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.threads import run_all, thread_count
from keenfit.compute.turns import finish, new_tally, next_leg, wins_turn
from keenfit.compute.vector import LANES, fma, load, prefetch, splat, store, total
from keenfit.models.linear.descent.gradients import standardised, target_of
from keenfit.models.linear.descent.rows import Piece, weight_of
from keenfit.models.linear.descent.steps import State, Stretch
from keenfit.optimize.losses import value_and_slope
from keenfit.optimize.penalties import Penalty

_AHEAD = 32  # rows
_LEG = 2**14  # values
_MOST_ROWS = 512  # in a leg
_LEAST_LEGS = 32  # for each thread
_MOST_THREADS = 4  # more would only wait for their turns


class _Leg(NamedTuple):
    """An even number of rows. A last row alone is followed by one with no weight and no rate."""

    z: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    rates: np.ndarray


def run_rows(stretch: Stretch, state: State, n_jobs: int | None) -> float:
    """As `steps.run_batches`, with no L1 penalty."""
    steps, width = len(stretch.rates), len(state.w)
    rows = 2 * max(min(_LEG // width, _MOST_ROWS, steps + 1) // 2, 1)
    threads = max(min(thread_count(n_jobs), _MOST_THREADS, steps // rows // _LEAST_LEGS), 1)
    tally, cost = new_tally(2), np.zeros(1)

    def run(_: int) -> None:
        leg = _Leg(aligned_zeros((rows, width)), *np.empty((3, rows)))
        _relay(stretch, state.penalty, state.w, leg, tally, cost, threads)

    run_all(run, range(threads), threads)
    return float(cost[0])


@jit
def _relay(
    stretch: Stretch,
    penalty: Penalty,
    w: np.ndarray,
    leg: _Leg,
    tally: np.ndarray,
    cost: np.ndarray,
    threads: int,
) -> None:
    stretch, penalty, w, leg, tally, cost = borrowed((stretch, penalty, w, leg, tally, cost))
    while True:
        number = next_leg(tally)
        first = number * len(leg.z)
        count = min(len(leg.z), len(stretch.rates) - first)
        if count <= 0:
            return
        _fetch(stretch, first, count, leg)
        if wins_turn(tally, number):
            cost[0] += _step_through(stretch, leg, count, first + threads * len(leg.z), penalty, w)
            finish(tally)


@jit_leaf
def _start_of(piece: Piece, place: int) -> np.intp:
    """Where a row starts in X. Starts to bring its end into cache: a masked load would wait."""
    p = piece.X.shape[1]
    start = np.intp(piece.picks[min(place, len(piece.picks) - 1)]) * p
    prefetch(piece.X, start + (p | LANES - 1))
    return start


@jit_leaf
def _fetch(stretch: Stretch, first: int, count: int, leg: _Leg) -> None:
    piece, scaling, width = stretch.piece, stretch.scaling, leg.z.shape[1]
    share = 1 / stretch.batching.mean_weight
    for i in range(count):  # in a loop this short, many of the misses overlap
        row = np.intp(piece.picks[first + i])
        leg.targets[i], leg.rates[i] = target_of(piece, row, scaling), stretch.rates[first + i]
        leg.weights[i] = share * weight_of(piece, row)
    for i in range(count):
        row = np.intp(piece.picks[first + i])
        later = _start_of(piece, first + min(i + _AHEAD, count - 1))
        for j in range(0, width, LANES):
            prefetch(piece.X, later + j)
            store(leg.z, i * width + j, standardised(piece.X, row, j, scaling))
    if count % 2:
        leg.targets[count] = leg.weights[count] = leg.rates[count] = 0.0
        for j in range(0, width, LANES):
            store(leg.z, count * width + j, splat(0.0))


@jit_leaf
def _step_through(
    stretch: Stretch, leg: _Leg, count: int, following: int, penalty: Penalty, w: np.ndarray
) -> float:
    """Changes `w`, and sums the rows' costs. Meanwhile it asks for the rows from `following` on."""
    piece, loss = stretch.piece, stretch.loss
    z, width, cost, squares = leg.z, len(w), 0.0, splat(0.0)
    for i in range(0, count, 2):
        at_1, at_2, rate_1, rate_2 = i * width, (i + 1) * width, leg.rates[i], leg.rates[i + 1]
        score_1 = score_2 = overlap = splat(0.0)
        later = _start_of(piece, following + i // 2)
        for j in range(0, width, LANES):
            prefetch(piece.X, later + j)
            z_1, z_2, weights = load(z, at_1 + j), load(z, at_2 + j), load(w, j)
            score_1 = fma(z_1, weights, score_1)
            if penalty.has_l2:
                pull = load(penalty.l2, j) * weights
                squares, weights = fma(pull, weights, squares), weights - splat(rate_1) * pull
                store(w, j, weights)
            score_2, overlap = fma(z_2, weights, score_2), fma(z_1, z_2, overlap)
        value_1, slope_1 = value_and_slope(loss, total(score_1), leg.targets[i])
        step_1 = slope_1 * (-rate_1 * leg.weights[i])
        score = fma(step_1, total(overlap), total(score_2))
        value_2, slope_2 = value_and_slope(loss, score, leg.targets[i + 1])
        cost += leg.weights[i] * value_1 + leg.weights[i + 1] * value_2
        move_1, move_2 = splat(step_1), splat(slope_2 * (-rate_2 * leg.weights[i + 1]))
        for j in range(0, width, LANES):
            weights = fma(move_1, load(z, at_1 + j), load(w, j))
            if penalty.has_l2 and i + 1 < count:
                pull = load(penalty.l2, j) * weights
                squares, weights = fma(pull, weights, squares), weights - splat(rate_2) * pull
            store(w, j, fma(move_2, load(z, at_2 + j), weights))
    return cost + total(squares) / 2
