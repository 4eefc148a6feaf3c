"""Columns on one scale, for models that measure distances or penalise coefficients."""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from keenfit.compute.threads import spans

_AT_ONCE = 2**16  # cells, which stay in the cache from one step to the next
_LONG_ROW = 512  # cells


class Spread(NamedTuple):
    """Of the values that each column has: how many, their range, mean and standard deviation."""

    filled: np.ndarray
    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, moments: bool = True) -> Self:
        """X is float64. Without `moments`, the mean and deviation are left at 0."""
        low, high = _reduced(np.fmin, X), _reduced(np.fmax, X)
        gaps = np.flatnonzero(np.isnan(_reduced(np.minimum, X)))
        filled, zeros = np.full(X.shape[1], len(X)), np.zeros(X.shape[1])
        filled[gaps] -= np.isnan(X[:, gaps]).sum(axis=0)
        if not moments:
            return cls(filled, low, high, zeros, zeros)
        # Measured from its least, a constant column is exactly 0. In units of its range, no square
        # overflows or vanishes.
        origin, reach = np.nan_to_num(low), np.where(high > low, high - low, 1)
        counts = np.maximum(filled, 1)

        def total(origin: np.ndarray, squared: bool) -> np.ndarray:
            sums = np.zeros(X.shape[1])
            for span in spans(len(X), _AT_ONCE // max(1, X.shape[1])):
                offsets = X[span] - origin
                offsets /= reach
                offsets[:, gaps] = np.nan_to_num(offsets[:, gaps], copy=False)
                sums += _reduced(np.add, np.square(offsets, out=offsets) if squared else offsets)
            return sums

        mean = origin + reach * (total(origin, False) / counts)
        return cls(filled, low, high, mean, reach * np.sqrt(total(mean, True) / counts))

    def merge(self, later: "Spread") -> Self:
        filled = self.filled + later.filled
        own, other = self.filled / np.maximum(filled, 1), later.filled / np.maximum(filled, 1)
        step = later.mean - self.mean
        within = np.hypot(np.sqrt(own) * self.deviation, np.sqrt(other) * later.deviation)
        low, high = np.fmin(self.low, later.low), np.fmax(self.high, later.high)
        deviation = np.hypot(within, np.sqrt(own * other) * step)
        return type(self)(filled, low, high, self.mean + other * step, deviation)

    def take(self, places: Any) -> Self:
        return type(self)(*(values[places] for values in self))

    def filled_with(self, values: np.ndarray, rows: int) -> Self:
        """Once each column's value stands in its gaps, of which there may be some among `rows`."""
        return self.merge(Spread(rows - self.filled, self.low, self.high, values, 0 * values))


def _reduced(operation: np.ufunc, X: np.ndarray) -> np.ndarray:
    """Down each column. NumPy is slow along short rows, so several are laid end to end."""
    abreast = _LONG_ROW // max(1, X.shape[1])
    if abreast > 1 and len(X) > 4 * abreast and X.flags.c_contiguous and X.size:
        whole = len(X) - len(X) % abreast
        folded = operation.reduce(X[:whole].reshape(whole // abreast, -1))
        X = np.concatenate([folded.reshape(abreast, -1), X[whole:]])
    return operation.reduce(X)


class Standardizer(TransformerMixin, BaseEstimator):
    """Give each column of finite numbers mean 0 and standard deviation 1.

    A constant column is only centred.

    >>> Standardizer().fit_transform([[1, 7], [3, 7]]).tolist()
    [[-1.0, 0.0], [1.0, 0.0]]
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        return self.learn(Spread.of(np.asarray(X, np.float64)))

    def learn(self, spread: Spread) -> Self:
        self.mean_, self.scale_ = spread.mean, np.where(spread.deviation > 0, spread.deviation, 1.0)
        self.n_features_in_ = len(self.mean_)
        return self

    def transform(self, X: Any) -> np.ndarray:
        centred = np.asarray(X) - self.mean_
        centred /= self.scale_
        return centred
