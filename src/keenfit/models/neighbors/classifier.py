"""Classification by the vote of the nearest rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import issparse

from keenfit.compute.dask import is_dask
from keenfit.errors import InputError
from keenfit.evaluate.inputs import as_array, as_weights
from keenfit.models.base import Classifier, require_fitted
from keenfit.models.inputs import as_labels
from keenfit.models.lazy import lazy
from keenfit.models.neighbors.predictor import NeighborsPredictor
from keenfit.models.neighbors.votes import shares, winners
from keenfit.models.parameters import check_option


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

    @lazy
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
        return self._stacked(lambda classes, codes: classes[codes[indices]])

    def _keep_targets(self, y: Any) -> None:
        table = None if y is None else _as_table(y)
        if table is not None and table.ndim == 2 and table.shape[1] > 1:
            classes, codes = zip(*(as_labels(c, self.n_samples_fit_) for c in table.T), strict=True)
            self.classes_, self.targets_ = list(classes), np.column_stack(codes)
        else:
            self.classes_, labels = as_labels(y, self.n_samples_fit_)
            self.targets_ = labels.copy()

    def _each_output(self, answer: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Any:
        """`answer(classes, codes)`, or with several outputs a list of them."""
        if self.targets_.ndim == 1:
            return answer(self.classes_, self.targets_)
        return list(map(answer, self.classes_, self.targets_.T))

    def _stacked(self, answer: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        answers = self._each_output(answer)
        return answers if self.targets_.ndim == 1 else np.stack(answers, axis=-1)

    def _answer(self, method: str, indices: np.ndarray, weights: np.ndarray) -> Any:
        check_option("method", method, ("predict", "predict_proba"))
        if method == "predict_proba":
            return self._each_output(
                lambda classes, codes: shares(codes[indices], weights, len(classes))
            )
        return self._stacked(
            lambda classes, codes: classes[winners(codes[indices], weights, len(classes))]
        )

    def _merits(self, rows: np.ndarray, indices: np.ndarray, weights: np.ndarray) -> np.ndarray:
        right = self._answer("predict", indices, weights) == self.training_targets(rows)
        return right.reshape(len(rows), -1).all(axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _as_table(y: Any) -> np.ndarray:
    return as_array(y.toarray() if issparse(y) else y, "y")
