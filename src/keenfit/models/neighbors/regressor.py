"""Regression by the mean of the nearest rows."""

from typing import Any

import numpy as np

from keenfit.compute.parameters import check_option
from keenfit.compute.rows.mapped import take
from keenfit.evaluate.metrics.regression import safe_unit
from keenfit.models.base import Regressor, require_fitted
from keenfit.models.neighbors.growth import appended
from keenfit.models.neighbors.predictor import NeighborsPredictor
from keenfit.models.targets import as_targets


class KNeighborsRegressor(Regressor, NeighborsPredictor):
    """Predicts the weighted mean target of the `n_neighbors` nearest training rows.

    It takes the arguments of `KNeighborsClassifier`, and one target or several. With
    `n_neighbors="auto"`, `cv_scores_` holds each k's mean squared error, negated.

    >>> KNeighborsRegressor(2).fit([[0], [1], [5]], [10, 20, 90]).predict([[0.4]])
    array([15.])
    """

    def training_targets(self, indices: Any) -> np.ndarray:
        """The targets of these training rows."""
        require_fitted(self)
        return take(self.targets_, indices)

    def _add_targets(self, y: Any, rows: int, spill: bool = False) -> None:
        more = as_targets(y, rows)
        if hasattr(self, "targets_"):
            self._require_outputs(more)
            self.targets_ = appended(self.targets_, more, spill)
        else:
            self.targets_ = more.copy()

    def _answer(self, method: str, indices: np.ndarray, weights: np.ndarray) -> np.ndarray:
        check_option("method", method, ("predict",))
        outputs = self.targets_.reshape(self.n_samples_fit_, -1)
        near = (np.ascontiguousarray(each) for each in np.moveaxis(take(outputs, indices), 2, 0))
        sums = np.column_stack([(weights * output).sum(axis=1) for output in near])
        means = sums / weights.sum(axis=1, keepdims=True)
        return means.reshape(len(indices), *self.targets_.shape[1:])

    def _merits(self, rows: np.ndarray, indices: np.ndarray, weights: np.ndarray) -> np.ndarray:
        errors = self._answer("predict", indices, weights) - self.targets_[rows]
        return -np.square(errors / safe_unit(self.targets_)).reshape(len(rows), -1).mean(axis=1)

    def _as_scores(self, merits: np.ndarray) -> np.ndarray:
        unit = safe_unit(self.targets_)
        with np.errstate(over="ignore"):
            return merits * unit * unit
