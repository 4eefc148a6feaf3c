"""The number of clusters with the best silhouette, and whether there are clusters at all.

k-means cuts up any cloud, and the pieces of an even one can score 0.6. So the winner counts as
clusters only if it beats even clouds of the same shape, and the rows thin out between two centres.
Cutting off an outlier scores nearly 1, so a k that does no more than that wins only if all do.
Ratings and counts have gaps by their nature, so they must still pass when spread over those gaps.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from keenfit.compute.pairwise import as_panels, distances_to
from keenfit.compute.progress import progress
from keenfit.compute.threads import serial_blas
from keenfit.evaluate.metrics.clustering import silhouettes
from keenfit.models.cluster.lloyd import Clustering
from keenfit.models.cluster.points import Points
from keenfit.models.cluster.seeding import drawn

ALWAYS_TRIED = 12  # every k up to this
_PATIENCE, _MOST = 6, 50  # beyond it, until this many in turn have not beaten the best
_FITTED_ROWS, _SCORED_ROWS = 10_000, 2000
_CLOUDS, _CLOUD_ROWS = 3, 1000
_CLEAR_LEAD = 0.02
_FEWEST_ROWS, _LEAST_SHARE = 3, 0.01
_ROWS_A_LEVEL, _SLIGHT_BLUR = 5, 0.01

Fit = Callable[[Points, int], Clustering]


class Choice(NamedTuple):
    centres: np.ndarray
    curves: dict[str, np.ndarray]  # n_clusters, inertia and silhouette
    has_clusters: bool


class _Scorer:
    """Mean silhouettes of at most `size` of the rows, whose distances are measured once."""

    def __init__(self, points: Points, size: int, rng: np.random.Generator) -> None:
        self.picks = rng.permutation(np.flatnonzero(points.weights))[:size]
        self.rows, self.weights = points.X[self.picks], points.weights[self.picks]
        self.gaps = distances_to(as_panels(self.rows), len(self.rows), self.rows, points.n_jobs)

    def __call__(self, found: Clustering) -> float:
        labels = np.unique(found.labels[self.picks], return_inverse=True)[1]
        if not labels.any():
            return np.nan
        members = np.eye(labels.max() + 1)[labels] * self.weights[:, None]
        scores = silhouettes(self.gaps @ members, labels, members.sum(axis=0), self.weights)
        return float(np.average(scores, weights=self.weights))


def choose(points: Points, fit: Fit, rng: np.random.Generator) -> Choice:
    if len(points.X) > _FITTED_ROWS:
        sample = drawn(points, points.weights, _FITTED_ROWS, rng)
        points = Points(*sample, ALWAYS_TRIED, points.n_jobs)
    with serial_blas(), progress("Choosing k", ALWAYS_TRIED + 1) as advance:
        score = _Scorer(points, _SCORED_ROWS, rng)
        fits, scores, merits, best = [fit(points, 1)], [np.nan], [(False, -np.inf)], 1
        for k in range(2, min(_MOST, len(score.rows) - 1) + 1):
            if fits[-1].inertia == 0 or k > max(ALWAYS_TRIED, best + _PATIENCE):
                break
            fits.append(found := fit(points, k))
            scores.append(score(found))
            divides = _sizeable(found).sum() > 1 or _has_valley(points, found)
            merits.append((divides, np.nan_to_num(scores[-1], nan=-1.0)))
            best = k if merits[-1] > merits[best - 1] else best
            advance(k <= ALWAYS_TRIED)
        winner = fits[best - 1]
        has_clusters = best > 1 and _stands_out(points, winner, score, fit, rng)
        if has_clusters and (blurred := _unrounded(points, winner, rng)):
            score = _Scorer(blurred, _SCORED_ROWS, rng)
            has_clusters = _stands_out(blurred, fit(blurred, best), score, fit, rng)
    curves = {
        "n_clusters": np.arange(1, len(fits) + 1),
        "inertia": np.array([found.inertia for found in fits]),
        "silhouette": np.array(scores),
    }
    return Choice(winner.centres, curves, bool(has_clusters))


def _stands_out(
    points: Points, found: Clustering, score: _Scorer, fit: Fit, rng: np.random.Generator
) -> bool:
    return (
        _has_valley(points, found)
        and score(found) > _by_chance(score, found, fit, points.n_jobs, rng) + _CLEAR_LEAD
    )


def _unrounded(points: Points, found: Clustering, rng: np.random.Generator) -> Points | None:
    """The rows, each moved by up to half a step in the columns of a few levels, if that matters.

    Two levels show no step: they may as well be two groups.
    """
    steps = np.zeros(points.X.shape[1])
    for place, column in enumerate(points.X.T):
        if 2 < len(levels := np.unique(column)) <= len(column) / _ROWS_A_LEVEL:
            steps[place] = np.diff(levels).min()
    if (steps**2).sum() / 12 * points.weights.sum() <= _SLIGHT_BLUR * found.inertia:
        return None
    rows = points.X + steps * rng.uniform(-0.5, 0.5, points.X.shape)
    return Points(rows, points.weights, len(found.centres), points.n_jobs)


def _sizeable(found: Clustering) -> np.ndarray:
    """Which clusters are more than a few outliers."""
    sizes = np.bincount(found.labels, minlength=len(found.centres))
    return (sizes >= _FEWEST_ROWS) & (found.weights >= _LEAST_SHARE * found.weights.sum())


def _by_chance(
    score: _Scorer, found: Clustering, fit: Fit, n_jobs: int | None, rng: np.random.Generator
) -> float:
    """The best silhouette of a few even boxes that spread as the rows do along their main axes."""
    labels, sizeable = found.labels[score.picks], _sizeable(found)
    kept = sizeable[labels] | (sizeable.sum() < 2)  # outliers would stretch the box
    rows, k = score.rows[kept][:_CLOUD_ROWS].astype(np.float64), len(set(labels[kept]))
    rows -= rows.mean(axis=0)
    products = rows.T @ rows if len(rows) > rows.shape[1] else rows @ rows.T
    spreads = np.sqrt(np.linalg.eigvalsh(products).clip(0))
    scores = []
    for _ in range(_CLOUDS):
        cloud = Points(rng.random((len(rows), len(spreads))) * spreads, None, k, n_jobs)
        scores.append(_Scorer(cloud, len(rows), rng)(fit(cloud, k)))
    return max(scores)


def _has_valley(points: Points, found: Clustering) -> bool:
    """Whether clearly fewer rows lie halfway from some centre to its nearest than near either."""
    centres = found.centres
    gaps = distances_to(as_panels(centres), len(centres), centres)
    np.fill_diagonal(gaps, np.inf)
    for own, other in enumerate(gaps.argmin(axis=1)):
        rows = np.isin(found.labels, (own, other)) & (points.weights > 0)
        line = centres[other] - centres[own]
        places = (points.X[rows] - centres[own]) @ line / (line @ line)
        weights = points.weights[rows] / points.weights[rows].mean()
        near, halfway, far = (weights[abs(places - at) < 1 / 6].sum() for at in (0, 0.5, 1))
        if min(near, far) - halfway > 1.5 * np.sqrt(min(near, far) + halfway):
            return True
    return False
