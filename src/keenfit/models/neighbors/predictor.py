"""What the k-NN classifier and regressor share: arguments, and every k from one search."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
lazy from sklearn.model_selection import LeaveOneOut

from keenfit.compute.parameters import check_option, check_whole
from keenfit.compute.randomness import generator
from keenfit.compute.rows.parts import Parts
from keenfit.compute.search.best import Best
from keenfit.errors import InputError
from keenfit.evaluate.splitting.folds import fold_count, make_folds
from keenfit.models.base import afresh, undone_on_error
from keenfit.models.checked_parts import checked, in_a_part
from keenfit.models.neighbors.base import Neighbors, refuse_forgetting
from keenfit.models.neighbors.copies import enlarged, joined, with_copies
from keenfit.models.neighbors.metric import METRICS
from keenfit.models.neighbors.shards import nearest_of
from keenfit.models.neighbors.weights import Weights, weigh
from keenfit.models.row_wise import row_wise
from keenfit.models.sources import as_parts
from keenfit.models.targets import note_target_name
lazy from keenfit.evaluate.validation.curves import ValidationCurve


class NeighborsPredictor(Neighbors):
    """Answers from the weighted targets of the nearest rows."""

    targets_: np.ndarray  # numbers or class codes, shape (rows,) or (rows, outputs)

    def __init__(
        self,
        n_neighbors: int | str = 5,
        *,
        weights: Weights = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: str = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        max_neighbors: int = 30,
        cv: Any = None,
        augment: Any = None,
        n_copies: int = 8,
        random_state: Any = None,
    ) -> None:
        self.n_neighbors, self.weights = n_neighbors, weights
        self.algorithm, self.leaf_size = algorithm, leaf_size
        self.metric, self.p, self.metric_params = metric, p, metric_params
        self.n_jobs, self.max_neighbors, self.cv = n_jobs, max_neighbors, cv
        self.augment, self.n_copies, self.random_state = augment, n_copies, random_state

    def _add_targets(self, y: Any, rows: int, spill: bool = False) -> None:
        """Keep the targets of this many rows, after any earlier ones."""
        raise NotImplementedError

    def _require_outputs(self, more: np.ndarray) -> None:
        if more.shape[1:] != self.targets_.shape[1:]:
            shape = (len(more), *self.targets_.shape[1:])
            raise InputError(f"y must have shape {shape}, like the earlier y, not {more.shape}.")

    def _answer(self, method: str, indices: np.ndarray, weights: np.ndarray) -> Any:
        """What `method` gives for queries with these neighbours."""
        raise NotImplementedError

    def _merits(self, rows: np.ndarray, indices: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """How well these neighbours predict each of these training rows. Higher is better."""
        raise NotImplementedError

    def _as_scores(self, merits: np.ndarray) -> np.ndarray:
        """Mean merits in the user's units."""
        return merits

    @afresh
    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """`groups` keeps related rows in one fold when `n_neighbors` is "auto"."""
        self._learn(X, y)
        note_target_name(self, y)
        if self.n_neighbors == "auto":
            merits = self._score_each_count(groups)
            self.n_neighbors_, self.cv_scores_ = 1 + int(merits.argmax()), self._as_scores(merits)
        else:
            self.n_neighbors_ = check_whole("n_neighbors, unless 'auto',", self.n_neighbors, 1)
        return self

    def partial_fit(self, X: Any, y: Any = None, *, forgetting: float = 1.0) -> Self:
        """Add rows: the answers are those of a `fit` on all the rows so far.

        With `n_neighbors="auto"`, the first batch decides the number. `forgetting` must be 1.
        """
        refuse_forgetting(forgetting)
        if not hasattr(self, "rows_"):
            return self.fit(X, y)
        with undone_on_error(self):
            self._learn(X, y)
        return self

    def _learn(self, X: Any, y: Any) -> None:
        if not callable(self.weights):
            check_option("weights", self.weights, ("uniform", "distance", None))
        self._check_search()
        before, originals = getattr(self, "n_samples_fit_", 0), getattr(self, "n_originals_", 0)
        if before and before != originals * (1 if self.augment is None else 1 + self.n_copies):
            raise InputError("augment or n_copies has changed since the first rows. Call fit.")
        if (parts := as_parts(self, X, y, fitting=not before)) is None:
            self._add_targets(y, self._add_rows(X))
        else:
            self._learn_parts(checked(parts, sparse=True))
        self.n_originals_ = originals + self.n_samples_fit_ - before
        if self.augment is not None:
            self._add_copies(before)

    def _learn_parts(self, parts: Parts) -> None:
        may_stay = self.augment is None and self.n_neighbors != "auto"
        for y in self._add_parts(parts, may_stay):
            with in_a_part():
                self._add_targets(y if y.size else None, len(y), spill=True)

    @row_wise
    def predict(self, X: Any) -> np.ndarray:
        """The answer for each row. With `X=None`, for each training row from the others."""
        return np.concatenate(list(self._answers(X, "predict")))

    @property
    def cv_curve_(self) -> ValidationCurve:
        """Each k's mean validation score, as a result that prints, plots and gives a frame."""
        if not hasattr(self, "cv_scores_"):
            raise AttributeError("Only a model fitted with n_neighbors='auto' has a cv_curve_.")
        scores = self.cv_scores_[:, None]
        counts = list(range(1, len(scores) + 1))
        if is_classifier(self):
            return ValidationCurve("accuracy", True, None, scores, "n_neighbors", counts)
        return ValidationCurve("mse", False, None, -scores, "n_neighbors", counts)

    def covering_value(self, param_name: str, values: Sequence[Any]) -> Any:
        """The largest k, whose neighbours include those of every smaller one."""
        counts = all(isinstance(k, Integral) and k is not True and int(k) > 0 for k in values)
        return max(values) if param_name == "n_neighbors" and counts else None

    def predict_along(
        self, X: Any, param_name: str, values: Sequence[Any], method: str = "predict"
    ) -> Iterator[Any]:
        """What `method` gives for each k in `values`, from one search."""
        check_option("param_name", param_name, ("n_neighbors",))
        counts = [check_whole("n_neighbors", k, 1) for k in values]
        best = Best(*self.kneighbors(X, max(counts)))
        return (self._answer(method, *self._first(k, best)) for k in counts)

    def _add_copies(self, before: int) -> None:
        """Copy the rows after the first `before`, which have their copies already."""
        seed, copies = self.random_state, self.n_copies
        if before:  # or each batch would be distorted alike
            seed = [generator(seed).integers(2**63), before]
        rows = enlarged(self.rows_[before:], self.augment, copies, seed, self.n_jobs, before)
        targets = np.concatenate([self.targets_[before:]] * (1 + copies))
        self.rows_ = joined(self.rows_[:before], rows, 1 + copies)
        self.targets_ = joined(self.targets_[:before], targets, 1 + copies)
        self.n_samples_fit_ = len(self.rows_)

    def _originals(self) -> int:
        return self.n_originals_

    def _usual_count(self) -> Any:
        return self.n_neighbors_ if self.n_neighbors == "auto" else self.n_neighbors

    def _answers(self, X: Any, method: str) -> Iterator[Any]:
        for distances, indices in self._neighbours(X):
            yield self._answer(method, indices, weigh(self.weights, distances))

    def _first(self, k: int, best: Best) -> tuple[np.ndarray, np.ndarray]:
        """The nearest `k` of these neighbours, and their weights."""
        return best.indices[:, :k], weigh(self.weights, best.distances[:, :k])

    def _score_each_count(self, groups: Any) -> np.ndarray:
        """The mean validation merit for k = 1, 2, ..."""
        rows, most = self.rows_, check_whole("max_neighbors", self.max_neighbors, 1)
        originals = self.n_originals_
        if originals == 1:
            raise InputError("n_neighbors='auto' needs two rows or more, but X has 1 sample.")
        if (self.cv is None and groups is None) or isinstance(self.cv, LeaveOneOut):
            blocks = self._neighbours(None, min(most, len(rows) - len(rows) // originals))
            return self._scores(np.arange(originals), blocks)
        X, y = np.empty((originals, 0)), self.targets_[:originals]
        cv = fold_count(originals, groups) if self.cv is None else self.cv
        folds = [
            (with_copies(train, originals, len(rows)), held_out)
            for train, held_out in make_folds(cv, X, y, groups, is_classifier(self))
        ]
        most, scores = min(most, *(len(train) for train, _ in folds)), []
        for train, held_out in folds:
            metric = METRICS[self.effective_metric_]
            distances, places = nearest_of(rows[train], rows[held_out], most, metric, self.n_jobs)
            scores.append(self._scores(held_out, [Best(distances, train[places])]))
        return np.mean(scores, axis=0)

    def _scores(self, held_out: np.ndarray, blocks: Iterable[Best]) -> np.ndarray:
        totals, done = [], 0
        for best in blocks:
            size, most = best.indices.shape
            own, done = held_out[done : done + size], done + size
            totals.append([self._merits(own, *self._first(k + 1, best)).sum() for k in range(most)])
        return np.sum(totals, axis=0) / len(held_out)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
