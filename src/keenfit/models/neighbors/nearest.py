"""Neighbour search without targets."""

from collections import deque
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix

from keenfit.compute.parameters import check_number, check_whole
from keenfit.models.base import afresh, require_fitted, undone_on_error
from keenfit.models.checked_parts import checked
from keenfit.models.neighbors.base import Neighbors, refuse_forgetting
from keenfit.models.neighbors.metric import METRICS
from keenfit.models.neighbors.shards import within_of
from keenfit.models.sources import as_parts


class NearestNeighbors(Neighbors):
    """Finds exactly the nearest training rows, or those within `radius`.

    `metric` is Euclidean, Manhattan or cosine. Equal distances go to the lower row. `algorithm`
    and `leaf_size` are accepted and change nothing.

    >>> model = NearestNeighbors(n_neighbors=2).fit([[0, 0], [3, 4], [9, 9]])
    >>> model.kneighbors([[3, 4]])
    (array([[0., 5.]]), array([[1, 0]]))
    """

    def __init__(
        self,
        *,
        n_neighbors: int | None = 5,
        radius: float | None = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors, self.radius = n_neighbors, radius
        self.algorithm, self.leaf_size = algorithm, leaf_size
        self.metric, self.p, self.metric_params = metric, p, metric_params
        self.n_jobs = n_jobs

    @afresh
    def fit(self, X: Any, y: Any = None) -> Self:
        return self._learn(X)

    def partial_fit(self, X: Any, y: Any = None, *, forgetting: float = 1.0) -> Self:
        """Add rows, which are numbered after the earlier ones. `forgetting` must be 1."""
        refuse_forgetting(forgetting)
        with undone_on_error(self):
            return self._learn(X)

    def _learn(self, X: Any) -> Self:
        if self.n_neighbors is not None:
            check_whole("n_neighbors", self.n_neighbors, 1)
        if self.radius is not None:
            _check_radius(self.radius)
        self._check_search()
        if (parts := as_parts(self, X, fitting=not hasattr(self, "rows_"))) is None:
            self._add_rows(X)
        else:
            deque(self._add_parts(checked(parts, sparse=True)), maxlen=0)
        return self

    def radius_neighbors(
        self,
        X: Any = None,
        radius: float | None = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """For each row, arrays of the distances and training rows up to and at `radius`.

        They come in row order, or with `sort_results` nearest first.
        """
        require_fitted(self)
        radius = _check_radius(self.radius if radius is None else radius)
        kept, metric = self.rows_, METRICS[self.effective_metric_]
        blocks = [self._own_queries(slice(0, len(kept)))] if X is None else self._queries(X, 1)
        found = [
            near for block in blocks for near in within_of(kept, block, radius, metric, self.n_jobs)
        ]
        distances, indices = np.empty((2, len(found)), object)
        for query, (gaps, rows) in enumerate(found):
            if X is None:
                gaps, rows = gaps[rows != query], rows[rows != query]
            order = gaps.argsort(kind="stable") if sort_results else slice(None)
            distances[query], indices[query] = gaps[order], rows[order]
        return (distances, indices) if return_distance else indices

    def radius_neighbors_graph(
        self,
        X: Any = None,
        radius: float | None = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> csr_matrix:
        """A sparse matrix with 1, or with the distance, from each row to those within `radius`."""
        distances, indices = self.radius_neighbors(X, radius, sort_results=sort_results)
        counts = list(map(len, indices))
        return self._graph(np.concatenate(distances), np.concatenate(indices), counts, mode)


def _check_radius(radius: Any) -> float:
    return np.inf if radius == np.inf else check_number("radius", radius)
