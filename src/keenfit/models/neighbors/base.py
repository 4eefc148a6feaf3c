"""The fitted rows, and the search among them."""

from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator

from keenfit.compute.parameters import check_forgetting, check_option, check_whole
from keenfit.compute.rows.blocks import Block
from keenfit.compute.rows.parts import NO_ROWS, Parts
from keenfit.compute.search.best import Best
from keenfit.compute.search.sparse_rows import SparseRows
from keenfit.compute.threads import spans, thread_count
from keenfit.errors import InputError
from keenfit.models.base import require_fitted
from keenfit.models.inputs import as_matrix
from keenfit.models.neighbors.metric import METRICS, metric_name
from keenfit.models.neighbors.rows import (
    dense,
    dense_blocks,
    extended,
    in_range,
    narrowed,
    refuse_weights,
    rows_to_keep,
    stays_sparse,
)
from keenfit.models.neighbors.shards import Shards, nearest_of, rows_of
from keenfit.models.row_wise import row_wise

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
    n_features_in_: int
    rows_: Any  # a matrix, perhaps mapped; `SparseRows`; or `Shards`, on other machines

    def training_rows(self, indices: Any) -> np.ndarray:
        """Copies of these training rows: the values given to `fit`, perhaps in another type."""
        require_fitted(self)
        return rows_of(self.rows_, indices)

    @property
    def is_sharded(self) -> bool:
        """Whether the training rows are on Dask's workers."""
        return isinstance(getattr(self, "rows_", None), Shards)

    def gathered(self) -> Self:
        """This model; or if its rows are on Dask's workers, a copy with them on this machine."""
        if not self.is_sharded:
            return self
        twin = copy(self)
        twin.rows_ = self.rows_.gathered()
        return twin

    def _check_search(self) -> None:
        check_option("algorithm", self.algorithm, ("auto", "brute", "kd_tree", "ball_tree"))
        check_whole("leaf_size", self.leaf_size, 1)
        thread_count(self.n_jobs)
        self.effective_metric_ = metric_name(self.metric, self.p, self.metric_params)

    def _add_rows(self, X: Any) -> int:
        """Keep these rows, after any earlier ones. Gives how many they are."""
        is_first = not hasattr(self, "rows_")
        X = as_matrix(self, X, fitting=is_first, sparse=True, finite=False, rounds=False)
        if is_first and stays_sparse(X) and getattr(self, "augment", None) is None:
            self.rows_ = SparseRows.of(in_range(self, X))
        elif is_first:
            self.rows_ = rows_to_keep(self, X)
        elif isinstance(self.rows_, SparseRows):
            self.rows_ = self.rows_.followed_by(in_range(self, X))
        else:
            self.rows_ = extended(self._own_rows(), narrowed(self, dense(X)))
        self.n_samples_fit_ = len(self.rows_)
        return X.shape[0]

    def _add_parts(self, parts: Parts, may_stay: bool = True) -> Iterator[np.ndarray]:
        """Keep checked parts, and give each one's y. A first fit leaves them on other machines."""
        stay = may_stay and parts.is_remote and not hasattr(self, "rows_")
        parts, counts = parts.changed(_narrowed), [0]
        rows = self._own_rows()
        for count, X, y in parts.each(partial(_contents, stay)):
            counts.append(count)
            if count:
                is_sparse = isinstance(rows, SparseRows)
                rows = rows.followed_by(X) if is_sparse else extended(rows, X, spill=True)
                yield y
        if not sum(counts):
            raise InputError(NO_ROWS)
        self.rows_ = Shards(parts, np.cumsum(counts)) if stay else rows
        self.n_samples_fit_ = len(self.rows_)

    def _own_rows(self) -> Any:
        rows = getattr(self, "rows_", np.zeros((0, self.n_features_in_), np.uint8))
        if isinstance(rows, Shards):
            raise InputError(
                "This model's rows are on Dask's workers, so it cannot take more. "
                "Fit it again on all the rows, or update model.gathered()."
            )
        return rows

    @row_wise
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
                best = nearest_of(rows, self._own_queries(span), k + versions, metric, self.n_jobs)
                yield _without_self(best, span, originals, k)
        else:
            for queries in self._queries(X, k):
                yield nearest_of(rows, queries, k, metric, self.n_jobs)

    def _queries(self, X: Any, k: int) -> Iterator[Any]:
        X = as_matrix(self, X, sparse=True)
        if not isinstance(self.rows_, SparseRows):
            return dense_blocks(X, 4 * k)
        queries = SparseRows.of(in_range(self, X))
        return (queries[span] for span in spans(len(queries), _BLOCK_NEIGHBOURS // k))

    def _own_queries(self, span: slice) -> np.ndarray:
        if isinstance(self.rows_, Shards):
            return self.rows_.take(np.arange(span.start, span.stop))
        return self.rows_[span]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def refuse_forgetting(forgetting: Any) -> None:
    if check_forgetting(forgetting) < 1:
        raise InputError(
            "A nearest-neighbour model keeps every row, so it takes no forgetting factor. "
            "Leave that out, or fit the model again on the recent rows."
        )


def _narrowed(part: Block) -> Block:
    refuse_weights(part)
    X = dense(part.X)
    return part._replace(X=narrowed(None, X) if len(X) else X)


def _contents(only_y: bool, part: Block) -> tuple[int, np.ndarray, np.ndarray]:
    return len(part.X), part.X[:0].copy() if only_y else part.X, part.y


def _without_self(best: Best, span: slice, originals: int, k: int) -> Best:
    """The first `k` neighbours that are, by their numbers, neither the row nor a copy of it."""
    others = best.indices % originals != np.arange(span.start, span.stop)[:, None]
    others &= others.cumsum(axis=1) <= k
    return Best(*(part[others].reshape(len(others), k) for part in best))
