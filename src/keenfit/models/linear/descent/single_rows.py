"""Stochastic descent at its fastest: plain steps on single dense rows, with one score.

Each step must wait for the one before, and that wait is most of the time. So rows are read in
pairs. The first one's step adds a multiple of z1 to w, which adds the same multiple of z1 . z2 to
the second one's score: the steps are the same as if they were taken one by one.
"""

import numpy as np

from keenfit.compute.borrow import borrowed
from keenfit.compute.jit import jit, jit_leaf
from keenfit.compute.vector import LANES, fma, load, prefetch, splat, store, total
from keenfit.models.linear.descent.gradients import Scaling, standardised, upcoming
from keenfit.models.linear.descent.rows import Piece
from keenfit.optimize.losses import Loss, value_and_slope
from keenfit.optimize.penalties import Penalty


@jit_leaf
def _of_row(
    piece: Piece, row: np.intp, score: float, share: float, scaling: Scaling, loss: Loss
) -> tuple[float, float]:
    """A row's weighted loss and slope."""
    weight = share * piece.weights[row] if len(piece.weights) else share
    value, slope = value_and_slope(loss, score, (piece.y[row] - scaling.y_centre) * scaling.y_scale)
    return weight * value, weight * slope


@jit
def run_rows(
    piece: Piece,
    share: float,
    scaling: Scaling,
    loss: Loss,
    penalty: Penalty,
    w: np.ndarray,
    z: np.ndarray,
    rates: np.ndarray,
) -> float:
    """As `run_batches`, with no L1 penalty. `share` is 1 / mean weight; `z` holds two rows."""
    piece, scaling, penalty, w, z = borrowed((piece, scaling, penalty, w, z))
    width, cost, squares = len(w), 0.0, splat(0.0)
    for step in range(0, len(rates), 2):
        later_1, later_2 = upcoming(piece, step), upcoming(piece, step + 1)
        paired = step + 1 < len(rates)  # a last row alone is followed by a step of nothing
        row_1, row_2 = np.intp(piece.picks[step]), np.intp(piece.picks[step + paired])
        rate_1, rate_2 = rates[step], rates[step + paired] * paired
        score_1 = score_2 = overlap = splat(0.0)
        for j in range(0, width, LANES):
            prefetch(piece.X, later_1 + j)
            z_1 = standardised(piece.X, row_1, j, scaling)
            z_2 = standardised(piece.X, row_2, j, scaling)
            store(z, j, z_1)
            store(z, width + j, z_2)
            weights = load(w, j)
            score_1 = fma(z_1, weights, score_1)
            if penalty.has_l2:
                pull = load(penalty.l2, j) * weights
                squares, weights = fma(pull, weights, squares), weights - splat(rate_1) * pull
                store(w, j, weights)
            score_2, overlap = fma(z_2, weights, score_2), fma(z_1, z_2, overlap)
        value_1, slope_1 = _of_row(piece, row_1, total(score_1), share, scaling, loss)
        score = total(score_2) - slope_1 * (rate_1 * total(overlap))
        value_2, slope_2 = _of_row(piece, row_2, score, share * paired, scaling, loss)
        cost += value_1 + value_2
        move_1, move_2 = splat(-rate_1 * slope_1), splat(-rate_2 * slope_2)
        for j in range(0, width, LANES):
            prefetch(piece.X, later_2 + j)
            weights = fma(move_1, load(z, j), load(w, j))
            if penalty.has_l2 and paired:
                pull = load(penalty.l2, j) * weights
                squares, weights = fma(pull, weights, squares), weights - splat(rate_2) * pull
            store(w, j, fma(move_2, load(z, width + j), weights))
    return cost + total(squares) / 2
