"""The start: greedy k-means++ (Arthur and Vassilvitskii), then swaps (Lattanzi and Sohler).

Each turn draws a few rows, with odds in proportion to their cost, and takes the one that would
save most. Until there are k centres it is added. After that it replaces the centre that would be
missed least, if the cost then falls. That mends a start with two centres in one cluster and none
in another, which Lloyd's steps cannot.
"""

from math import log
from typing import NamedTuple

import numpy as np

from keenfit.compute.jit import frozen, jit, jit_leaf
from keenfit.compute.pairwise import WIDTH, as_panels, fill_squares
from keenfit.compute.progress import progress
from keenfit.compute.search.distances import EUCLIDEAN, direct
from keenfit.compute.threads import checkpoint, spans
from keenfit.compute.vector import LANES, fma, lesser, load, splat, total
from keenfit.models.cluster.assignment import Assignment
from keenfit.models.cluster.points import PAIR_OVERHEAD, Points

CLEARLY = 1 - 1e-9  # a cost must fall below this share of another to beat it: rounding cannot

_LEAST_SAMPLE, _SAMPLE_A_CLUSTER = 2048, 16
_LEAST_SWAPS = 8
_FOLDED = 256  # columns
_LONGEST_CALL = 2**28  # columns compared: it must return for Ctrl-C


class _Sample(NamedTuple):
    """Rows, and each one's two nearest centres. Rows that weigh nothing fill the last panel."""

    rows: np.ndarray
    panels: np.ndarray
    weights: np.ndarray
    owners: np.ndarray  # (2, rows)
    squares: np.ndarray  # (2, rows): the squared distances to the owners


def seeds(points: Points, k: int, rng: np.random.Generator) -> np.ndarray:
    """`k` starting centres. From many rows, they are first chosen among a sample."""
    picks, weights, size = np.arange(len(points.X)), points.weights, _sample_size(k)
    if is_sample := len(picks) > size:
        picks, weights = _drawn_places(points, weights, size, rng)
    rows = _narrowed(points, picks)
    if not is_sample:  # then neither the rows' order, nor copies for weights, changes a draw
        picks = np.einsum("ij,j->i", rows, np.sin(np.arange(1, rows.shape[1] + 1))).argsort()
        rows, weights = rows[picks], weights[picks]
    centres, first = np.empty((k, rows.shape[1])), _draw(weights, 1, rng)[0]
    centres[0], swaps = rows[first], 0 if is_sample else max(k, _LEAST_SWAPS)
    chosen = _take_turns(rows, weights, centres, 1, k - 1 + swaps, rng)
    centres = points.rows(picks[np.where(chosen < 0, first, chosen)]).astype(np.float64)
    return swapped(points, centres, rng) if is_sample else centres


def swapped(points: Points, centres: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Better centres. A sample favours the rows that cost most, so it finds rare, far clusters."""
    picks, weights, k = np.arange(len(points.X)), points.weights, len(centres)
    if len(picks) > _sample_size(k):
        assignment = Assignment(points, centres)
        costs, labels = assignment.costs(), assignment.labels
        # Every cluster gets a like share too, or a small one's centre would seem of no use.
        totals = np.bincount(labels, weights)
        even = weights / np.where(totals > 0, k * totals, 1.0)[labels]
        odds = even + costs / (costs.sum() or 1.0)
        picks, weights = _drawn_places(points, odds, _sample_size(k), rng)
    centres, narrow = centres.copy(), _narrowed(Points(centres, None, 0, 1), np.arange(k))
    chosen = _take_turns(_narrowed(points, picks), weights, narrow, k, max(k, _LEAST_SWAPS), rng)
    centres[chosen >= 0] = points.rows(picks[chosen[chosen >= 0]])
    return centres


def drawn(
    points: Points, odds: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows drawn with these odds, and the weights under which they stand for all the rows."""
    picks, weights = _drawn_places(points, odds, size, rng)
    return points.rows(picks), weights


def _drawn_places(
    points: Points, odds: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    picks, times = np.unique(_draw(odds, size, rng), return_counts=True)
    return picks, points.weights[picks] / odds[picks] * (times * odds.sum() / size)


def _narrowed(points: Points, picks: np.ndarray) -> np.ndarray:
    """The picked rows in float64. Wide ones are folded, which keeps distances to about 5%."""
    if (columns := points.X.shape[1]) <= 4 * _FOLDED:
        return np.asarray(points.rows(picks), np.float64)
    signs = np.where(np.random.default_rng(0).random(columns) < 0.5, -1.0, 1.0)
    return points.folded(picks, signs, _FOLDED)


def _sample_size(k: int) -> int:
    return max(_LEAST_SAMPLE, _SAMPLE_A_CLUSTER * k)


def _draw(odds: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    running = odds.cumsum()
    return running.searchsorted((1 - rng.random(size)) * running[-1])


def _take_turns(
    rows: np.ndarray,
    weights: np.ndarray,
    centres: np.ndarray,
    count: int,
    turns: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Fill and improve `centres`, of which the first `count` are given.

    Gives the row that each one became, or -1 if it is as given.
    """
    chosen = np.full(len(centres), -1)
    rows, room = frozen(rows), len(rows) + -len(rows) % WIDTH
    sample = _Sample(
        rows, as_panels(rows), np.zeros(room), np.zeros((2, room), np.int32), np.zeros((2, room))
    )
    sample.weights[: len(rows)] = weights
    row_work = rows.shape[1] + PAIR_OVERHEAD
    for span in spans(len(rows), _LONGEST_CALL // (count * row_work)):
        _rank_rows(sample, centres[:count], span.start, span.stop)
    trials = 4 * -(-(2 + int(log(len(centres)))) // 4)
    with progress("Seeding", turns) as advance:
        for span in spans(turns, _LONGEST_CALL // (room * trials * row_work)):
            checkpoint()
            draws = rng.random((span.stop - span.start, trials))
            _turns(sample, centres, chosen, min(count + span.start, len(centres)), draws)
            advance(len(draws))
    return chosen


@jit_leaf
def _offer(sample: _Sample, row: int, centre: int, square: float) -> None:
    owners, squares = sample.owners, sample.squares
    if square < squares[0, row]:
        owners[1, row], squares[1, row] = owners[0, row], squares[0, row]
        owners[0, row], squares[0, row] = centre, square
    elif square < squares[1, row]:
        owners[1, row], squares[1, row] = centre, square


@jit_leaf
def _rank(sample: _Sample, centres: np.ndarray, row: int) -> None:
    sample.squares[0, row] = sample.squares[1, row] = np.inf
    for j in range(len(centres)):
        _offer(sample, row, j, direct(EUCLIDEAN, sample.rows, row, centres, j))


@jit
def _rank_rows(sample: _Sample, centres: np.ndarray, first: int, stop: int) -> None:
    for row in range(first, stop):
        _rank(sample, centres, row)


@jit_leaf
def _best_trial(sample: _Sample, squares: np.ndarray) -> tuple[int, float]:
    """The trial that would leave the least cost if it were added, and that cost."""
    best, least = 0, np.inf
    for trial in range(len(squares)):
        costs = splat(0.0)
        for row in range(0, squares.shape[1], LANES):
            nearest = lesser(load(sample.squares, row), load(squares[trial], row))
            costs = fma(load(sample.weights, row), nearest, costs)
        if total(costs) < least * CLEARLY:
            best, least = trial, total(costs)
    return best, least


@jit_leaf
def _least_missed(sample: _Sample, added: np.ndarray, losses: np.ndarray) -> int:
    """Fill `losses` with what removing each centre would cost, once another has been added."""
    for j in range(len(losses)):
        losses[j] = 0.0
    for row in range(len(sample.rows)):
        loss = min(added[row], sample.squares[1, row]) - min(added[row], sample.squares[0, row])
        losses[np.uintp(sample.owners[0, row])] += sample.weights[row] * loss
    least = 0
    for j in range(len(losses)):
        least = j if losses[j] < losses[least] * CLEARLY else least
    return least


@jit_leaf
def _first_at_least(running: np.ndarray, value: float) -> int:
    low, high = 0, len(running) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if running[middle] < value else (low, middle)
    return low


@jit
def _turns(
    sample: _Sample, centres: np.ndarray, chosen: np.ndarray, count: int, draws: np.ndarray
) -> None:
    """A turn for each row of `draws`, which are uniform numbers."""
    (rows, columns), (turns, n_trials) = sample.rows.shape, draws.shape
    running, losses = np.empty(rows), np.empty(len(centres))
    trials, squares = np.empty((n_trials, columns)), np.empty((n_trials, len(sample.weights)))
    for turn in range(turns):
        cost = 0.0
        for row in range(rows):
            cost += sample.weights[row] * sample.squares[0, row]
            running[row] = cost
        for trial in range(n_trials):
            row = _first_at_least(running, (1 - draws[turn, trial]) * cost)
            for k in range(columns):
                trials[trial, k] = sample.rows[row, k]
        fill_squares(trials, sample.panels, squares)
        best, lowered = _best_trial(sample, squares)
        slot = count
        if count < len(centres):
            count += 1
        else:
            slot = _least_missed(sample, squares[best], losses)
            if lowered + losses[slot] >= cost * CLEARLY:
                continue
        chosen[slot] = _first_at_least(running, (1 - draws[turn, best]) * cost)
        for k in range(columns):
            centres[slot, k] = trials[best, k]
        for row in range(rows):
            if slot == sample.owners[0, row] or slot == sample.owners[1, row]:
                _rank(sample, centres[:count], row)
            else:
                _offer(sample, row, slot, squares[best, row])
