"""Classification by the vote of the nearest rows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.dask import is_dask
from keenfit.compute.parameters import check_option
from keenfit.compute.rows.mapped import take
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_array, as_weights
from keenfit.evaluate.labels import unite
from keenfit.models.base import Classifier, require_fitted, undone_on_error
from keenfit.models.neighbors.growth import appended, converted
from keenfit.models.neighbors.predictor import NeighborsPredictor
from keenfit.models.neighbors.votes import require_listed, shares, winners
from keenfit.models.row_wise import row_wise
from keenfit.models.targets import as_labels

_Answer = Callable[[np.ndarray, np.ndarray], np.ndarray]


class KNeighborsClassifier(Classifier, NeighborsPredictor):
    """Predicts the class with the most weight among the `n_neighbors` nearest training rows.

    `weights` is "uniform", "distance" (its inverse) or a function of the distances, and `metric`
    is Euclidean, Manhattan or cosine. Equal distances go to the lower row, and a tied vote to the
    class with the nearest member. `algorithm` and `leaf_size` are accepted and change nothing.

    `n_neighbors="auto"` tries each k up to `max_neighbors`, by leave-one-out or on the folds of
    `cv`. It keeps the best as `n_neighbors_`, and each one's accuracy in `cv_scores_` and
    `cv_curve_`.

    For images, `augment` (see `keenfit.augment`) adds `n_copies` distorted copies of each training
    row. A row that is held out never has the votes of its own copies.

    >>> model = KNeighborsClassifier(2).fit([[1], [9]], ["low", "high"])
    >>> model.predict([[2], [8.9]]).tolist()
    ['low', 'high']
    """

    classes_: Any  # an array, or with several outputs a list of them

    def partial_fit(
        self, X: Any, y: Any = None, classes: Any = None, *, forgetting: float = 1.0
    ) -> Self:
        """Add rows: the answers are those of a `fit` on all the rows so far.

        A class may appear in any batch, so `classes` is not needed. With `n_neighbors="auto"`,
        the first batch decides the number. `forgetting` must be 1.

        >>> model = KNeighborsClassifier(1).fit([[1], [9]], ["low", "high"])
        >>> model.partial_fit([[5]], ["middle"]).predict([[2], [4]]).tolist()
        ['low', 'middle']
        """
        with undone_on_error(self):
            super().partial_fit(X, y, forgetting=forgetting)
            if self.targets_.ndim == 1:
                require_listed(self.classes_, classes)
        return self

    @row_wise
    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the vote; with several outputs, a list of such arrays."""
        blocks = list(self._answers(X, "predict_proba"))
        if self.targets_.ndim == 1:
            return np.concatenate(blocks)
        return [np.concatenate(output) for output in zip(*blocks, strict=True)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose class is predicted, in every output if there are several."""
        require_fitted(self)
        if self.targets_.ndim == 1 or is_dask(X):
            return super().score(X, y, sample_weight)
        predicted, true = self.predict(X), _as_table(y)
        if true.shape != predicted.shape:
            raise InputError(f"y must have shape {predicted.shape}, not {true.shape}.")
        right = (predicted == true).all(axis=1)
        return float(np.average(right, weights=as_weights(sample_weight, len(right))))

    def training_targets(self, indices: Any) -> np.ndarray:
        """The labels of these training rows."""
        require_fitted(self)
        return self._stacked(indices, lambda classes, codes: classes[codes])

    def _add_targets(self, y: Any, rows: int, spill: bool = False) -> None:
        table = None if y is None else _as_table(y)
        several = table is not None and table.ndim == 2 and table.shape[1] > 1
        columns = table.T if table is not None and several else [y]
        classes, codes = zip(*(as_labels(column, rows) for column in columns), strict=True)
        more = np.column_stack(codes) if several else codes[0]
        if hasattr(self, "targets_"):
            self._require_outputs(more)
            known = self.classes_ if several else [self.classes_]
            classes, old, new = zip(*map(unite, known, classes), strict=True)
            if any(places[-1] >= len(places) for places in old):  # a new class sorts before one
                self.targets_ = converted(self.targets_, partial(_recoded, old), spill)
            self.targets_ = appended(self.targets_, _recoded(new, more), spill)
        else:
            self.targets_ = more.copy()
        self.classes_ = list(classes) if several else classes[0]

    def _each_output(self, indices: Any, answer: _Answer) -> Any:
        """`answer(classes, codes of these rows)`, or with several outputs a list of them."""
        codes = take(self.targets_, indices)
        if self.targets_.ndim == 1:
            return answer(self.classes_, codes)
        return list(map(answer, self.classes_, np.moveaxis(codes, -1, 0).copy()))

    def _stacked(self, indices: Any, answer: _Answer) -> np.ndarray:
        answers = self._each_output(indices, answer)
        return answers if self.targets_.ndim == 1 else np.stack(answers, axis=-1)

    def _answer(self, method: str, indices: np.ndarray, weights: np.ndarray) -> Any:
        check_option("method", method, ("predict", "predict_proba"))
        if method == "predict_proba":
            return self._each_output(
                indices, lambda classes, codes: shares(codes, weights, len(classes))
            )
        return self._stacked(
            indices, lambda classes, codes: classes[winners(codes, weights, len(classes))]
        )

    def _merits(self, rows: np.ndarray, indices: np.ndarray, weights: np.ndarray) -> np.ndarray:
        right = self._answer("predict", indices, weights) == self.training_targets(rows)
        return right.reshape(len(rows), -1).all(axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _recoded(places: Sequence[np.ndarray], codes: np.ndarray) -> np.ndarray:
    """With each output's codes replaced by their places among more classes."""
    if codes.ndim == 1:
        return places[0].take(codes)
    return np.column_stack([own.take(column) for own, column in zip(places, codes.T, strict=True)])


def _as_table(y: Any) -> np.ndarray:
    return as_array(y.toarray() if issparse(y) else y, "y")
