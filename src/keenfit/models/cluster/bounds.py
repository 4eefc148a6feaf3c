"""How long a row's label is sure to last: Hamerly's two bounds, kept as one number.

A row's *lead* is how much nearer its centre is than any other. A step can shorten it by no more
than that centre's move plus the longest move of another. Those amounts are summed for each cluster
as its *drift*, and a row is looked at again when the drift has used up its lead.
"""

from typing import NamedTuple

import numpy as np

from keenfit.compute.jit import jit, jit_leaf, jit_part
from keenfit.compute.search.distances import EUCLIDEAN, direct

ROUNDING = 1e-9  # of a direct distance, as a share of it
_UNDERFLOW = 1e-150  # the square of a shorter distance may have lost digits


class Bounds(NamedTuple):
    labels: np.ndarray  # (rows,) int32
    expiry: np.ndarray  # (rows,): the label holds while its cluster's drift is below this
    drift: np.ndarray  # (clusters,)


def no_bounds(rows: int, clusters: int) -> Bounds:
    return Bounds(np.zeros(rows, np.int32), np.zeros(rows), np.zeros(clusters))


@jit_part
def expired_rows(bounds: Bounds, first: int, stop: int, spare: int) -> tuple[np.ndarray, int]:
    """Those of the rows `first:stop` whose lead is used up, then `spare` more; and their count."""
    picks, count = np.empty(stop - first + spare, np.intp), 0
    labels, expiry = bounds.labels[first:stop], bounds.expiry[first:stop]
    for i in range(len(labels)):
        picks[np.uintp(count)] = first + i
        count += expiry[i] <= bounds.drift[np.uintp(labels[i])]
    for i in range(count, count + spare):
        picks[i] = first
    return picks, count


@jit_leaf
def settle(bounds: Bounds, row: int, label: int, own: float, others: float) -> bool:
    """Label a row whose centre is at most `own` away, and every other at least `others`.

    Gives whether that lead is more than rounding could explain.
    """
    drift = bounds.drift[np.uintp(label)]
    expiry = (drift + others) * (1 - ROUNDING) - (own * (1 + ROUNDING) + _UNDERFLOW)
    bounds.labels[np.uintp(row)], bounds.expiry[np.uintp(row)] = label, expiry
    return expiry > drift


@jit
def add_drift(drift: np.ndarray, before: np.ndarray, after: np.ndarray) -> tuple[float, np.ndarray]:
    """Allow for the centres' moves. Gives the sum of their squares, and the moves."""
    moves, squares, longest, second = np.empty(len(drift)), 0.0, 0.0, 0.0
    for j in range(len(drift)):
        square = direct(EUCLIDEAN, before, j, after, j)
        moves[j], squares = np.sqrt(square) + _UNDERFLOW, squares + square
        longest, second = max(longest, moves[j]), max(second, min(longest, moves[j]))
    for j in range(len(drift)):
        other = second if moves[j] == longest else longest
        drift[j] = (drift[j] + moves[j] + other) * (1 + ROUNDING)
    return squares, moves
