"""The k-means estimator."""

from functools import partial, reduce
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)

from keenfit.compute.dask import is_dask
from keenfit.compute.pairwise import as_panels, distances_to
from keenfit.compute.parameters import check_forgetting, check_number, check_option, check_whole
from keenfit.compute.randomness import generator
from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import Parts
from keenfit.errors import InputError, warn
from keenfit.evaluate.inputs import as_weights
from keenfit.evaluate.merging.merged import merged_total
from keenfit.models.base import afresh, undone_on_error
from keenfit.models.checked_parts import checked
from keenfit.models.cluster import batches
from keenfit.models.cluster.assignment import Assignment
from keenfit.models.cluster.choice import ALWAYS_TRIED, choose
from keenfit.models.cluster.labels import labels_once
from keenfit.models.cluster.lloyd import Clustering, HeldMembers, lloyd
from keenfit.models.cluster.passes import SpreadMembers
from keenfit.models.cluster.points import LARGEST, Points
from keenfit.models.cluster.sample import Spread, rows_of
from keenfit.models.cluster.seeding import CLEARLY
from keenfit.models.cluster.sparse_points import SparsePoints, require_room, stays_sparse
from keenfit.models.cluster.starts import check_init, given_centres, mended, run_count, start
from keenfit.models.inputs import as_matrix, require_finite
from keenfit.models.neighbors.rows import dense, dense_blocks
from keenfit.models.row_wise import row_wise
from keenfit.models.sources import as_parts


class KMeans(ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BaseEstimator):
    """Finds the centres that leave the least sum of squared distances, `inertia_`.

    `n_clusters="auto"` takes the number with the best silhouette, keeps the `curves_` that it
    chose from, and warns if the rows form no clusters (`has_clusters_`). `init` is "k-means++",
    "random", an array of centres or a function that gives one. The steps go on until no row moves,
    unless `max_iter` (see `converged_`) or a `tol` above 0 stops them sooner.

    >>> model = KMeans("auto", random_state=0).fit([[0], [1], [2], [10], [11], [12]])
    >>> sorted(model.cluster_centers_.ravel().tolist()), model.inertia_
    ([1.0, 11.0], 4.0)
    """

    def __init__(
        self,
        n_clusters: int | str = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 0.0,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters, self.init, self.n_init = n_clusters, init, n_init
        self.max_iter, self.tol, self.verbose = max_iter, tol, verbose
        self.random_state, self.copy_x, self.algorithm = random_state, copy_x, algorithm
        self.n_jobs = n_jobs

    @afresh
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Rows that are not in memory, as `Parts` or a Dask array, leave no `labels_`."""
        if (parts := as_parts(self, X, None, sample_weight)) is not None:
            found = self._search_parts(parts)
        else:
            points, k = self._first_points(X, sample_weight, whole=True)
            _require_rows(len(points.X), k)
            found = self._search(points, k, generator(self.random_state))
        if not found.weights.all():
            warn(
                f"X has only {np.count_nonzero(found.weights)} distinct rows, so some of the "
                f"{len(found.centres)} clusters are empty. Ask for fewer."
            )
        self._keep(found, (found.centres.copy(), found.weights))
        if parts is not None:
            del self.labels_
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        """Each row's cluster. For rows that are not in memory, that takes one more pass."""
        self.fit(X, y, sample_weight)
        if is_dask(X):
            return self.predict(X)
        if not isinstance(X, Parts):
            return self.labels_ if hasattr(self, "labels_") else self.predict(X)
        parts = checked(X, sparse=True, finite=False)
        return np.concatenate(list(parts.each(partial(_labels, self.cluster_centers_))))

    def partial_fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, forgetting: float = 1.0
    ) -> Self:
        """Learn from one more batch of any size. `labels_` and `inertia_` are then the batch's.

        `forgetting` first multiplies the weight of all the earlier rows.

        >>> model = KMeans(2, random_state=0)
        >>> for batch in ([[0]], [[1], [2]], [[10], [12]]):
        ...     model = model.partial_fit(batch)
        >>> sorted(model.cluster_centers_.ravel().tolist())
        [1.0, 11.0]
        """
        forgetting = check_forgetting(forgetting)
        is_first = not hasattr(self, "summary_")
        if isinstance(X, Parts) or is_dask(X):
            if is_first:
                return self.fit(X, y, sample_weight)
            return self._more_parts(X, sample_weight, forgetting)
        if is_first:
            return self._first_batch(X, sample_weight)
        X = dense(as_matrix(self, X, sparse=True, finite=False))
        return self._more_rows(X, as_weights(sample_weight, len(X)), forgetting)

    def _more_parts(self, X: Any, sample_weight: Any, forgetting: float) -> Self:
        """Each part is a batch, and comes to this machine."""
        parts = checked(
            as_parts(self, X, None, sample_weight, fitting=False, once=True) or X, sparse=True
        )
        with undone_on_error(self):
            for part in map(parts.load, range(len(parts))):
                if points := rows_of(part, 1):
                    self._more_rows(points.X, points.weights, forgetting)
                    forgetting = 1.0
            self.__dict__.pop("labels_", None)
        return self

    def _more_rows(self, X: np.ndarray, weights: np.ndarray | None, forgetting: float) -> Self:
        if self._checked_count() not in (None, self.n_clusters_):
            raise InputError(f"n_clusters was {self.n_clusters_}. To change it, call fit.")
        batch = self._points(X, weights, 1)
        rows = np.concatenate([batch.X, self.summary_[0]])
        weights = np.concatenate([batch.weights, batches.faded(self.summary_[1], forgetting)])
        points = Points(rows, weights, self.n_clusters_, self.n_jobs)
        rng = generator(self.random_state)
        found = self._lloyd(points, batches.restart(points, self.cluster_centers_, rng))
        labels = found.labels[: len(X)]
        inertia = float(batch.costs(found.centres, labels).sum())
        self._keep(found._replace(labels=labels, inertia=inertia), batches.summary(points, found))
        return self

    @row_wise
    def predict(self, X: Any) -> np.ndarray:
        """The number of each row's nearest centre. A tie goes to the lower number."""
        X = as_matrix(self, X, sparse=True, finite=False)
        if issparse(X):
            return Assignment(self._points(X, None, 0), self.cluster_centers_).labels
        try:
            return labels_once(X, self.cluster_centers_, lambda rows: rows.check(self), self.n_jobs)
        except InputError:
            require_finite(self, X)  # which counts rows from the first of all
            raise

    @row_wise
    def transform(self, X: Any) -> np.ndarray:
        """The distance from each row to each centre."""
        X = as_matrix(self, X, sparse=True, finite=issparse(X))
        blocks = (self._points(b, None, 0) for b in (dense_blocks(X, 1) if issparse(X) else [X]))
        panels = as_panels(self.cluster_centers_)
        return np.vstack([distances_to(panels, self.n_clusters_, b.X, self.n_jobs) for b in blocks])

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of these rows."""
        if is_dask(costs := self._costs(X)):
            return -float(merged_total(costs, sample_weight).sum)
        weights = as_weights(sample_weight, len(costs))
        return -float((costs if weights is None else costs * weights).sum())

    @row_wise
    def _costs(self, X: Any) -> np.ndarray:
        points = self._points(as_matrix(self, X, sparse=True, finite=False), None, self.n_clusters_)
        return Assignment(points, self.cluster_centers_).costs()

    def _checked_count(self) -> int | None:
        """Check the parameters. Gives `n_clusters`, or None if it is to be chosen."""
        check_whole("max_iter", self.max_iter, 1)
        check_number("tol", self.tol)
        check_option("algorithm", self.algorithm, ("lloyd", "elkan"))
        k = None if self.n_clusters == "auto" else check_whole("n_clusters", self.n_clusters, 1)
        check_init(self.init, self.n_init, k)
        return k

    def _points(
        self, X: Any, weights: np.ndarray | None, clusters: int, least: float = 0.0
    ) -> Points:
        if issparse(X):
            points: Points = SparsePoints(X, weights, self.n_jobs)
        else:
            points = Points(X, weights, clusters, self.n_jobs)
        points.check(self, least)
        return points

    def _first_points(self, X: Any, sample_weight: Any, whole: bool) -> tuple[Points, int | None]:
        """Sparse rows may stay so only if they are the `whole` of the fit, and k is given."""
        k, X = self._checked_count(), as_matrix(self, X, fitting=True, sparse=True, finite=False)
        if issparse(X) and whole and k and stays_sparse(X):
            require_room(k, X.shape[1])
        else:
            X = dense(X)
        weights = as_weights(sample_weight, X.shape[0])
        return self._points(X, weights, k or ALWAYS_TRIED, least=1 / LARGEST), k

    def _lloyd(self, points: Points, centres: np.ndarray) -> Clustering:
        least_shift = self.tol * points.variance() if self.tol > 0 else 0.0
        return lloyd(HeldMembers(points, centres), self.max_iter, least_shift)

    def _best_run(self, points: Points, k: int, rng: np.random.Generator) -> Clustering:
        runs = range(run_count(self.init, self.n_init, points, k))
        found = (self._lloyd(points, start(self.init, points, k, rng)) for _ in runs)
        return reduce(
            lambda best, run: run if run.inertia < best.inertia * CLEARLY else best, found
        )

    def _search(self, points: Points, k: int | None, rng: np.random.Generator) -> Clustering:
        if k is not None:
            return self._best_run(points, k, rng)
        fit = partial(self._best_run, rng=rng)
        centres, self.curves_, self.has_clusters_ = choose(points, fit, rng)
        if not self.has_clusters_:
            warn("The rows form no distinct clusters, so the labels only divide up one cloud.")
        return self._lloyd(points, centres)

    def _search_parts(self, parts: Parts) -> Clustering:
        """Every start is tried on a sample, and only the best is taken to all the rows."""
        k, rng = self._checked_count(), generator(self.random_state)
        spread, clusters = Spread.of(parts, with_variance=self.tol > 0), k or ALWAYS_TRIED
        _require_rows(spread.rows, k)
        if spread.rows <= spread.sample_size(clusters):
            return self._search(spread.gathered(clusters, self.n_jobs), k, rng)
        if isinstance(self.init, str) or callable(self.init):
            sample = spread.sample(clusters, rng, self.n_jobs)
            members = mended(spread, sample, self._search(sample, k, rng), self._lloyd, rng)
        else:
            centres = given_centres(self.init, (clusters, parts.n_columns))
            members = SpreadMembers(spread, centres, self.n_jobs)
        return lloyd(members, self.max_iter, self.tol * spread.variance)

    @afresh
    def _first_batch(self, X: Any, sample_weight: Any) -> Self:
        points, k = self._first_points(X, sample_weight, whole=False)
        found = self._search(points, k, generator(self.random_state))
        self._keep(found, batches.summary(points, found))
        return self

    def _keep(self, found: Clustering, summary: tuple[np.ndarray, np.ndarray]) -> None:
        self.cluster_centers_, self.n_clusters_ = found.centres, len(found.centres)
        self.labels_, self.inertia_, self.summary_ = found.labels, found.inertia, summary
        self.n_iter_, self.converged_ = found.steps, found.converged

    @property
    def _n_features_out(self) -> int:
        return self.n_clusters_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _require_rows(rows: int, k: int | None) -> None:
    if k is not None and rows < k:
        raise InputError(f"n_samples={rows} should be >= n_clusters={k}. Ask for fewer.")


def _labels(centres: np.ndarray, part: Block) -> np.ndarray:
    if not part.X.shape[0]:
        return np.zeros(0, np.int32)
    return Assignment(Points(dense(part.X), None, len(centres), 1), centres).labels
