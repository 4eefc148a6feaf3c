"""Lloyd's algorithm: move each centre to the mean of its rows, relabel the rows, and repeat."""

from typing import NamedTuple

import numpy as np

from keenfit.compute.progress import progress
from keenfit.compute.threads import checkpoint
from keenfit.models.cluster.assignment import Assignment
from keenfit.models.cluster.points import Points
from keenfit.models.cluster.sums import Tally


class Clustering(NamedTuple):
    centres: np.ndarray
    labels: np.ndarray
    weights: np.ndarray  # of each cluster's rows; 0 only if there are too few distinct rows
    inertia: float
    steps: int
    converged: bool


def lloyd(points: Points, start: np.ndarray, max_iter: int, least_shift: float = 0.0) -> Clustering:
    """Step until no row moves, or the centres' squared moves sum to `least_shift` or less."""
    assignment, tally = Assignment(points, start), Tally(points, len(start))
    _recount(assignment, tally)
    steps, moved, converged = 0, 1, False
    with progress("Clustering", max_iter) as advance:
        while steps < max_iter and not converged:
            checkpoint()
            shift = assignment.move_to(tally.means(assignment.centres))
            steps, moved = steps + 1, _recount(assignment, tally)
            converged = not moved or shift <= least_shift
            advance(1)
    # As in scikit-learn, the count includes the step that would find nothing to do.
    steps = min(steps + (not moved and shift > least_shift), max_iter)
    weights = np.where(tally.sums.sizes > 0, tally.sums.weights.real, 0.0)
    inertia = float(assignment.costs().sum())
    return Clustering(assignment.centres, assignment.labels, weights, inertia, steps, converged)


def _recount(assignment: Assignment, tally: Tally) -> int:
    """Update the tally, and put the centres of empty clusters on the rows that cost most.

    Such a centre keeps its row from then on, so this ends. Gives how many rows moved.
    """
    moved = tally.update(assignment.labels)
    while not tally.sums.sizes.all():
        checkpoint()
        empty = np.flatnonzero(tally.sums.sizes == 0)
        costs, rows = np.unique(assignment.costs(), return_index=True)  # copies of a row count once
        dearest = rows[costs > 0][::-1][: len(empty)]
        if not len(dearest):
            break
        centres = assignment.centres.copy()
        centres[empty[: len(dearest)]] = assignment.points.X[dearest]
        assignment.move_to(centres)
        moved += tally.update(assignment.labels)
    return moved
