"""Columns on one scale, for models that measure distances or penalise coefficients."""

from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from keenfit.compute.threads import ordered_map, spans
lazy from keenfit.compute.jit import frozen
lazy from keenfit.prepare import scale_kernels

_AT_ONCE, _FEWEST_AT_ONCE = 2**17, 256  # cells, which stay in the cache between steps, and rows
_LONG_ROW = 512  # cells
_MANY_CELLS, _FEWEST_COLUMNS = 2**20, 8  # on fewer, compiling would cost more than it saves


def _is_large(X: np.ndarray) -> bool:
    is_plain = X.dtype == np.float64 and X.ndim == 2 and X.flags.c_contiguous and X.flags.aligned
    return is_plain and X.size >= _MANY_CELLS and X.shape[1] >= _FEWEST_COLUMNS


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
        is_compiled = moments and _is_large(X)
        step = max(_FEWEST_AT_ONCE, (4 if is_compiled else 1) * _AT_ONCE // max(1, X.shape[1]))

        def of_run(span: slice) -> Any:
            if is_compiled:
                return cls._of_rows(frozen(X[span]))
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

        (origin, unit), counts = _gauge(low, high), np.maximum(filled, 1)
        centre(origin)
        columns *= 1 / unit[:, None]
        centre(mean := columns.sum(axis=1) / counts)
        variance = np.einsum("ji,ji->j", columns, columns) / counts
        return cls(filled, low, high, origin + unit * mean, unit * np.sqrt(variance))

    @classmethod
    def _of_rows(cls, X: np.ndarray) -> Self:
        filled, (mean, variance, sums) = np.zeros(X.shape[1], int), np.zeros((3, X.shape[1]))
        low, high = np.full(len(filled), np.inf), np.full(len(filled), -np.inf)
        scale_kernels.find_ranges(X, filled, low, high)
        low[filled == 0] = high[filled == 0] = np.nan
        (origin, unit), counts = _gauge(low, high), np.maximum(filled, 1)
        scale_kernels.add_offsets(X, origin, 1 / unit, mean, False, sums)
        scale_kernels.add_offsets(X, origin, 1 / unit, mean := sums / counts, True, variance)
        return cls(filled, low, high, origin + unit * mean, unit * np.sqrt(variance / counts))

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


def _gauge(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An origin and a unit. Measured from its least, a constant column is exactly 0. In units of
    its range, no square overflows or vanishes.
    """
    return np.nan_to_num(low), np.where(high > low, np.maximum(high - low, 1e-300), 1.0)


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
        if _is_large(X) and X.shape[1] == len(self.mean_):
            scale_kernels.standardize(frozen(X), frozen(self.mean_), frozen(self.scale_), scaled)
            return scaled
        # NumPy is slow along short rows, so several are laid end to end.
        many = len(X) - len(X) % abreast if X.ndim == 2 and X.size > _AT_ONCE else 0
        for rows, count in [(slice(many), abreast)] * bool(many) + [(slice(many, None), 1)]:
            shape = X[rows].shape if count == 1 else (-1, count * X.shape[1])
            out = scaled[rows].reshape(shape)
            np.subtract(X[rows].reshape(shape), np.tile(self.mean_, count), out=out)
            out /= np.tile(self.scale_, count)
        return scaled
