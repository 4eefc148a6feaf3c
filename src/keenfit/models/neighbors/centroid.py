"""Classification by the nearest class centroid."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.metaestimators import available_if
lazy from scipy.special import log_softmax, softmax

from keenfit.compute.parameters import check_forgetting, check_number, check_option
from keenfit.compute.rows.blocks import ArrayBlocks, Block
from keenfit.compute.search.best import Best
from keenfit.compute.search.nearest import nearest
from keenfit.compute.search.sparse_centres import nearest_centre
from keenfit.compute.search.sparse_rows import SparseRows
from keenfit.errors import InputError, warn
from keenfit.evaluate.inputs import as_numbers
from keenfit.models.base import Classifier, afresh, undone_on_error
from keenfit.models.checked_parts import checked, name_not_finite, with_codes
from keenfit.models.cluster.labels import labels_once
from keenfit.models.inputs import as_matrix, require_finite
from keenfit.models.neighbors.class_sums import LabelledSums, class_sums
from keenfit.models.neighbors.medians import binned_medians, sorted_medians
from keenfit.models.neighbors.metric import METRICS, metric_name
from keenfit.models.neighbors.rows import dense, dense_blocks, in_range, matched, refuse_weights
from keenfit.models.neighbors.votes import favouring, require_listed
from keenfit.models.row_wise import row_wise
from keenfit.models.sources import as_parts
from keenfit.models.targets import as_labels, note_target_name

_WORTH_ASSIGNING = 2**17  # cells
_SQUARABLE = 1e140


def _assigned(X: np.ndarray, centroids: np.ndarray, n_jobs: int | None) -> np.ndarray | None:
    """k-means' own step is quickest for many rows, where no square can leave float64's range."""
    if X.size < _WORTH_ASSIGNING or (X.dtype.itemsize == 8 and X.dtype.kind != "f"):
        return None
    gaps = abs(np.diff(np.sort(centroids, axis=0), axis=0))
    if gaps[gaps > 0].min(initial=1) < 1e-100 or abs(centroids).max() > 1e100:
        return None
    with suppress(InputError):  # the search takes larger values, and names those that it cannot
        return labels_once(X, centroids, lambda rows: rows.check(None), n_jobs)
    return None


def _is_euclidean(model: NearestCentroid) -> bool:
    return model.metric in ("euclidean", "l2", "minkowski")


def _has_means(model: NearestCentroid) -> bool:
    """Medians cannot be kept up to date without the rows."""
    return model.metric not in ("manhattan", "l1", "cityblock")


class NearestCentroid(Classifier):
    """Predicts the class whose centroid is nearest: its mean, or under Manhattan its median.

    `shrink_threshold` pulls the centroids towards the overall mean, column by column. `priors` is
    "uniform", "empirical" or a number for each class. With unequal priors, each column is measured
    in its standard deviation within classes, as in scikit-learn.

    >>> model = NearestCentroid().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"])
    >>> model.centroids_.tolist(), model.predict([[2], [3]]).tolist()
    ([[0.5], [4.5]], ['a', 'b'])
    """

    def __init__(
        self,
        metric: str = "euclidean",
        *,
        shrink_threshold: float | None = None,
        priors: Any = "uniform",
        n_jobs: int | None = None,
    ) -> None:
        self.metric, self.shrink_threshold = metric, shrink_threshold
        self.priors, self.n_jobs = priors, n_jobs

    @afresh
    def fit(self, X: Any, y: Any = None) -> Self:
        self.effective_metric_ = metric_name(self.metric)
        return self._learn(X, y, None)

    @available_if(_has_means)
    def partial_fit(
        self, X: Any, y: Any = None, classes: Any = None, *, forgetting: float = 1.0
    ) -> Self:
        """Learn from more rows: the model is that of a `fit` on all the rows so far.

        A class may appear in any batch, so `classes` is not needed. `forgetting` first multiplies
        the weight of all the earlier rows.

        >>> model = NearestCentroid().partial_fit([[0], [2]], ["a", "a"])
        >>> model.partial_fit([[4], [9]], ["a", "b"], forgetting=0.5).centroids_.tolist()
        [[2.5], [9.0]]
        """
        forgetting = check_forgetting(forgetting)
        with undone_on_error(self):
            self.effective_metric_, earlier = metric_name(self.metric), None
            if hasattr(self, "class_sums_"):
                earlier = LabelledSums(self.classes_, self.class_sums_.faded(forgetting))
            self._learn(X, y, earlier)
            require_listed(self.classes_, classes)
        return self

    def _learn(self, X: Any, y: Any, earlier: LabelledSums | None) -> Self:
        if (parts := as_parts(self, X, y, fitting=earlier is None, once=_has_means(self))) is None:
            X = dense(as_matrix(self, X, fitting=earlier is None, sparse=True, finite=False))
            classes, codes = as_labels(y, len(X))
            found = _labelled(classes, Block(X, codes), self.n_jobs)
        else:
            parts = checked(parts, sparse=True, finite=False)
            found = parts.map_merge(_summarise, sys.maxsize)
        note_target_name(self, y)
        self.classes_, self.class_sums_ = found if earlier is None else earlier.merge(found)
        counts, means, scatter = (
            self.class_sums_.counts,
            self.class_sums_.means,
            self.class_sums_.scatter,
        )
        peak = np.maximum(abs(means).max(), np.sqrt(scatter.max()))
        if not (peak == 0 or 1 / _SQUARABLE < peak < _SQUARABLE):
            require_finite(self, X) if parts is None else name_not_finite(parts)
            raise InputError("The values of X are too large or too small to square. Rescale them.")
        self.class_prior_, self.centroids_, rows = self._priors(counts), means, counts.sum()
        if not _has_means(self):
            self.centroids_ = (
                sorted_medians(X, codes)
                if parts is None
                else binned_medians(with_codes(parts, self.classes_), counts)
            )
            scatter = scatter + (counts[:, None] * (means - self.centroids_) ** 2).sum(axis=0)
        self.within_class_std_dev_ = np.sqrt(scatter / max(rows - counts.clip(max=1).sum(), 1))
        self._shrink(counts, means[0] + (counts[:, None] * (means - means[0])).sum(axis=0) / rows)
        return self

    @row_wise
    def predict(self, X: Any) -> np.ndarray:
        X = as_matrix(self, X, sparse=True, finite=False)
        if self._has_equal_priors() and _is_euclidean(self):
            if issparse(X):
                rows = SparseRows.viewing(in_range(self, X))
                return self.classes_[nearest_centre(self.centroids_, rows, self.n_jobs)]
            if (codes := _assigned(X, self.centroids_, self.n_jobs)) is not None:
                return self.classes_[codes]
        require_finite(self, X)
        if self._has_equal_priors():
            found = [best.indices[:, 0] for best in self._searches(X, 1)]
            return self.classes_[np.concatenate(found)]
        return self.classes_[self._discriminants(X).argmax(axis=1)]

    @available_if(_is_euclidean)
    @row_wise
    def decision_function(self, X: Any) -> np.ndarray:
        """2 log(prior) - (distance / spread)² for each class; for two, their difference."""
        scores = self._discriminants(as_matrix(self, X, sparse=True))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    @available_if(_is_euclidean)
    @row_wise
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, if the classes are normal round their centroids."""
        scores = self._discriminants(as_matrix(self, X, sparse=True))
        return favouring(scores.argmax(axis=1), softmax(scores / 2, axis=1))

    @available_if(_is_euclidean)
    @row_wise
    def predict_log_proba(self, X: Any) -> np.ndarray:
        scores = self._discriminants(as_matrix(self, X, sparse=True))
        return favouring(scores.argmax(axis=1), log_softmax(scores / 2, axis=1))

    def _priors(self, counts: np.ndarray) -> np.ndarray:
        if isinstance(self.priors, str):
            check_option("priors", self.priors, ("uniform", "empirical"))
            priors = counts if self.priors == "empirical" else np.ones(len(counts))
        else:
            priors = as_numbers(self.priors, "priors")
            if priors.shape != counts.shape or priors.min() < 0 or priors.max() == 0:
                raise InputError(
                    f"priors must be {len(counts)} non-negative numbers, one for each class, "
                    f"that sum to 1, not {self.priors!r}."
                )
            if not np.isclose(priors.sum(), 1):
                warn("The priors do not sum to 1, so they were divided by their sum.")
        if np.ptp(priors) > 0 and not _is_euclidean(self):
            raise InputError("Unequal priors need metric='euclidean'. Or use priors='uniform'.")
        return priors / priors.sum()

    def _shrink(self, counts: np.ndarray, overall: np.ndarray) -> None:
        """Soft-threshold each centroid's offset from the overall mean, in standard errors."""
        spread = self.within_class_std_dev_ + np.median(self.within_class_std_dev_)
        errors = np.sqrt(1 / counts - 1 / counts.sum())[:, None] * spread
        offsets = self.centroids_ - overall
        if self.shrink_threshold is not None:
            pull = check_number("shrink_threshold", self.shrink_threshold) * errors
            offsets -= offsets.clip(-pull, pull)
            self.centroids_ = overall + offsets
        with np.errstate(divide="ignore"):
            self.deviations_ = offsets / np.where(offsets == 0, 1, errors)

    def _has_equal_priors(self) -> bool:
        return bool((self.class_prior_ == self.class_prior_[0]).all())

    def _searches(self, X: Any, k: int, units: np.ndarray | None = None) -> Iterator[Best]:
        """The `k` nearest centroids for each block of X, with the columns in `units` if given."""
        metric, origin = METRICS[self.effective_metric_], self.centroids_[0]
        for queries in dense_blocks(X, 4 * (k if units is None else k + len(units))):
            centroids = self.centroids_
            if units is not None:
                centroids, queries = (centroids - origin) / units, (queries - origin) / units
            yield nearest(*matched(self, centroids, queries), k, metric, self.n_jobs)

    def _discriminants(self, X: Any) -> np.ndarray:
        """Equal priors keep the columns as given, under one pooled spread, as `predict` does."""
        spreads, equal = self.within_class_std_dev_, self._has_equal_priors()
        pooled = (np.sqrt(np.mean(spreads**2)) or 1.0) if equal else 1.0
        units, blocks = None if equal else np.where(spreads > 0, spreads, 1.0), []
        for distances, indices in self._searches(X, len(self.classes_), units):
            if distances.max() > _SQUARABLE * pooled:
                raise InputError(
                    "X has a row too far from the centroids to score. Check its units."
                )
            scores = np.empty_like(distances)
            np.put_along_axis(scores, indices, -((distances / pooled) ** 2), axis=1)
            with np.errstate(divide="ignore"):
                scores += 2 * np.log(self.class_prior_)
            blocks.append(favouring(indices[:, 0], scores) if equal else scores)
        return np.concatenate(blocks)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _labelled(classes: np.ndarray, coded: Block, n_jobs: int | None) -> LabelledSums:
    return LabelledSums(classes, class_sums(ArrayBlocks(coded, n_jobs), len(classes)))


def _summarise(part: Block) -> LabelledSums:
    refuse_weights(part)
    classes, codes = as_labels(part.y if part.y.size else None, len(X := dense(part.X)))
    return _labelled(classes, Block(X, codes), 1)
