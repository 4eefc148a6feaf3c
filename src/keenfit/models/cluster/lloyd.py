"""Lloyd's algorithm: move each centre to the mean of its rows, relabel the rows, and repeat."""

from typing import NamedTuple, Protocol

import numpy as np

from keenfit.compute.progress import progress
from keenfit.compute.threads import checkpoint, same_workers
from keenfit.models.cluster.assignment import Assignment
from keenfit.models.cluster.points import Points
from keenfit.models.cluster.sums import Sums, Tally


class Clustering(NamedTuple):
    centres: np.ndarray
    labels: np.ndarray  # of the rows that are in memory
    weights: np.ndarray  # of each cluster's rows; 0 only if there are too few distinct rows
    inertia: float
    steps: int
    converged: bool


class Members(Protocol):
    """Rows, each counted in the cluster of its nearest centre."""

    centres: np.ndarray
    labels: np.ndarray
    sums: Sums

    def move_to(self, centres: np.ndarray) -> float:
        """Take these centres. Gives the sum of their squared moves."""

    def dearest(self, count: int) -> np.ndarray:
        """At most `count` distinct rows that cost most, dearest first."""

    def inertia(self) -> float: ...


class HeldMembers:
    """`Members` in memory."""

    def __init__(self, points: Points, centres: np.ndarray) -> None:
        self.assignment, self._tally = Assignment(points, centres), Tally(points, len(centres))
        self.centres, self.labels = self.assignment.centres, self.assignment.labels
        self.sums = self._tally.sums
        self._tally.update(self.labels)

    def move_to(self, centres: np.ndarray) -> float:
        self.centres, shift = centres, self.assignment.move_to(centres)
        self._tally.update(self.labels)
        return shift

    def dearest(self, count: int) -> np.ndarray:
        return self.assignment.points.rows(dearest_places(self.assignment.costs(), count))

    def inertia(self) -> float:
        return float(self.assignment.costs().sum())


def dearest_places(costs: np.ndarray, count: int) -> np.ndarray:
    """Where the greatest costs above 0 first occur. So copies of a row count once."""
    distinct, places = np.unique(costs, return_index=True)
    return places[distinct > 0][::-1][:count]


def lloyd(members: Members, max_iter: int, least_shift: float = 0.0) -> Clustering:
    """Step until the centres are their rows' means, or their squared moves sum to `least_shift`."""
    means = _filled_means(members)
    steps, settled, converged = 0, False, False
    with progress("Clustering", max_iter) as advance, same_workers():
        while steps < max_iter and not converged:
            checkpoint()
            shift = members.move_to(means)
            steps, means = steps + 1, _filled_means(members)
            settled = bool((means == members.centres).all())
            converged = settled or shift <= least_shift
            advance(1)
    # As in scikit-learn, the count includes the step that would find nothing to do.
    steps = min(steps + (settled and shift > least_shift), max_iter)
    inertia, weights = members.inertia(), members.sums.rounded_weights()
    return Clustering(members.centres, members.labels, weights, inertia, steps, converged)


def _filled_means(members: Members) -> np.ndarray:
    """The clusters' means, once the centres of empty ones are on the rows that cost most.

    Such a centre keeps its row from then on, so this ends.
    """
    while not members.sums.sizes.all():
        checkpoint()
        empty = np.flatnonzero(members.sums.sizes == 0)
        if not len(dearest := members.dearest(len(empty))):
            break
        centres = members.centres.copy()
        centres[empty[: len(dearest)]] = dearest
        members.move_to(centres)
    return members.sums.means(members.centres)
