"""`partial_fit`: cluster each batch together with a summary of the rows that came before.

The summary is those rows themselves while they are few, and then the centres, each weighing as
much as its rows. So batches may be smaller than k, and may come in sorted order.
"""

import numpy as np

from keenfit.compute.pairwise import WIDTH, as_panels, distances_to
from keenfit.models.cluster.assignment import Assignment
from keenfit.models.cluster.lloyd import Clustering
from keenfit.models.cluster.points import Points
from keenfit.models.cluster.seeding import drawn, swapped

_LEAST_KEPT, _KEPT_A_CLUSTER = 256, 4
_LEAST_WEIGHT = 1e-100


def summary(points: Points, found: Clustering) -> tuple[np.ndarray, np.ndarray]:
    """The rows and weights to keep for the next batch."""
    if len(points.X) <= max(_LEAST_KEPT, _KEPT_A_CLUSTER * len(found.centres)):
        return points.X.astype(np.float64), points.weights
    return found.centres.copy(), found.weights


def faded(weights: np.ndarray, forgetting: float) -> np.ndarray:
    """The summary's weights, multiplied; but never so small that a mean would lose its digits."""
    return np.maximum(weights * forgetting, np.minimum(weights, _LEAST_WEIGHT))


def restart(points: Points, centres: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The present centres, with swaps if a new one would save about what losing one costs."""
    assignment = Assignment(points, centres)
    costs = assignment.costs()
    if not costs.any():
        return centres
    weights = np.bincount(assignment.labels, points.weights, len(centres))
    gaps = distances_to(as_panels(centres), len(centres), centres, points.n_jobs)
    np.fill_diagonal(gaps, gaps.max())
    least_loss = (weights * gaps.min(axis=1) ** 2).min()
    trials = drawn(points, costs, WIDTH, rng)[0]
    squares = distances_to(as_panels(trials), len(trials), points.X, points.n_jobs) ** 2
    saving = (costs[:, None] - points.weights[:, None] * squares).clip(0).sum(axis=0).max()
    return swapped(points, centres, rng) if 2 * saving > least_loss else centres
