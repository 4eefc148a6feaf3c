"""The fitted rows, and the search among them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator

from keenfit.compute.search.best import Best
from keenfit.compute.search.nearest import nearest
from keenfit.compute.threads import spans, thread_count
from keenfit.errors import InputError
from keenfit.models.base import require_fitted
from keenfit.models.inputs import as_matrix
from keenfit.models.lazy import lazy
from keenfit.models.neighbors.metric import METRICS, metric_name
from keenfit.models.neighbors.rows import dense_blocks, matched, rows_to_keep
from keenfit.models.parameters import check_option, check_whole

_BLOCK_NEIGHBOURS = 2**22


class Neighbors(BaseEstimator):
    """An estimator that keeps its training rows. `X=None` means those rows, each without itself."""

    n_neighbors: Any
    algorithm: str
    leaf_size: int
    metric: str
    p: float
    metric_params: dict[str, Any] | None
    n_jobs: int | None

    def _keep_rows(self, X: Any) -> None:
        check_option("algorithm", self.algorithm, ("auto", "brute", "kd_tree", "ball_tree"))
        check_whole("leaf_size", self.leaf_size, 1)
        thread_count(self.n_jobs)
        self.effective_metric_ = metric_name(self.metric, self.p, self.metric_params)
        X = as_matrix(self, X, fitting=True, sparse=True, finite=False, rounds=False)
        self.rows_ = rows_to_keep(self, X)
        self.n_samples_fit_ = len(self.rows_)

    def training_rows(self, indices: Any) -> np.ndarray:
        """Copies of these training rows: the values given to `fit`, perhaps in another type."""
        require_fitted(self)
        return self.rows_.take(indices, axis=0)

    @lazy
    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances and numbers of each row's nearest training rows, nearest first."""
        blocks = list(self._neighbours(X, n_neighbors))
        distances, indices = (
            blocks[0] if len(blocks) == 1 else map(np.vstack, zip(*blocks, strict=True))
        )
        return (distances, indices) if return_distance else indices

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> csr_matrix:
        """A sparse matrix with 1, or with the distance, from each row to its neighbours."""
        distances, indices = self.kneighbors(X, n_neighbors)
        counts = np.full(len(indices), indices.shape[1])
        return self._graph(distances.ravel(), indices.ravel(), counts, mode)

    def _graph(self, distances: np.ndarray, indices: np.ndarray, counts: Any, mode: str) -> Any:
        check_option("mode", mode, ("connectivity", "distance"))
        values = distances if mode == "distance" else np.ones(len(indices))
        starts = np.concatenate([[0], np.cumsum(counts)])
        return csr_matrix((values, indices, starts), shape=(len(counts), self.n_samples_fit_))

    def _originals(self) -> int:
        """How many rows were given to `fit`. Any others are distorted copies of them."""
        return self.n_samples_fit_

    def _usual_count(self) -> Any:
        return self.n_neighbors

    def _neighbours(self, X: Any, k: int | None = None) -> Iterator[Best]:
        """The neighbours of consecutive blocks of X."""
        require_fitted(self)
        k = check_whole("n_neighbors", self._usual_count() if k is None else k, 1)
        originals = self._originals()
        versions = self.n_samples_fit_ // originals
        if k > (most := self.n_samples_fit_ - versions * (X is None)):
            raise InputError(
                f"n_neighbors is {k}, but there are only {most} training rows to choose from "
                f"(n_samples_fit = {self.n_samples_fit_}). Lower n_neighbors, or fit more rows."
            )
        rows, metric = self.rows_, METRICS[self.effective_metric_]
        if X is None:
            for span in spans(originals, _BLOCK_NEIGHBOURS // (k + versions)):
                best = nearest(rows, rows[span], k + versions, metric, self.n_jobs)
                yield _without_self(best, span, originals, k)
        else:
            for pair in self._with_queries(X, k):
                yield nearest(*pair, k, metric, self.n_jobs)

    def _with_queries(self, X: Any, k: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The training rows beside each block of X."""
        X = as_matrix(self, X, sparse=True)
        return (matched(self, self.rows_, block) for block in dense_blocks(X, 4 * k))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _without_self(best: Best, span: slice, originals: int, k: int) -> Best:
    """The first `k` neighbours that are, by their numbers, neither the row nor a copy of it."""
    others = best.indices % originals != np.arange(span.start, span.stop)[:, None]
    others &= others.cumsum(axis=1) <= k
    return Best(*(part[others].reshape(len(others), k) for part in best))
