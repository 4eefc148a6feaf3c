"""`partial_fit`: cluster each batch together with a summary of the rows that came before.

The summary is those rows themselves while they are few, and then the centres, each weighing as
much as its rows. So batches may be smaller than k, and may come in sorted order.
"""

import numpy as np

from keenfit.compute.pairwise import as_panels, distances_to
from keenfit.models.cluster.assignment import Assignment
from keenfit.models.cluster.lloyd import Clustering
from keenfit.models.cluster.points import Points
from keenfit.models.cluster.seeding import swapped

_LEAST_KEPT, _KEPT_A_CLUSTER = 256, 4


def summary(points: Points, found: Clustering) -> tuple[np.ndarray, np.ndarray]:
    """The rows and weights to keep for the next batch."""
    if len(points.X) <= max(_LEAST_KEPT, _KEPT_A_CLUSTER * len(found.centres)):
        return points.X.astype(np.float64), points.weights
    return found.centres.copy(), found.weights


def restart(points: Points, centres: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The present centres, with some swapped if the rows cost more than losing a centre would."""
    assignment = Assignment(points, centres)
    weights = np.bincount(assignment.labels, points.weights, len(centres))
    gaps = distances_to(as_panels(centres), len(centres), centres, points.n_jobs)
    np.fill_diagonal(gaps, gaps.max())
    if assignment.costs().sum() > (weights * gaps.min(axis=1) ** 2).min():
        return swapped(points, centres, rng)
    return centres
