"""Columns on one scale, for models that measure distances or penalise coefficients."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin


class Standardizer(TransformerMixin, BaseEstimator):
    """Give each column of finite numbers mean 0 and standard deviation 1.

    A constant column is only centred.

    >>> Standardizer().fit_transform([[1, 7], [3, 7]]).tolist()
    [[-1.0, 0.0], [1.0, 0.0]]
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        X = np.asarray(X, np.float64)
        # Measured from the first row, a constant column is exactly 0. In units of its greatest
        # magnitude, no square overflows or vanishes.
        offsets = X - X[0]
        reach = np.maximum(offsets.max(axis=0), -offsets.min(axis=0))
        offsets /= np.where(reach > 0, reach, 1)
        self.mean_ = X[0] + reach * offsets.mean(axis=0)
        self.scale_ = np.where(reach > 0, reach * offsets.std(axis=0), 1.0)
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X: Any) -> np.ndarray:
        centred = np.asarray(X) - self.mean_
        centred /= self.scale_
        return centred
