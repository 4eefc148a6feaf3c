"""Columns on one scale, for models that measure distances or penalise coefficients."""

from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from keenfit.compute.threads import ordered_map, spans

_AT_ONCE, _FEWEST_AT_ONCE = 2**17, 256  # cells, which stay in the cache between steps, and rows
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
        step = max(_FEWEST_AT_ONCE, _AT_ONCE // max(1, X.shape[1]))

        def of_run(span: slice) -> Self:
            return cls._of_columns(np.array(X[span].T, order="C"), moments)

        return reduce(cls.merge, ordered_map(of_run, spans(len(X), step)))

    @classmethod
    def _of_columns(cls, columns: np.ndarray, moments: bool) -> Self:
        """`columns` has shape (p, n), and is overwritten."""
        low, high = columns.min(axis=1), columns.max(axis=1)
        filled, gaps = np.full(len(low), columns.shape[1]), np.flatnonzero(np.isnan(low))
        missing = np.isnan(gapped := columns[gaps])
        low[gaps], high[gaps] = np.fmin.reduce(gapped, 1), np.fmax.reduce(gapped, 1)
        filled[gaps] -= missing.sum(axis=1)
        if not moments:
            return cls(filled, low, high, np.zeros(len(low)), np.zeros(len(low)))

        def centre(on: np.ndarray) -> None:
            np.subtract(columns, on[:, None], out=columns)
            columns[gaps] = np.where(missing, 0, columns[gaps])

        # Measured from its least, a constant column is exactly 0. In units of its range, no square
        # overflows or vanishes.
        origin, counts = np.nan_to_num(low), np.maximum(filled, 1)
        unit = np.where(high > low, np.maximum(high - low, 1e-300), 1)
        centre(origin)
        columns *= 1 / unit[:, None]
        centre(mean := columns.sum(axis=1) / counts)
        variance = np.einsum("ji,ji->j", columns, columns) / counts
        return cls(filled, low, high, origin + unit * mean, unit * np.sqrt(variance))

    def merge(self, later: Spread) -> Self:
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
        X = np.ascontiguousarray(X)
        scaled, abreast = np.empty(X.shape), max(1, _LONG_ROW // max(1, X.shape[-1]))
        # NumPy is slow along short rows, so several are laid end to end.
        many = len(X) - len(X) % abreast if X.ndim == 2 and X.size > _AT_ONCE else 0
        for rows, count in [(slice(many), abreast)] * bool(many) + [(slice(many, None), 1)]:
            shape = X[rows].shape if count == 1 else (-1, count * X.shape[1])
            out = scaled[rows].reshape(shape)
            np.subtract(X[rows].reshape(shape), np.tile(self.mean_, count), out=out)
            out /= np.tile(self.scale_, count)
        return scaled
